"""`serve` and `transfer`: giving a team one ledger."""

import sys
from typing import TYPE_CHECKING, Any

import click

from brainconnect import InvalidRequest, Transferred
from brainconnect.cli.command import chosen_home, command, open_brain
from brainconnect.cli.output import counted, emit, progress_bars, say, warn
from brainconnect.domain.actor import Role

if TYPE_CHECKING:
    from brainconnect.server.launch import Listening

_SHORTEST_SAFE_TOKEN = 16
_FILE = click.Path(exists=True, dir_okay=False)


@command("serve", "brainconnect serve\nbrainconnect serve --host 0.0.0.0 --workers 2")
@click.option("--host", default="127.0.0.1", show_default=True, help="Others need tokens first.")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    metavar="N",
    default=8787,
    help="Default: 8787; 0 picks a free one.",
)
@click.option(
    "--workers", type=click.IntRange(1, 64), metavar="N", default=1, help="One for each core."
)
@click.option(
    "--token",
    envvar="BRAINCONNECT_TOKEN",
    metavar="SECRET",
    help="Also take this token, as an agent's. Default: $BRAINCONNECT_TOKEN.",
)
@click.option(
    "--reviewer-token",
    envvar="BRAINCONNECT_REVIEWER_TOKEN",
    metavar="SECRET",
    help="Also take this token, as a reviewer's. Default: $BRAINCONNECT_REVIEWER_TOKEN.",
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="A name by which clients reach the server.",
)
@click.option(
    "--rate-limit",
    type=click.IntRange(0),
    metavar="N",
    help="Requests a minute from one token to one worker. Default: 1200; 0 for no limit.",
)
@click.option(
    "--max-pending",
    type=click.IntRange(0),
    metavar="N",
    help="Proposals of one token that may wait. Default: 1000; 0 for no limit.",
)
@click.option("--tls-cert", type=_FILE, help="Serve HTTPS with this PEM certificate.")
@click.option("--tls-key", type=_FILE, help="The certificate's key.")
def serve(token: str | None, reviewer_token: str | None, as_json: bool, **options: Any) -> None:
    """Serve the ledger over HTTP: REST, MCP at /mcp and the web page at /ui/.

    Any number of workers and hosts can share one PostgreSQL database. SIGTERM or Ctrl-C lets the
    requests under way finish.
    """
    from brainconnect.api.host import digest
    from brainconnect.server import launch

    given = _launch_tokens(token, reviewer_token)

    def announce(listening: "Listening") -> None:
        emit(listening, as_json, _show_listening)
        sys.stdout.flush()

    digests = {role: digest(secret) for role, secret in given.items()}
    launch.serve(launch.Launch(home=chosen_home(), tokens=digests, **options), announce)


@command(
    "transfer",
    "brainconnect transfer --to postgresql://brain@db.example.com/brain\n"
    "brainconnect transfer --to copy.db",
)
@click.option("--to", required=True, metavar="URL", help="A postgresql:// URL, or a file's path.")
def transfer(to: str, as_json: bool) -> None:
    """Copy the ledger to an empty PostgreSQL or SQLite database, and verify the copy.

    History, tokens, logs and vectors go with it. The original stays as it is, and stays in use
    until you point BRAINCONNECT_DB at the copy.
    """
    with progress_bars() as progress:
        result = open_brain().transfer(to, progress=progress)
    emit(result, as_json, _show_transferred)
    if result.warnings:
        sys.exit(1)


def _launch_tokens(token: str | None, reviewer_token: str | None) -> dict[Role, str]:
    named: dict[Role, str | None] = {"agent": token, "reviewer": reviewer_token}
    given = {role: secret.strip() for role, secret in named.items() if secret is not None}
    if not all(secret and secret.isascii() and secret.isprintable() for secret in given.values()):
        raise InvalidRequest(
            "A token is empty or not plain ASCII; `openssl rand -hex 32` makes one."
        )
    if len(set(given.values())) < len(given):
        raise InvalidRequest(
            "--token and --reviewer-token are the same, so every agent could promote; "
            "give each its own."
        )
    if any(len(secret) < _SHORTEST_SAFE_TOKEN for secret in given.values()):
        warn(["A short token can be guessed; `openssl rand -hex 32` makes a good one."])
    return given


def _show_listening(listening: "Listening") -> None:
    workers = counted(listening.workers, "worker")
    say(f"Serving {listening.database} at {listening.url} with {workers}.", bold=True)
    say(f"Review: {listening.url}/ui/")
    say(f"MCP: {listening.url}/mcp\nRoutes: {listening.url}/openapi.json")
    warn(listening.warnings, "note")


def _show_transferred(result: Transferred) -> None:
    copied = f"{counted(result.entries, 'entry', 'entries')} and {counted(result.events, 'event')}"
    say(f"Copied {copied} from {result.source} to {result.target}.", bold=True)
    say("Verified: the rows read back as sent, and the history's hash chain holds.")
    warn(result.warnings, "error")
    if not result.warnings:
        say("Next: set BRAINCONNECT_DB, or [paths] db, to the copy.")
