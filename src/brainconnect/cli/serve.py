"""The `serve` and `serve-nats` commands, which give a team one ledger.

The servers are slow to load, so each is imported only by the function that runs it.
"""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click

from brainconnect.auth.launch_tokens import hash_launch_tokens, read_flag_tokens
from brainconnect.compat.open_brain.launch_tokens import read_token_variables
from brainconnect.core import config
from brainconnect.core.config import aliases
from brainconnect.core.model.access import LaunchToken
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

    def announce(info: "ServerInfo") -> None:
        print_result(info, as_json, _show_server)
        sys.stdout.flush()

    serve_options = launch.ServeOptions(home=get_chosen_home(), tokens=tokens, **options)
    launch.serve(serve_options, create_worker_app, announce)


def create_worker_app() -> "Starlette":
    """Return the application of one worker. The parent of several workers never loads it."""
    with startup.freeze_imports():
        from brainconnect.cli import server_app

    return server_app.start_worker_app()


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

    def announce(subscription: "Subscription") -> None:
        print_result(subscription, as_json, _show_subscription)
        sys.stdout.flush()

    nats_worker.serve(config.load(get_chosen_home(), None), tokens, url, env, announce)


def collect_launch_tokens(
    agent: str | None, reviewer: str | None
) -> tuple[list[LaunchToken], list[str]]:
    """Return the tokens given in flags and in the environment, and warnings about them."""
    from_variables, ignored = read_token_variables()
    tokens, weak = hash_launch_tokens([*read_flag_tokens(agent, reviewer), *from_variables])
    return tokens, [*ignored, *weak]


def _show_server(info: "ServerInfo") -> None:
    workers = pluralize(info.workers, "worker")
    say(f"Serving {info.database} at {info.url} with {workers}.", bold=True)
    say(f"Review: {info.url}/ui/")
    say(f"MCP: {info.url}/mcp\nRoutes: {info.url}/openapi.json")
    warn(info.warnings, "note")


def _show_subscription(subscription: "Subscription") -> None:
    say(
        f"Serving {subscription.database} on {subscription.subject} at {subscription.server}.",
        bold=True,
    )
    warn(subscription.warnings, "note")
