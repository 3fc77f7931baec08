"""The commands for a reviewer's decisions, other than `promote` and `supersede`."""

from typing import Any

import click

from brainconnect.cli.filters import all_option, choose_refs_or_filter, queue_filter, refs_argument
from brainconnect.core.model.entry import CONFIDENCE, TIERS
from brainconnect.core.model.results import Decided
from brainconnect.core.operations.queue import Where, claim
from brainconnect.core.operations.review import (
    archive,
    confirm,
    edit,
    rate,
    reject,
    rescope,
    retag,
    split,
    undo,
)
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal import cards
from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import (
    choice_option,
    read_text_argument,
    reason_option,
    reviewer_option,
    scope_option,
)
from brainconnect.core.terminal.output import print_result, say


@command("reject", 'brainconnect reject candidate_7 candidate_8 --reason "Not true."')
@refs_argument
@all_option
@queue_filter
@reason_option("reason")
@reviewer_option
def reject_command(
    refs: tuple[str, ...], where: Where | None, everything: bool, as_json: bool, **options: Any
) -> None:
    """Turn entries down.

    The same text proposed again stays rejected.
    """
    chosen = choose_refs_or_filter(refs, where, everything)
    print_result(reject(open_session(), chosen, **options), as_json, cards.show_outcomes)


@command("edit", 'brainconnect edit 7 "The API timeout is 60 seconds."')
@click.argument("ref")
@click.argument("words", nargs=-1, metavar="[TEXT]...")
@click.option("--text", help="The text, in place of the argument. - reads standard input.")
@reason_option("note")
@reviewer_option
def edit_command(
    ref: str, words: tuple[str, ...], text: str | None, as_json: bool, **options: Any
) -> None:
    """Reword an entry, keeping the old text in its history."""
    text = read_text_argument(words, text, "text")
    print_result(edit(open_session(), ref, text, **options), as_json, _show_outcome)


@command(
    "split", 'brainconnect split 7\nbrainconnect split 7 "Builds use make." "CI runs nightly."'
)
@click.argument("ref")
@click.argument("parts", nargs=-1, metavar="[PART]...")
@reviewer_option
def split_command(ref: str, parts: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Turn a proposal with several facts into one proposal for each.

    Without PARTs, each sentence or bullet becomes one. `undo` takes it back.
    """
    ruling = split(open_session(), ref, parts or None, **options)
    print_result(ruling.entries, as_json, cards.show_outcomes)


@command("retag", "brainconnect retag claim_7 constraint gotcha")
@click.argument("ref")
@click.argument("tags", nargs=-1, metavar="[TAG]...")
@reviewer_option
def retag_command(as_json: bool, **options: Any) -> None:
    """Replace an entry's tags."""
    print_result(retag(open_session(), **options), as_json, _show_outcome)


@command("rescope", "brainconnect rescope claim_7 global")
@click.argument("ref")
@click.argument("scope")
@reviewer_option
def rescope_command(as_json: bool, **options: Any) -> None:
    """Move an entry to another scope."""
    print_result(rescope(open_session(), **options), as_json, _show_outcome)


@command("rate", "brainconnect rate claim_7 --tier hot --confidence verified")
@click.argument("refs", nargs=-1, required=True, metavar="REF...")
@choice_option("--confidence", words=CONFIDENCE, help="Profiles ask for a minimum.")
@choice_option("--tier", words=TIERS, help="It settles near ties in recall, and orders a brief.")
@reviewer_option
def rate_command(as_json: bool, **options: Any) -> None:
    """Change a promoted entry's confidence or tier."""
    print_result(rate(open_session(), **options), as_json, _show_ratings)


@command("confirm", "brainconnect confirm claim_7")
@click.argument("refs", nargs=-1, required=True, metavar="REF...")
@reason_option("note")
@reviewer_option
def confirm_command(as_json: bool, **options: Any) -> None:
    """Say that an entry reported stale or wrong still holds.

    If its anchored code has changed, it is tied to the new code; if that is gone, it is untied.
    """
    print_result(confirm(open_session(), **options), as_json, cards.show_confirmations)


@command("archive", "brainconnect archive claim_7\nbrainconnect archive --scope repo:acme/old-api")
@refs_argument
@scope_option("--scope", help="Archive everything in exactly this scope.")
@reason_option("reason")
@reviewer_option
def archive_command(as_json: bool, **options: Any) -> None:
    """Take entries out of recall; `undo` brings them back."""
    print_result(archive(open_session(), **options), as_json, cards.show_outcomes)


@command("undo", "brainconnect undo\nbrainconnect undo claim_7")
@click.argument("ref", required=False)
def undo_command(ref: str | None, as_json: bool) -> None:
    """Take back your last decision, or the last one about REF."""
    session = open_session()
    changed = undo(session, ref)
    if changed and not as_json:
        _show_what_was_undone(session, changed[0].id)
    print_result(changed, as_json, cards.show_outcomes)


def _show_what_was_undone(session: Session, ref: str) -> None:
    """Name the decision that the latest events in an entry's history took back."""
    history = claim(session, ref).history
    undone_seqs = {line.details.get("undoes") for line in history if line.at == history[-1].at}
    for line in history:
        if line.seq in undone_seqs:
            say(f"Undid the decision of {line.at} ({line.action.replace('_', ' ')}).", bold=True)
            return


def _show_outcome(decided: Decided) -> None:
    cards.show_outcomes([decided])


def _show_ratings(rated: list[Decided]) -> None:
    for entry in rated:
        caveat = " Most profiles leave it out." if entry.confidence == "low" else ""
        say(f"{entry.id} has {entry.confidence} confidence and is {entry.tier}.{caveat}")
