"""`setup`: connects a coding agent."""

import shlex
from dataclasses import replace

import click

from brainconnect.core.terminal.command import command, get_chosen_home, is_interactive
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.setup.clients import CLIENTS, REACHES, Reach
from brainconnect.features.setup.records import FileChange, SetUp

_PLANNED = {"created": "Would create", "updated": "Would update", "deleted": "Would delete"}


@command(
    "setup",
    "brainconnect setup claude-code\n"
    "brainconnect setup codex --url https://brain.example.com --scope project",
)
@click.argument("client", type=click.Choice(list(CLIENTS)), metavar="CLIENT")
@click.option("--url", metavar="URL", help="A team's server. Its token is $BRAINCONNECT_TOKEN.")
@click.option(
    "--scope",
    "reach",
    type=click.Choice(REACHES),
    default="user",
    help="user (default): you, everywhere. project: files to commit. local: you, in this project.",
)
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take out what setup put in.")
def setup_command(
    client: str, url: str | None, reach: Reach, dry_run: bool, remove: bool, as_json: bool
) -> None:
    """Connect a coding agent, such as Claude Code or Codex.

    CLIENT is claude-code, claude-desktop, codex, cursor or vscode.

    It adds the MCP server, hooks and statusline. It merges into the client's own files after a
    backup, is safe to repeat, and ends by starting the server as the client would and calling a
    tool.
    """
    from brainconnect.features.setup.client_setup import ClientSetup

    if url is not None and not url.strip():
        raise click.BadParameter("It is empty; give the server's address.", param_hint="--url")
    connection = ClientSetup(client, reach, get_chosen_home())
    if remove:
        print_result(connection.remove(dry_run=dry_run), as_json, _show)
        return
    remote = connection.remote(url)
    if remote and not remote.token and not dry_run and is_interactive():
        token = click.prompt("Token", default="", show_default=False, hide_input=True, err=True)
        remote = replace(remote, token=token.strip())
    done = connection.add(remote, dry_run=dry_run)
    if not dry_run:
        done = replace(done, round_trip=connection.round_trip(remote))
    print_result(done, as_json, _show)


def _show(done: SetUp) -> None:
    if done.removed and all(file.action == "unchanged" for file in done.files):
        say(f"{done.client} has nothing of ours in the {done.scope} scope.")
    else:
        for file in done.files:
            _show_file(file, done.dry_run)
    if tried := done.round_trip:
        say(
            f"The server started, offered {tried.tools} tools and answered {tried.tool}.",
            fg="green",
        )
    warn(done.notes, "note")
    if done.next_step:
        say(done.next_step)


def _show_file(file: FileChange, dry_run: bool) -> None:
    verb = _PLANNED.get(file.action) if dry_run else None
    held = f": {', '.join(file.entries)}" * bool(file.entries)
    say(f"{verb or file.action.capitalize()} {file.path}{held}")
    if file.backup:
        say(f"backup: {file.backup}", indent=2, dim=True)
    if dry_run:
        server, hooks = file.entries.get("server"), file.entries.get("hooks", {})
        commands = {"server": server and shlex.join(map(str, server)), **hooks}
        for name, line in (commands | {"statusline": file.entries.get("statusline")}).items():
            if line:
                say(f"{name}: {line}", indent=2, dim=True)
