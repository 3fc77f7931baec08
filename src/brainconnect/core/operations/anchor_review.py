"""A reviewer's part in anchors: seeing what has changed, and tying or untying facts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from brainconnect.core.ledger import anchor_review, anchors
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.anchors import Anchor, Sighting
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.inbox import Card
from brainconnect.core.model.refs import entry_id
from brainconnect.core.model.results import Candidate, ClaimDetail
from brainconnect.core.operations.anchors import (
    Run,
    check_sightings,
    current_checkout,
)
from brainconnect.core.operations.arguments import several
from brainconnect.core.operations.session import Session
from brainconnect.core.store.transaction import Transaction

if TYPE_CHECKING:
    from brainconnect.features.code.anchors.files import Checkout


def showing_claim(session: Session, arguments: dict[str, Any], run: Run) -> ClaimDetail:
    """An entry is shown with what this checkout has now, since that is what `confirm` takes."""
    shown: ClaimDetail = run(arguments)
    is_checked = shown.anchors and check_sightings(session, [entry_id(shown.id)], insist=True)
    return run(arguments) if is_checked else shown


def showing_candidate(session: Session, arguments: dict[str, Any], run: Run) -> Candidate:
    shown: Candidate = run(arguments)
    if shown.anchors and check_sightings(session, [shown.id], insist=True):
        shown = run(arguments)
    return _suggested_here(session, [shown])[0]


def showing_cards(session: Session, arguments: dict[str, Any], run: Run) -> list[Card]:
    arguments["refs"] = several(arguments["refs"])
    cards: list[Card] = run(arguments)
    if check_sightings(session, [one.entry.id for one in cards if one.entry.anchors], insist=True):
        cards = run(arguments)
    entries = _suggested_here(session, [one.entry for one in cards])
    return [replace(one, entry=entry) for one, entry in zip(cards, entries, strict=True)]


def confirming(session: Session, arguments: dict[str, Any], run: Run) -> Any:
    """Code that has changed again since it was reported has been shown to nobody."""
    arguments["refs"] = refs = several(arguments["refs"])
    for held, now in check_sightings(session, [entry_id(ref) for ref in refs], insist=True):
        name, number = held.anchor.name, held.entry_id
        if now.state == "unclear":
            raise StateConflict(
                f"{name} cannot be read or parsed; mend its file, or `unanchor` it."
            )
        if held.seen and "same" not in (held.seen.state, now.state) and _differ(held.seen, now):
            raise StateConflict(
                f"{name} has changed again since it was reported; see the new diff with "
                f"`brainconnect claims show {number}`, then confirm."
            )
    return run(arguments)


def _differ(before: Sighting, now: Sighting) -> bool:
    return (before.found and before.found.hash) != (now.found and now.found.hash)


def tie_anchors(
    session: Session, journal: Journal, entry: Entry, given: Sequence[str | Anchor]
) -> Entry:
    from brainconnect.features.code.anchors.suggest import Learned

    if not given:
        raise InvalidRequest("No code was named; give a PATH or PATH::SYMBOL.")
    anchors.require_few(len(given))
    learned = Learned(journal.tx, session.actor, _repository_of(session, entry.scope))
    made = [
        one if isinstance(one, Anchor) else anchors.checked(learned.anchor(one)) for one in given
    ]
    return anchor_review.anchor(journal, entry, made)


def with_suggestions(
    session: Session, tx: Transaction, shown: Sequence[Candidate]
) -> list[Candidate]:
    """From the learned maps, which is all that a server has."""
    from brainconnect.features.code.anchors.suggest import Learned, suggest

    if not tx.value("any_code_map"):
        return list(shown)
    scopes = {one.scope: _repository_of(session, one.scope) for one in shown}
    learned = {scope: Learned(tx, session.actor, scope) for scope in scopes.values()}
    return [
        replace(one, suggested_anchors=suggest(one.text, learned[scopes[one.scope]]))
        if _wants_an_anchor(one)
        else one
        for one in shown
    ]


def _suggested_here(session: Session, shown: Sequence[Candidate]) -> list[Candidate]:
    from brainconnect.features.code.anchors.name_cache import CheckoutNames
    from brainconnect.features.code.anchors.suggest import suggest

    here: CheckoutNames | None = None
    suggested = list(shown)
    for place, one in enumerate(shown):
        with suppress(InvalidRequest):
            if _wants_an_anchor(one) and (checkout := checkout_for(session, one.scope)):
                here = here or CheckoutNames(checkout)
                # The map knows a name that too many files use for all of them to be parsed.
                mapped = filter(here.has, one.suggested_anchors)
                found = dict.fromkeys((*mapped, *suggest(one.text, here)))
                suggested[place] = replace(one, suggested_anchors=tuple(found))
    return suggested


def checkout_for(session: Session, scope: str) -> "Checkout | None":
    checkout = current_checkout(session)
    is_elsewhere = checkout and scope.startswith("repo:") and scope != checkout.repository
    return None if is_elsewhere else checkout


def _repository_of(session: Session, scope: str) -> str:
    return scope if scope.startswith("repo:") else session.default_scope


def _wants_an_anchor(shown: Candidate) -> bool:
    is_live = shown.status in ("pending", "promoted") and not shown.quarantined
    return is_live and all(one.gone for one in shown.anchors)
