"""`serve`, `serve-nats` and `transfer`: giving a team one ledger."""

import os
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import combinations
from typing import TYPE_CHECKING, Any

import click

from brainconnect.auth.token_auth import LAUNCH_NAMES, checked_name, digest
from brainconnect.core import config
from brainconnect.core.config import aliases
from brainconnect.core.model.access import LaunchToken
from brainconnect.core.model.actor import Role, Toolset
from brainconnect.core.model.errors import InvalidRequest, describe_missing_extra
from brainconnect.core.system import startup
from brainconnect.core.terminal.command import command, get_chosen_home
from brainconnect.core.terminal.options import toolset_option
from brainconnect.core.terminal.output import pluralize, print_result, say, warn

if TYPE_CHECKING:
    from starlette.applications import Starlette

    from brainconnect.compat.open_brain.nats_worker import Subscription
    from brainconnect.server.launch import ServerInfo

_FILE = click.Path(exists=True, dir_okay=False)
_USER = "USER_"
_OPEN_BRAIN_ROLES: dict[str, Role] = {
    "admin": "admin",
    "ob-admin": "admin",
    "promoter": "reviewer",
    "agent": "agent",
    "discord": "contributor",
    "readonly": "readonly",
}
_SHORTEST_SAFE = 16
# The secret, its holder's name and role, the toolset, and what gave it.
_Given = tuple[str, str, Role, Toolset | None, str]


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
@toolset_option("brainconnect", "The MCP tools of a token that names no toolset.")
@click.option("--tls-cert", type=_FILE, help="Serve HTTPS with this PEM certificate.")
@click.option("--tls-key", type=_FILE, help="The certificate's key.")
def serve_command(
    token: str | None, reviewer_token: str | None, as_json: bool, **options: Any
) -> None:
    """Serve the ledger over HTTP: REST, MCP and the web page.

    Any number of workers and hosts can share one PostgreSQL database. SIGTERM or Ctrl-C lets the
    requests under way finish.
    """

    from brainconnect.server import launch

    tokens, warnings = collect_launch_tokens(token, reviewer_token)
    warn(warnings)

    def announce(listening: "ServerInfo") -> None:
        print_result(listening, as_json, _show_listening)
        sys.stdout.flush()

    requested = launch.ServeOptions(home=get_chosen_home(), tokens=tokens, **options)
    launch.serve(requested, create_worker_app, announce)


def create_worker_app() -> "Starlette":
    """Return the application of one worker. The parent of several workers never loads it."""
    with startup.freeze_imports():
        from brainconnect.cli.server_app import create_app
        from brainconnect.server.launch import start_worker

    launch = start_worker()
    return create_app(launch.settings(), launch.host, launch.tokens)


@command("serve-nats", "brainconnect serve-nats --url nats://127.0.0.1:4222 --env prod")
@click.option(
    "--url",
    envvar=aliases.NATS_URL,
    metavar="URL",
    required=True,
    help=f"The NATS server. Default: ${aliases.NATS_URL}.",
)
@click.option(
    "--env",
    envvar=aliases.NATS_ENV,
    metavar="NAME",
    default="dev",
    help=f"The subject's first part. Default: ${aliases.NATS_ENV}, else dev.",
)
def serve_nats_command(url: str, env: str, as_json: bool) -> None:
    """Answer Open Brain's context-pack requests over NATS.

    Each request needs a token in its Authorization header, and is audited. Workers share the
    requests. SIGTERM or Ctrl-C lets those under way finish.
    """
    if not find_spec("nats"):
        raise InvalidRequest(describe_missing_extra("The NATS worker", "nats"))

    from brainconnect.compat.open_brain import nats_worker

    tokens, warnings = collect_launch_tokens(None, None)
    warn(warnings)

    def announce(subscribed: "Subscription") -> None:
        print_result(subscribed, as_json, _show_subscribed)
        sys.stdout.flush()

    nats_worker.serve(config.load(get_chosen_home(), None), tokens, url, env, announce)


def _show_listening(listening: "ServerInfo") -> None:
    workers = pluralize(listening.workers, "worker")
    say(f"Serving {listening.database} at {listening.url} with {workers}.", bold=True)
    say(f"Review: {listening.url}/ui/")
    say(f"MCP: {listening.url}/mcp\nRoutes: {listening.url}/openapi.json")
    warn(listening.warnings, "note")


def _show_subscribed(subscribed: "Subscription") -> None:
    say(f"Serving {subscribed.database} on {subscribed.subject} at {subscribed.server}.", bold=True)
    warn(subscribed.warnings, "note")


def collect_launch_tokens(
    agent: str | None, reviewer: str | None
) -> tuple[list[LaunchToken], list[str]]:
    """Returns the tokens, and warnings."""
    warnings: list[str] = []
    flags: tuple[tuple[str | None, Role, str], ...] = (
        (agent, "agent", "--token or BRAINCONNECT_TOKEN"),
        (reviewer, "reviewer", "--reviewer-token or BRAINCONNECT_REVIEWER_TOKEN"),
    )
    given: list[_Given] = [
        (secret.strip(), LAUNCH_NAMES[role], role, None, by)
        for secret, role, by in flags
        if secret is not None
    ]
    given += _from_variables(warnings)
    for secret, *_, by in given:
        if not (secret and secret.isascii() and secret.isprintable()):
            raise InvalidRequest(
                f"The token from {by} is empty or not plain ASCII; "
                "`openssl rand -hex 32` makes one."
            )
        if len(secret) < _SHORTEST_SAFE:
            warnings.append(
                f"The short token from {by} can be guessed; `openssl rand -hex 32` makes one."
            )
    tokens = [LaunchToken(digest(one[0]), *one[1:]) for one in given]
    for one, other in combinations(tokens, 2):
        if one.digest == other.digest:
            raise InvalidRequest(
                f"The tokens from {one.given_by} and from {other.given_by} are the same, so "
                "either holder would have the other's rights; give each its own."
            )
    return tokens, warnings


def _from_variables(warnings: list[str]) -> Iterator[_Given]:
    roles = ", ".join(_OPEN_BRAIN_ROLES)
    for variable, value in sorted(os.environ.items()):
        if not (variable.startswith(aliases.TOKEN_PREFIX) and (secret := value.strip())):
            continue
        holder = variable.removeprefix(aliases.TOKEN_PREFIX)
        name = role = holder.removeprefix(_USER).lower().replace("_", "-")
        if holder.startswith(_USER):
            role, _, secret = (part.strip() for part in secret.partition(":"))
            if role.lower() not in _OPEN_BRAIN_ROLES:
                raise InvalidRequest(f"{variable} must be ROLE:TOKEN, with one of: {roles}.")
        if ours := _OPEN_BRAIN_ROLES.get(role.lower()):
            yield secret, checked_name(name), ours, "open-brain", variable
        else:
            warnings.append(f"{variable} is ignored, since it names none of these roles: {roles}.")
