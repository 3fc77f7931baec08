"""`token`, `whoami` and `exposure`."""

import json
import os
from collections.abc import Sequence
from typing import Any

import click

from brainconnect.core import config
from brainconnect.core.model.access import Identity, Token
from brainconnect.core.model.actor import ROLES, TOKEN_ROLES
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.text import quote_start
from brainconnect.core.operations.identity import whoami
from brainconnect.core.terminal.command import command, get_chosen_home, open_session
from brainconnect.core.terminal.options import choice_option, scope_option, toolset_option
from brainconnect.core.terminal.output import pluralize, print_result, print_table, say, warn
from brainconnect.features.access.operations import (
    create_token,
    exposure,
    revoke_token,
    rotate_token,
    tokens,
)
from brainconnect.features.access.records import Exposure
from brainconnect.features.scopes.operations import list_scopes

_expires = click.option("--expires", metavar="WHEN", help="A date, or as in 12h or 90d, or never.")
_toolset = toolset_option(None, "The tools that MCP offers it. Default: the server's.")
_person = click.option(
    "--for", "person", metavar="PERSON", help="Share this person's user scope and preferences."
)
since_option = click.option("--since", metavar="WHEN", help="A date, or as in 12h or 7d.")


def _server_address(_context: click.Context, _option: click.Parameter, url: str | None) -> str:
    if url and not config.is_server_url(url):
        raise click.BadParameter(f"Write {quote_start(url)} as in https://brain.example.com.")
    return url or ""


_url = click.option(
    "--url",
    callback=_server_address,
    metavar="URL",
    help="The server's address, for the connect card. Default: [server] public_url.",
)


@click.group(epilog="Example: brainconnect token create alice --role reviewer")
def token() -> None:
    """Give people and agents access to the server, or end it."""


@command(
    "create",
    "brainconnect token create alice --role reviewer\n"
    "brainconnect token create alice-agent --role agent --for alice\n"
    "brainconnect token create ci-bot --role agent --scope repo:acme/api --expires 90d",
)
@click.argument("name")
@choice_option("--role", words=TOKEN_ROLES, required=True, help="What it may do.")
@scope_option(
    "--scope", "scopes", multiple=True, help="Limit it to these, global and its own user scope."
)
@_person
@_expires
@_toolset
@_url
def create_command(url: str, as_json: bool, **options: Any) -> None:
    """Make a token, and print a card to paste into a client. It is shown only this once."""
    _hand_over(create_token(open_session(), **options), url, as_json)


@command("list", "brainconnect token list")
def list_tokens_command(as_json: bool) -> None:
    """List the tokens, with when each was last used."""
    print_result(tokens(open_session()), as_json, _show_tokens)


@command("rotate", "brainconnect token rotate ci-bot")
@click.argument("name")
@_person
@_expires
@_toolset
@_url
def rotate_command(url: str, as_json: bool, **options: Any) -> None:
    """Give a token a new secret. The old one stops working at once."""
    session = open_session()
    made = rotate_token(session, **options)
    _hand_over(made, url, as_json)
    left = f"user:{made.name}"
    if made.person and any(one.scope == left for one in list_scopes(session)):
        warn([f"It no longer reaches {left}; run `scope move {left} user:{made.person}`."])


@command("revoke", "brainconnect token revoke ci-bot")
@click.argument("name")
def revoke_command(name: str, as_json: bool) -> None:
    """Stop a token from working, at once and on every server."""
    print_result(revoke_token(open_session(), name), as_json, _show_revoked)


for _command in (create_command, list_tokens_command, rotate_command, revoke_command):
    token.add_command(_command)


@command("whoami", "brainconnect whoami")
def whoami_command(as_json: bool) -> None:
    """Say who the ledger takes you to be. With BRAINCONNECT_URL, this tests the connection."""
    session = open_session()
    print_result(
        whoami(session),
        as_json,
        lambda me: say(f"{me.name} is {_rights(me)}, at {session.location}"),
    )


@command("exposure", "brainconnect exposure claim_7")
@click.argument("ref")
@since_option
def exposure_command(as_json: bool, **options: Any) -> None:
    """List the agents that were given an entry.

    They are the ones to tell if it was wrong.
    """
    print_result(exposure(open_session(), **options), as_json, _show_exposure)


def _hand_over(made: Token, url: str, as_json: bool) -> None:
    configured = config.load(get_chosen_home(), None).server.public_url
    known = (url or configured or os.environ.get("BRAINCONNECT_URL", "")).strip().rstrip("/")
    url = known or "http://127.0.0.1:8787"
    server = {
        "type": "http",
        "url": f"{url}/mcp",
        "headers": {"Authorization": f"Bearer {made.token}"},
    }
    connect = {
        "mcpServers": {"brainconnect": server},
        "mcp_url": f"{url}/mcp/{made.token}/",
        "env": {"BRAINCONNECT_URL": url, "BRAINCONNECT_TOKEN": made.token},
    }
    print_result(
        to_json(made) | {"connect": connect}, as_json, lambda _: _show_card(made, url, connect)
    )
    if not (known or as_json):
        warn(["For another address, give --url, or set [server] public_url."], "note")


def _show_card(made: Token, url: str, connect: dict[str, Any]) -> None:
    until = f", until {made.expires_at}" if made.expires_at else ""
    tools = f", with the {made.toolset} tools" if made.toolset else ""
    say(f"{made.name} is {_rights(made)}{tools}{until}. The token is shown only now:", bold=True)
    click.echo(f"\n  {made.token}")
    header = f'"Authorization: Bearer {made.token}"'
    for title, text in (
        (
            "The command line and Python",
            f"export BRAINCONNECT_URL={url} BRAINCONNECT_TOKEN={made.token}",
        ),
        (
            "Claude Code",
            f"claude mcp add --transport http brainconnect {url}/mcp --header {header}",
        ),
        ("An MCP client's settings", json.dumps({"mcpServers": connect["mcpServers"]})),
        ("A client that cannot send a header", connect["mcp_url"]),
    ):
        say(f"\n{title}", bold=True)
        # Not wrapped, so that it can be copied.
        click.echo(f"  {text}")
    if "review" in ROLES[made.role]:
        warn(["A model that is given this token can promote; give agents an agent's."])


def _rights(holder: Token | Identity) -> str:
    role = {"admin": "an admin", "agent": "an agent", "readonly": "a reader"}.get(holder.role)
    whose = f" for {holder.person}" if holder.person else ""
    everywhere = "every scope" if holder.role == "admin" else "every shared scope"
    return f"{role or f'a {holder.role}'}{whose} in {', '.join(holder.scopes) or everywhere}"


def _show_revoked(revoked: Token) -> None:
    say(f"{revoked.name} is revoked. What it proposed is still there:")
    say(f"brainconnect pending list --author {revoked.name}", indent=2)


def _show_tokens(rows: Sequence[Token]) -> None:
    print_table(
        ("NAME", "ROLE", "STATUS", "EXPIRES", "LAST USED", "TOOLSET", "FOR", "SCOPES"),
        [
            (
                t.name,
                t.role,
                t.status,
                t.expires_at,
                t.last_used_at,
                t.toolset,
                t.person,
                ", ".join(t.scopes) or ("all" if t.role == "admin" else "all shared"),
            )
            for t in rows
        ],
        "There are no tokens. Make one with `brainconnect token create NAME --role agent`.",
    )


def _show_exposure(rows: Sequence[Exposure]) -> None:
    print_table(
        ("WHO", "CLIENT", "FIRST", "LAST", "GIVEN"),
        [(e.actor, e.client, e.first_at, e.last_at, pluralize(e.times, "time")) for e in rows],
        "Nobody has been given it.",
    )
