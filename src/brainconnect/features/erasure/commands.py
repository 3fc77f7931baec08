"""The `erase` command."""

from collections.abc import Sequence

import click

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.operations.queue import claim
from brainconnect.core.terminal.command import command, is_interactive, open_session
from brainconnect.core.terminal.options import yes_option
from brainconnect.core.terminal.output import print_result, say, warn
from brainconnect.features.erasure.operations import erase
from brainconnect.features.erasure.records import Erased


@command("erase", "brainconnect erase claim_7\nbrainconnect erase claim_7 --everywhere --yes")
@click.argument("ref")
@click.option(
    "--everywhere", is_flag=True, help="Also remove the other sources and notes that quote it."
)
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
@yes_option("Do not ask first. Erasing cannot be undone.")
def erase_command(ref: str, everywhere: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove an entry's text for good.

    Its passage is blacked out in the sources that it came from. Other sources and notes that quote
    it are listed.
    """
    must_confirm = not (yes or dry_run)
    if must_confirm and (as_json or not is_interactive()):
        raise InvalidRequest("Erasing cannot be undone; add --yes, or use `archive`, which can be.")
    session = open_session()
    if must_confirm:
        entry = claim(session, ref)
        say(f"{entry.id}: {to_one_line(entry.text, 200)}")
        _show_erased(erase(session, ref, everywhere=everywhere, dry_run=True))
        click.confirm("Erase it? This cannot be undone.", abort=True)
    erased = erase(session, ref, everywhere=everywhere, dry_run=dry_run)
    print_result(erased, as_json, _show_erased)


def _show_erased(erased: Erased) -> None:
    if erased.status == "planned":
        say(f"{erased.id} would be erased.")
        _show_list("These would go with it:", erased.removed)
    else:
        say(f"{erased.id} is erased.")
        _show_list("These went with it:", erased.removed)
    _show_list("These quote it, and stay unless you erase it with --everywhere:", erased.quoted_in)
    warn(f"The backup {path} still holds it; delete it." for path in erased.backups)
    warn(erased.warnings)
    warn(f"It came from {path}; importing that again brings it back." for path in erased.files)
    warn(
        f"{ref} quotes it or is another version of it, and stays; check it."
        for ref in erased.other_entries
    )


def _show_list(heading: str, labels: Sequence[str]) -> None:
    if labels:
        say(heading)
        say("\n".join(to_one_line(label, 300) for label in labels), indent=2)
