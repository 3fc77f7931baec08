"""The `promote` command, and the questions that it asks about conflicts at a terminal."""

from functools import partial
from typing import Any, TypeVar

import click

from brainconnect.cli.filters import all_option, choose_refs_or_filter, queue_filter, refs_argument
from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.entry import CONFIDENCE
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Candidate, Decided
from brainconnect.core.model.scope import describe_scope_change
from brainconnect.core.operations.queue import Where, candidate, queue
from brainconnect.core.operations.review import promote
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal import cards
from brainconnect.core.terminal.command import command, is_interactive, open_session
from brainconnect.core.terminal.keys import read_key
from brainconnect.core.terminal.options import (
    choice_option,
    reason_option,
    reviewer_option,
    scope_option,
)
from brainconnect.core.terminal.output import print_result, say
from brainconnect.core.terminal.rivals import show_rivals_left

T = TypeVar("T")

# Looking for the conflicts of more proposals than this takes seconds, so the person is asked first.
_LARGE_BATCH = 20


@command(
    "promote",
    "brainconnect promote candidate_7 --supersedes claim_3\n"
    "brainconnect promote --in-scope repo:acme/api --proposed-by import",
)
@refs_argument
@all_option
@partial(queue_filter, scope_flags=("--in-scope",))
@scope_option("--scope", help="The scope to give them. Default: the one proposed.")
@choice_option("--confidence", words=CONFIDENCE, default="high", help="Default: high.")
@click.option("--supersedes", multiple=True, metavar="REF", help="Replace this fact, in one step.")
@click.option("--keep-both", is_flag=True, help="Dismiss any suspected conflict.")
@reason_option("note")
@reviewer_option
@click.option("--safety-override", is_flag=True, help="Promote it although it is quarantined.")
@click.option("--override-reason", help="Why the quarantined text is safe.")
def promote_command(
    refs: tuple[str, ...],
    where: Where | None,
    everything: bool,
    safety_override: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Make proposals trusted.

    Name them, or pick them with a filter. If one conflicts with a trusted fact, a terminal asks
    what to do. Without a terminal a contradiction opens, and both stay out of recall until it is
    resolved.
    """
    if safety_override != (options["override_reason"] is not None):
        raise InvalidRequest("An override takes both --safety-override and --override-reason WHY.")
    if options["scope"] is not None and not (refs or (where and where.scopes)):
        raise InvalidRequest(
            "--scope moves entries and does not pick them; pick with --in-scope, "
            "and add --scope only to move what that picks."
        )
    chosen = choose_refs_or_filter(refs, where, everything)
    promote_and_show(open_session(), chosen, options, as_json=as_json)


def promote_and_show(
    session: Session, chosen: tuple[str, ...] | Where, options: dict[str, Any], *, as_json: bool
) -> None:
    """Promote entries with the command's options, and at a terminal ask about their conflicts."""
    has_conflict_policy = options.get("supersedes") or options.get("keep_both")
    if is_interactive() and not (as_json or has_conflict_policy):
        if isinstance(chosen, Where):
            ids = queue(session, chosen)
        else:
            ids = [parse_entry_id(ref) for ref in chosen]
        policy = _ask_for_batch_policy(len(ids)) if len(ids) > _LARGE_BATCH else None
        if policy is not None:
            options |= policy
        else:
            chosen, decided = _ask_about_conflicts(session, chosen, ids, options)
            if decided and not chosen:
                return
    render = partial(cards.show_promotions, in_brief=isinstance(chosen, Where))
    print_result(promote(session, chosen, **options), as_json, render)
    if not as_json and (isinstance(chosen, Where) or len(chosen) > 1):
        show_rivals_left(session)


def _ask_for_batch_policy(picked: int) -> dict[str, Any] | None:
    """Return the options that settle every conflict, or None to ask about each."""
    say(f"That picks {picked:,} entries. If one conflicts with a trusted fact:")
    choices: dict[str, dict[str, Any] | None] = {"a": None, "b": {"keep_both": True}, "o": {}}
    return _choose(
        "[a]sk me, which is slow, keep [b]oth, [o]pen a contradiction, or [q]uit ", choices
    )


def _choose(question: str, choices: dict[str, T]) -> T:
    """Ask until a key of `choices` is pressed, and return its value. `q` aborts."""
    while (key := read_key(question)) not in choices:
        if key == "q":
            raise click.Abort
    return choices[key]


def _confirm_scope_changes(card: Candidate, scope: str) -> None:
    """Ask before a new version that is promoted to one scope retires its original in another."""
    for old in card.conflicts:
        warning = describe_scope_change(old.id, old.scope, scope)
        if old.retired_by == "replaces" and warning:
            say(f"Promoting {card.ref} retires {old.id}: {to_one_line(old.text)}")
            say(warning, fg="yellow")
            _choose("[p]romote it, or [q]uit ", {"p": None})


def _ask_about_conflicts(
    session: Session, chosen: tuple[str, ...] | Where, ids: list[int], options: dict[str, Any]
) -> tuple[tuple[str, ...] | Where, list[Decided]]:
    """Promote each conflicting proposal as the person says.

    Return what is still to be promoted, and what has been.
    """
    by_filter = isinstance(chosen, Where)
    decided: list[Decided] = []
    for entry_id in dict.fromkeys(ids):
        card = candidate(session, entry_id)
        if card.status != "pending" or (by_filter and card.quarantined):
            continue
        conflicting_ids = [
            fact.id for fact in card.conflicts if not (fact.retired_by or fact.suspected)
        ]
        is_moved = options.get("scope") not in (None, card.scope)
        if is_moved or not conflicting_ids:
            _confirm_scope_changes(card, options.get("scope") or card.scope)
            continue
        cards.show_candidate(card)
        choices: dict[str, dict[str, Any]] = {
            "x": {"supersedes": conflicting_ids},
            "b": {"keep_both": True},
            "o": {},
        }
        question = "[x] replace the old, keep [b]oth, [o]pen a contradiction, or [q]uit "
        decided += promote(session, entry_id, **options | _choose(question, choices))
        cards.show_promotions(decided[-1:])
    if isinstance(chosen, Where):
        return chosen, decided
    done_ids = {parse_entry_id(entry.id) for entry in decided}
    return tuple(ref for ref in chosen if parse_entry_id(ref) not in done_ids), decided
