"""The `unarchive` command."""

from collections.abc import Sequence
from typing import Any

import click

from brainconnect.core.model.results import Decided
from brainconnect.core.terminal import cards
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import reason_option, reviewer_option
from brainconnect.core.terminal.output import print_result, say
from brainconnect.features.browsing.operations import change_facts


@command("unarchive", "brainconnect unarchive claim_7")
@click.argument("refs", nargs=-1, required=True, metavar="REF...")
@reason_option("reason")
@reviewer_option
def unarchive_command(as_json: bool, **options: Any) -> None:
    """Restore archived entries, however long ago they were archived.

    A fact passes the checks of a promotion again, and a proposal goes back to the queue.
    """
    ruling = change_facts(open_session(), action="restore", **options)
    print_result(ruling.entries, as_json, _show_restored)


def _show_restored(decided: Sequence[Decided]) -> None:
    cards.show_outcomes([entry for entry in decided if not entry.held])
    for entry in decided:
        if entry.held:
            say(f"Left {entry.id} as it was: {entry.held}")
