"""`backup` and `restore`."""

import signal
import sys

import click

from brainconnect.core import config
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
    _tidy_up_when_stopped()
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
    _tidy_up_when_stopped()
    rescue = UnopenedSession(get_chosen_home(), via="cli")

    def attempt(replace: bool) -> Restored:
        with progress_bars() as progress:
            return restore(rescue, file, replace=replace, progress=progress)

    try:
        result = attempt(yes)
    except WouldReplace as question:
        if as_json or not is_interactive():
            raise
        say(question.at_stake)
        click.confirm("Replace it? A copy of it is kept first.", abort=True)
        result = attempt(True)
    print_result(result, as_json, _show_restored)
    if not as_json and (config.load(get_chosen_home(), None).home / "wiki").is_dir():
        say(f"The wiki is as it was; bring it in line with `{command_prefix()} render`.")


def _tidy_up_when_stopped() -> None:
    """By default SIGTERM ends Python on the spot, which would leave a half-written copy."""
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))


def _show_backed_up(done: BackedUp) -> None:
    held = f"{pluralize(done.entries, 'entry', 'entries')} and {pluralize(done.events, 'event')}"
    say(f"Backed up and verified {held} ({format_size(round(done.size, -5) or done.size)}).")
    say(done.path)


def _show_restored(done: Restored) -> None:
    made = f", as of {done.made_at}" if done.made_at else ""
    say(f"Restored {pluralize(done.entries, 'entry', 'entries')} to {done.target}{made}.")
    if done.erased_again:
        say(f"Erased since, and still erased: {', '.join(map(str, done.erased_again))}.")
    if done.safety_backup:
        say(f"What it replaced is in {done.safety_backup}")
    warn(done.warnings)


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


def _show_transferred(result: Transferred) -> None:
    copied = (
        f"{pluralize(result.entries, 'entry', 'entries')} and {pluralize(result.events, 'event')}"
    )
    say(f"Copied {copied} from {result.source} to {result.target}.", bold=True)
    say("Verified: the rows read back as sent, and the history's hash chain holds.")
    warn(result.warnings, "error")
    if not result.warnings:
        say("Next: set BRAINCONNECT_DB, or [paths] db, to the copy.")
