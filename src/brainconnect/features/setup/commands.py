"""The `setup` command, which connects a coding agent."""

import shlex
from dataclasses import replace
from typing import Any

import click

from brainconnect.core import config
from brainconnect.core.config.settings import RemoteSettings
from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations.session import Session, set_interface
from brainconnect.core.terminal.command import command, get_chosen_home, is_interactive
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.setup.clients import CLIENTS, CONFIG_SCOPES, ConfigScope
from brainconnect.features.setup.records import FileChange, SetUp

_DRY_RUN_VERBS = {"created": "Would create", "updated": "Would update", "deleted": "Would delete"}


@command(
    "setup",
    "brainconnect setup claude-code\n"
    "brainconnect setup codex --url https://brain.example.com --scope project",
)
@click.argument("client", type=click.Choice(list(CLIENTS)), metavar="CLIENT")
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
    client: str, url: str | None, scope: ConfigScope, dry_run: bool, remove: bool, as_json: bool
) -> None:
    """Connect a coding agent, such as Claude Code or Codex.

    CLIENT is claude-code, claude-desktop, codex, cursor or vscode.

    It adds the MCP server, hooks and statusline. It merges into the client's own files after a
    backup, is safe to repeat, and ends by starting the server as the client would and calling a
    tool. At a terminal, it then offers to import this repository's knowledge, as `import` does,
    and asks whether to keep your conversations for `history`.
    """
    # Slow to load: tomlkit, which `--help` does not need.
    from brainconnect.features.setup.capture_offer import offer_capture
    from brainconnect.features.setup.client_setup import ClientSetup

    if url is not None and not url.strip():
        raise click.BadParameter("It is empty; give the server's address.", param_hint="--url")
    setup = ClientSetup(client, scope, get_chosen_home())
    if remove:
        print_result(setup.remove(dry_run=dry_run), as_json, _show_report)
        return
    remote = setup.choose_server(url)
    if remote and not remote.token and not dry_run and is_interactive():
        token = click.prompt("Token", default="", show_default=False, hide_input=True, err=True)
        remote = replace(remote, token=token.strip())
    report = setup.add(remote, dry_run=dry_run)
    if not dry_run:
        report = replace(report, round_trip=setup.try_server(remote))
    print_result(report, as_json, _show_report)
    if not as_json:
        if is_interactive() and not dry_run:
            _offer_import(remote)
            if setup.can_capture:
                home = config.load(get_chosen_home(), None).home
                offer_capture(home, remote.url if remote else None)
        if report.next_step:
            say(report.next_step)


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
    if server := entries.get("server"):
        say(f"server: {shlex.join(map(str, server))}", indent=2, dim=True)
    for event, hook in entries.get("hooks", {}).items():
        say(f"{event}: {hook}", indent=2, dim=True)
    if statusline := entries.get("statusline"):
        say(f"statusline: {statusline}", indent=2, dim=True)
