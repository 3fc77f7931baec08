"""A reviewer's part in anchors: seeing what has changed, and tying or untying facts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from brainconnect.api.at_checkout import (
    Run,
    check_sightings,
    current_checkout,
    make_anchors,
    path_in_repository,
)
from brainconnect.api.inspecting import claim
from brainconnect.api.operation import Many, Session, operation, several
from brainconnect.domain import limits, text
from brainconnect.domain.anchors import Anchor, Sighting
from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import InvalidRequest, StateConflict
from brainconnect.domain.inbox import Card
from brainconnect.domain.refs import Ref, entry_id
from brainconnect.domain.results import Candidate, ClaimDetail, Decided
from brainconnect.ledger import anchor_review, anchors, details, reach
from brainconnect.ledger.journal import Journal
from brainconnect.store.transaction import Transaction

if TYPE_CHECKING:
    from brainconnect.codegraph.anchoring.files import Checkout


def showing_claim(session: "Session", arguments: dict[str, Any], run: Run) -> ClaimDetail:
    """An entry is shown with what this checkout has now, since that is what `confirm` takes."""
    shown: ClaimDetail = run(arguments)
    is_checked = shown.anchors and check_sightings(session, [entry_id(shown.id)], insist=True)
    return run(arguments) if is_checked else shown


def showing_candidate(session: "Session", arguments: dict[str, Any], run: Run) -> Candidate:
    shown: Candidate = run(arguments)
    if shown.anchors and check_sightings(session, [shown.id], insist=True):
        shown = run(arguments)
    return _suggested_here(session, [shown])[0]


def showing_cards(session: "Session", arguments: dict[str, Any], run: Run) -> list[Card]:
    arguments["refs"] = several(arguments["refs"])
    cards: list[Card] = run(arguments)
    if check_sightings(session, [one.entry.id for one in cards if one.entry.anchors], insist=True):
        cards = run(arguments)
    entries = _suggested_here(session, [one.entry for one in cards])
    return [replace(one, entry=entry) for one, entry in zip(cards, entries, strict=True)]


def confirming(session: "Session", arguments: dict[str, Any], run: Run) -> Any:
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


def _anchoring(session: "Session", arguments: dict[str, Any], run: Run) -> Any:
    given = several(arguments["anchors"])
    is_here = _checkout_for(session, claim(session, arguments["ref"]).scope)
    return run(arguments | {"anchors": make_anchors(session, given) if is_here else given})


def _unanchoring(session: "Session", arguments: dict[str, Any], run: Run) -> Any:
    from brainconnect.codegraph.anchoring.making import split

    held = [one.name for one in claim(session, arguments["ref"]).anchors]

    def meant(typed: object) -> str:
        path, symbol = path_in_repository(session, typed), split(typed)[1]
        name = f"{path}::{symbol}" if symbol else path
        ending = [one for one in held if one.startswith(f"{path}::") and one.endswith(f".{symbol}")]
        fitting = [one for one in (typed, name) if one in held] or ending * (len(ending) == 1)
        return str(fitting[0]) if fitting else name

    return run(arguments | {"anchors": [meant(one) for one in several(arguments.get("anchors"))]})


@operation("review", "writes", _anchoring)
def anchor(
    session: Session, ref: Ref, anchors: Many[str | Anchor], *, reviewer: str | None = None
) -> Decided:
    """Tie an entry to code, each a PATH or PATH::SYMBOL, as it is now.

    Away from a checkout of the entry's repository, it is the code that `learn` last read.
    """
    given = several(anchors)
    records = iter(make_anchors(session, [one for one in given if isinstance(one, Anchor)]))
    given = [next(records) if isinstance(one, Anchor) else one for one in given]
    with session.ledger.writing(session.actor, by=reviewer) as journal:
        entry = reach.entry(journal.tx, session.actor, ref)
        with journal.deciding(entry.id):
            tie_anchors(session, journal, entry, given)
        return details.decided(journal.tx, session.actor, [entry.id])[0]


@operation("review", "writes", _unanchoring)
def unanchor(
    session: Session, ref: Ref, anchors: Many[str] | None = None, *, reviewer: str | None = None
) -> Decided:
    """Untie an entry from these anchors, or from all of them."""
    names = [text.required(one, "anchor", limits.LABEL_BYTES) for one in several(anchors)]
    with session.ledger.writing(session.actor, by=reviewer) as journal:
        entry = reach.entry(journal.tx, session.actor, ref)
        with journal.deciding(entry.id):
            anchor_review.unanchor(journal, entry, names)
        return details.decided(journal.tx, session.actor, [entry.id])[0]


def tie_anchors(
    session: Session, journal: Journal, entry: Entry, given: Sequence[str | Anchor]
) -> Entry:
    from brainconnect.codegraph.anchoring.suggesting import Learned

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
    from brainconnect.codegraph.anchoring.suggesting import Learned, suggest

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
    from brainconnect.api.checkout_names import CheckoutNames
    from brainconnect.codegraph.anchoring.suggesting import suggest

    here: CheckoutNames | None = None
    suggested = list(shown)
    for place, one in enumerate(shown):
        with suppress(InvalidRequest):
            if _wants_an_anchor(one) and (checkout := _checkout_for(session, one.scope)):
                here = here or CheckoutNames(checkout)
                # The map knows a name that too many files use for all of them to be parsed.
                mapped = filter(here.has, one.suggested_anchors)
                found = dict.fromkeys((*mapped, *suggest(one.text, here)))
                suggested[place] = replace(one, suggested_anchors=tuple(found))
    return suggested


def _checkout_for(session: Session, scope: str) -> "Checkout | None":
    checkout = current_checkout(session)
    is_elsewhere = checkout and scope.startswith("repo:") and scope != checkout.repository
    return None if is_elsewhere else checkout


def _repository_of(session: Session, scope: str) -> str:
    return scope if scope.startswith("repo:") else session.default_scope


def _wants_an_anchor(shown: Candidate) -> bool:
    is_live = shown.status in ("pending", "promoted") and not shown.quarantined
    return is_live and all(one.gone for one in shown.anchors)
