"""The `token` commands."""

import json
import os
from collections.abc import Sequence
from typing import Any

import click

from brainconnect.core import config
from brainconnect.core.model.access import Token
from brainconnect.core.model.actor import ROLES, TOKEN_ROLES
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.text import quote_start
from brainconnect.core.terminal.command import command, get_chosen_home, open_session
from brainconnect.core.terminal.options import choice_option, scope_option, toolset_option
from brainconnect.core.terminal.output import print_result, print_table, say, warn
from brainconnect.features.access.commands.callers import describe_rights
from brainconnect.features.access.operations import (
    create_token,
    revoke_token,
    rotate_token,
    tokens,
)
from brainconnect.features.scopes.operations import list_scopes

_DEFAULT_URL = "http://127.0.0.1:8787"

_expires_option = click.option(
    "--expires", metavar="WHEN", help="A date, or as in 12h or 90d, or never."
)
_toolset_option = toolset_option(None, "The tools that MCP offers it. Default: the server's.")
_person_option = click.option(
    "--for", "person", metavar="PERSON", help="Share this person's user scope and preferences."
)


def _check_server_url(_context: click.Context, _option: click.Parameter, url: str | None) -> str:
    if url and not config.is_server_url(url):
        raise click.BadParameter(f"Write {quote_start(url)} as in https://brain.example.com.")
    return url or ""


_url_option = click.option(
    "--url",
    callback=_check_server_url,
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
    "brainconnect token create ci-bot --role agent --scope repo:acme/api --expires 90d\n"
    "brainconnect token create shop --for-users",
)
@click.argument("name")
@choice_option("--role", words=TOKEN_ROLES, help="What it may do.")
@click.option("--for-users", is_flag=True, help="For an application: the same as that role.")
@scope_option(
    "--scope", "scopes", multiple=True, help="Limit it to these, global and its own user scope."
)
@_person_option
@_expires_option
@_toolset_option
@_url_option
def create_command(
    role: str | None, for_users: bool, url: str, as_json: bool, **options: Any
) -> None:
    """Make a token, and print a card to paste into a client. It is shown only this once."""
    if for_users and role in (None, "application"):
        role = "application"
    elif for_users or role is None:
        raise click.UsageError("Give either --role, such as --role agent, or --for-users.")
    _print_new_token(create_token(open_session(), role=role, **options), url, as_json)


@command("list", "brainconnect token list")
def list_tokens_command(as_json: bool) -> None:
    """List the tokens, with when each was last used."""
    print_result(tokens(open_session()), as_json, _print_tokens)


@command("rotate", "brainconnect token rotate ci-bot")
@click.argument("name")
@_person_option
@_expires_option
@_toolset_option
@_url_option
def rotate_command(url: str, as_json: bool, **options: Any) -> None:
    """Give a token a new secret. The old one stops working at once."""
    session = open_session()
    rotated = rotate_token(session, **options)
    _print_new_token(rotated, url, as_json)
    # A token for a person uses that person's user scope, and no longer one of its own.
    old_scope = f"user:{rotated.name}"
    if rotated.person and any(summary.scope == old_scope for summary in list_scopes(session)):
        new_scope = f"user:{rotated.person}"
        warn([f"It no longer reaches {old_scope}; run `scope move {old_scope} {new_scope}`."])


@command("revoke", "brainconnect token revoke ci-bot")
@click.argument("name")
def revoke_command(name: str, as_json: bool) -> None:
    """Stop a token from working, at once and on every server."""
    print_result(revoke_token(open_session(), name), as_json, _print_revoked)


token.add_command(create_command)
token.add_command(list_tokens_command)
token.add_command(rotate_command)
token.add_command(revoke_command)


def _print_new_token(new: Token, given_url: str, as_json: bool) -> None:
    """Print a token's secret, with the settings that each kind of client needs to use it."""
    configured_url = config.load(get_chosen_home(), None).server.public_url
    known_url = given_url or configured_url or os.environ.get("BRAINCONNECT_URL", "")
    known_url = known_url.strip().rstrip("/")
    url = known_url or _DEFAULT_URL
    server = {
        "type": "http",
        "url": f"{url}/mcp",
        "headers": {"Authorization": f"Bearer {new.token}"},
    }
    connect = {
        "mcpServers": {"brainconnect": server},
        "mcp_url": f"{url}/mcp/{new.token}/",
        "env": {"BRAINCONNECT_URL": url, "BRAINCONNECT_TOKEN": new.token},
    }
    if "read" in ROLES[new.role]:
        connect["page_url"] = f"{url}/ui/"
    # The viewer's address holds the token, so only one that can change nothing goes into it.
    if new.role == "readonly":
        connect["viewer_url"] = f"{url}/viewer/{new.token}/"
    result = to_json(new) | {"connect": connect}
    print_result(result, as_json, lambda _: _print_connect_card(new, url, connect))
    if not known_url and not as_json:
        warn(["For another address, give --url, or set [server] public_url."], "note")


def _print_connect_card(new: Token, url: str, connect: dict[str, Any]) -> None:
    description = f"{new.name} is {describe_rights(new)}"
    if new.toolset:
        description += f", with the {new.toolset} tools"
    if new.expires_at:
        description += f", until {new.expires_at}"
    say(f"{description}. The token is shown only now:", bold=True)
    click.echo(f"\n  {new.token}")

    if "page_url" in connect:
        _print_snippet("The web page: log in with the token", connect["page_url"])
    if "viewer_url" in connect:
        _print_snippet("The graph, with no login: the link holds the token", connect["viewer_url"])
    header = f'"Authorization: Bearer {new.token}"'
    _print_snippet(
        "The command line and Python",
        f"export BRAINCONNECT_URL={url} BRAINCONNECT_TOKEN={new.token}",
    )
    if new.role == "application":
        _print_snippet("Then, for each of its users", "Brain().for_user(ID)")
        return
    _print_snippet(
        "Claude Code", f"claude mcp add --transport http brainconnect {url}/mcp --header {header}"
    )
    _print_snippet("An MCP client's settings", json.dumps({"mcpServers": connect["mcpServers"]}))
    _print_snippet("A client that cannot send a header", connect["mcp_url"])
    if "review" in ROLES[new.role]:
        warn(["A model that is given this token can promote; give agents an agent's."])


def _print_snippet(title: str, text: str) -> None:
    say(f"\n{title}", bold=True)
    # `say` would wrap it, and then it could not be copied.
    click.echo(f"  {text}")


def _print_revoked(revoked: Token) -> None:
    say(f"{revoked.name} is revoked. What it proposed is still there:")
    say(f"brainconnect pending list --author {revoked.name}", indent=2)


def _print_tokens(listed: Sequence[Token]) -> None:
    print_table(
        ("NAME", "ROLE", "STATUS", "EXPIRES", "LAST USED", "TOOLSET", "FOR", "SCOPES"),
        [_make_token_row(holder) for holder in listed],
        "There are no tokens. Make one with `brainconnect token create NAME --role agent`.",
    )


def _make_token_row(holder: Token) -> tuple[str | None, ...]:
    unlimited = "all" if holder.role == "admin" else "all shared"
    return (
        holder.name,
        holder.role,
        holder.status,
        holder.expires_at,
        holder.last_used_at,
        holder.toolset,
        holder.person,
        ", ".join(holder.scopes) or unlimited,
    )
