"""The `setup` command, which connects a coding agent."""

import shlex
import sys
from dataclasses import replace
from typing import Any

import click

from brainconnect.core import config
from brainconnect.core.config.settings import RemoteSettings
from brainconnect.core.model.errors import BrainError, InvalidRequest
from brainconnect.core.operations.session import Session, set_interface
from brainconnect.core.terminal.command import command, get_chosen_home, is_interactive
from brainconnect.core.terminal.keys import read_key
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.hooks.clients import NAMES, load_client
from brainconnect.features.hooks.clients.description import CONFIG_SCOPES, Client, ConfigScope
from brainconnect.features.setup.clients import find_installed_clients
from brainconnect.features.setup.records import FileChange, SetUp

_YES = ("y", "\n", "\r")
_DRY_RUN_VERBS = {"created": "Would create", "updated": "Would update", "deleted": "Would delete"}


@command(
    "setup",
    "brainconnect setup\n"
    "brainconnect setup claude-code\n"
    "brainconnect setup codex --url https://brain.example.com --scope project",
)
@click.argument("clients", type=click.Choice(NAMES), nargs=-1, metavar="[CLIENT]...")
@click.option("--url", metavar="URL", help="A team's server. Its token is $BRAINCONNECT_TOKEN.")
@click.option(
    "--scope",
    type=click.Choice(CONFIG_SCOPES),
    default="user",
    help="user (default): you, everywhere. project: files to commit. local: you, in this project.",
)
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
def setup_command(
    clients: tuple[str, ...],
    url: str | None,
    scope: ConfigScope,
    dry_run: bool,
    remove: bool,
    as_json: bool,
) -> None:
    """Connect coding agents, such as Claude Code or Codex.

    CLIENT is claude-code, claude-desktop, codex, copilot-cli, cursor, gemini-cli, opencode or
    vscode. With none, it offers those that are installed.

    It adds the MCP server, hooks and statusline. It merges into the client's own files after a
    backup, is safe to repeat, and ends by starting the server as the client would and calling a
    tool. At a terminal, it then offers to import this repository's knowledge, as `import` does,
    and asks whether to keep your conversations for `history`.
    """
    # Slow to load: tomlkit, which `--help` does not need.
    from brainconnect.features.setup.capture_offer import offer_capture

    if url is not None and not url.strip():
        raise click.BadParameter("It is empty; give the server's address.", param_hint="--url")
    if as_json and len(clients) != 1:
        raise click.UsageError("With --json, name one client.")
    names = list(dict.fromkeys(clients)) or _choose_clients(scope, dry_run, remove)
    reports = []
    remote = None
    for name in names:
        if len(names) > 1:
            say(load_client(name).title, bold=True)
        try:
            report, remote = _set_up(name, scope, url, remote, dry_run=dry_run, remove=remove)
        except BrainError as error:
            if len(names) == 1:
                raise
            # One client's broken file need not keep the others from being connected.
            warn([str(error)], "error")
            continue
        print_result(report, as_json, _show_report)
        reports.append(report)

    if not (as_json or remove or dry_run):
        if reports and is_interactive():
            _offer_import(remote)
            if any("stop" in load_client(one.client).hooks.events.values() for one in reports):
                home = config.load(get_chosen_home(), None).home
                offer_capture(home, remote.url if remote else None)
        for report in reports:
            say(report.next_step or "")
    if len(reports) < len(names):
        sys.exit(1)


def _choose_clients(scope: ConfigScope, dry_run: bool, remove: bool) -> list[str]:
    """Return the installed clients that the person agrees to. With nobody to ask, refuse."""
    found = [client for client in find_installed_clients() if scope in client.scopes]
    if not found:
        raise InvalidRequest(f"No client was found here; name one of {', '.join(NAMES)}.")
    names = [client.name for client in found]
    titles = ", ".join(client.title for client in found)
    if dry_run:
        return names
    if not is_interactive():
        raise InvalidRequest(
            f"Found {titles}, but there is no terminal to ask at; run this again with the names "
            f"of those that you want: {' '.join(names)}"
        )
    verb = "Disconnect" if remove else "Connect"
    say(f"Found {titles}.")
    if len(found) > 1:
        key = read_key(f"{verb} them all? [Y]es, [n]o, [c]hoose ").lower()
        if key != "c":
            return names if key in _YES else []
    return [client.name for client in found if _agrees(verb, client)]


def _agrees(verb: str, client: Client) -> bool:
    return read_key(f"{verb} {client.title}? [Y/n] ").lower() in _YES


def _set_up(
    name: str,
    scope: ConfigScope,
    url: str | None,
    known: RemoteSettings | None,
    *,
    dry_run: bool,
    remove: bool,
) -> tuple[SetUp, RemoteSettings | None]:
    """Connect or disconnect a client, and return the report and the server that it uses.

    `known` is the previous client's server, so that its token is asked for only once.
    """
    from brainconnect.features.setup.client_setup import ClientSetup  # Slow to load: tomlkit.

    setup = ClientSetup(name, scope, get_chosen_home())
    if remove:
        return setup.remove(dry_run=dry_run), None
    remote = setup.choose_server(url)
    if remote and not remote.token and known and known.url == remote.url:
        remote = replace(remote, token=known.token)
    if remote and not remote.token and not dry_run and is_interactive():
        token = click.prompt("Token", default="", show_default=False, hide_input=True, err=True)
        remote = replace(remote, token=token.strip())
    report = setup.add(remote, dry_run=dry_run)
    if not dry_run:
        report = replace(report, round_trip=setup.try_server(remote))
    return report, remote


def _offer_import(remote: RemoteSettings | None) -> None:
    """Offer to import this repository into the ledger that the client was just connected to."""
    # Slow to load, and needed only at a terminal.
    from brainconnect.features.importing.commands import offer_import

    server: dict[str, Any] = {}
    if remote:
        server = {"url": remote.url, "token": remote.token, "allow_http": remote.allow_http}
    try:
        with set_interface("cli", Session(get_chosen_home(), **server), at_console=True) as session:
            offer_import(session)
    except BrainError as error:
        warn([f"The client is set up, but this repository was not imported. {error}"])


def _show_report(report: SetUp) -> None:
    if report.removed and all(file.action == "unchanged" for file in report.files):
        say(f"{report.client} has nothing of ours in the {report.scope} scope.")
    else:
        for file in report.files:
            _show_file(file, report.dry_run)
    if trip := report.round_trip:
        say(f"The server started, offered {trip.tools} tools and answered {trip.tool}.", fg="green")
    warn(report.notes, "note")


def _show_file(file: FileChange, dry_run: bool) -> None:
    verb = file.action.capitalize()
    if dry_run:
        verb = _DRY_RUN_VERBS.get(file.action, verb)
    contents = f": {', '.join(file.entries)}" if file.entries else ""
    say(f"{verb} {file.path}{contents}")
    if file.backup:
        say(f"backup: {file.backup}", indent=2, dim=True)
    if dry_run:
        _show_commands(file.entries)


def _show_commands(entries: dict[str, Any]) -> None:
    """Print each command that the client would run."""
    for name in ("server", "plugin"):
        if words := entries.get(name):
            say(f"{name}: {shlex.join(map(str, words))}", indent=2, dim=True)
    for event, hook in entries.get("hooks", {}).items():
        say(f"{event}: {hook}", indent=2, dim=True)
    if statusline := entries.get("statusline"):
        say(f"statusline: {statusline}", indent=2, dim=True)
