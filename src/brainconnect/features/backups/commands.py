"""The `backup`, `restore` and `transfer` commands."""

import signal
import sys

import click

from brainconnect.core.model.limits import format_size
from brainconnect.core.terminal.command import (
    command,
    command_prefix,
    get_chosen_home,
    is_interactive,
    open_session,
)
from brainconnect.core.terminal.options import yes_option
from brainconnect.core.terminal.output import pluralize, print_result, progress_bars, say, warn
from brainconnect.features.backups.operations import UnopenedSession, backup, restore, transfer
from brainconnect.features.backups.records import BackedUp, Restored, Transferred, WouldReplace


@command("backup", "brainconnect backup /mnt/usb/\nbrainconnect backup brain.backup")
@click.argument("path", required=False, type=click.Path())
def backup_command(path: str | None, as_json: bool) -> None:
    """Write the whole ledger to one verified file.

    The ledger stays in use meanwhile. PATH is a new file, or a folder. Default: backups/ in the
    home.
    """
    _exit_cleanly_on_sigterm()
    with progress_bars() as progress:
        result = backup(open_session(), path, progress=progress)
    print_result(result, as_json, _show_backed_up)
    if path is None and not as_json and is_interactive():
        warn(["It is in the home, and would be lost with it; copy it to another disk."], "note")


@command("restore", "brainconnect restore /mnt/usb/brain.backup")
@click.argument("file", type=click.Path())
@yes_option("Replace a ledger that is in use without asking.")
def restore_command(file: str, yes: bool, as_json: bool) -> None:
    """Bring the ledger back from a backup.

    What it replaces is backed up first. To restore from a git mirror, use `sync init REMOTE`.
    Servers may keep running. Tokens stay as they are now, and erased entries stay erased.
    """
    _exit_cleanly_on_sigterm()
    session = UnopenedSession(get_chosen_home(), via="cli")

    def run_restore(*, replace: bool) -> Restored:
        with progress_bars() as progress:
            return restore(session, file, replace=replace, progress=progress)

    try:
        result = run_restore(replace=yes)
    except WouldReplace as refusal:
        if as_json or not is_interactive():
            raise
        say(refusal.at_stake)
        click.confirm("Replace it? A copy of it is kept first.", abort=True)
        result = run_restore(replace=True)
    print_result(result, as_json, _show_restored)
    if not as_json and (session.settings.home / "wiki").is_dir():
        say(f"The wiki is as it was; bring it in line with `{command_prefix()} render`.")


@command(
    "transfer",
    "brainconnect transfer --to postgresql://brain@db.example.com/brain\n"
    "brainconnect transfer --to copy.db",
)
@click.option("--to", required=True, metavar="URL", help="A postgresql:// URL, or a file's path.")
def transfer_command(to: str, as_json: bool) -> None:
    """Copy the ledger to an empty PostgreSQL or SQLite database.

    History, tokens, logs and vectors go with it, and the copy is verified. The original stays as
    it is, and stays in use until you point BRAINCONNECT_DB at the copy.
    """
    with progress_bars() as progress:
        result = transfer(open_session(), to, progress=progress)
    print_result(result, as_json, _show_transferred)
    if result.warnings:
        sys.exit(1)


def _exit_cleanly_on_sigterm() -> None:
    """Make SIGTERM run clean-up code. By default it would leave a half-written copy behind."""
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))


def _show_backed_up(result: BackedUp) -> None:
    # To the nearest 100 kB, unless that is 0.
    size = format_size(round(result.size, -5) or result.size)
    say(f"Backed up and verified {_describe_counts(result)} ({size}).")
    say(result.path)


def _show_restored(result: Restored) -> None:
    as_of = f", as of {result.made_at}" if result.made_at else ""
    say(f"Restored {pluralize(result.entries, 'entry', 'entries')} to {result.target}{as_of}.")
    if result.erased_again:
        say(f"Erased since, and still erased: {', '.join(map(str, result.erased_again))}.")
    if result.safety_backup:
        say(f"What it replaced is in {result.safety_backup}")
    warn(result.warnings)


def _show_transferred(result: Transferred) -> None:
    say(f"Copied {_describe_counts(result)} from {result.source} to {result.target}.", bold=True)
    say("Verified: the rows read back as sent, and the history's hash chain holds.")
    warn(result.warnings, "error")
    if not result.warnings:
        say("Next: set BRAINCONNECT_DB, or [paths] db, to the copy.")


def _describe_counts(result: BackedUp | Transferred) -> str:
    entries = pluralize(result.entries, "entry", "entries")
    return f"{entries} and {pluralize(result.events, 'event')}"
