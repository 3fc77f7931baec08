"""The `contradiction` commands, which list and settle promoted entries that disagree."""

from typing import Any

import click

from brainconnect.core.model.entry import CONTRADICTION_STATUSES
from brainconnect.core.model.results import Dispute
from brainconnect.core.operations.queue import contradictions
from brainconnect.core.operations.review import resolve
from brainconnect.core.terminal import cards
from brainconnect.core.terminal.command import group, open_session
from brainconnect.core.terminal.options import (
    reason_option,
    reviewer_option,
    scope_option,
    status_option,
)
from brainconnect.core.terminal.output import print_result, say


@group("contradiction", "brainconnect contradiction list")
def contradiction_group() -> None:
    """See and settle promoted entries that disagree."""


@contradiction_group.subcommand("list", "brainconnect contradiction list")
@status_option(CONTRADICTION_STATUSES, "open")
@scope_option("--scope", "scopes", multiple=True, help="Only those with a side in this scope.")
def list_contradictions_command(as_json: bool, **options: Any) -> None:
    """List contradictions, with the commands that settle them."""
    print_result(contradictions(open_session(), **options), as_json, _show_disputes)


@contradiction_group.subcommand(
    "resolve", 'brainconnect contradiction resolve 1 --keep claim_7 "Raised in May."'
)
@click.argument("contradiction", metavar="ID")
@click.argument("text", required=False)
@click.option("--keep", metavar="REF", help="The side that holds. The other leaves recall.")
@click.option("--keep-both", is_flag=True, help="They do not really conflict.")
@click.option("--keep-neither", is_flag=True, help="Both are wrong, and are rejected.")
@reason_option("note", "The same as TEXT: why, for the history.")
@reviewer_option
def resolve_command(text: str | None, note: str | None, as_json: bool, **options: Any) -> None:
    """Settle a contradiction.

    Without --keep or --keep-neither, both sides are trusted again.
    """
    if text and note:
        raise click.UsageError("Give the reason once: as an argument or with --reason.")
    print_result(resolve(open_session(), note=note or text, **options), as_json, cards.show_dispute)
    if as_json or options["keep"]:
        return
    if options["keep_neither"]:
        say("Both entries are rejected.")
    else:
        say("Neither entry was changed, so this no longer keeps them out of recall.")


def _show_disputes(disputes: list[Dispute]) -> None:
    for dispute in disputes:
        cards.show_dispute(dispute)
    if not disputes:
        say("No contradiction matches.")
