"""Carries out a decision about a card, if the ledger still is as the card showed it."""

import hashlib
import json
from collections.abc import Iterable

from brainconnect.core.ledger import (
    access,
    anchor_changes,
    anchor_review,
    anchors,
    conflicts,
    drafts,
    review,
    versions,
)
from brainconnect.core.ledger.feedback import COMPLAINTS
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.inbox import Decision
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.tags import parse_tags
from brainconnect.core.store.transaction import Transaction


def apply_decision(journal: Journal, entry: Entry, decision: Decision) -> Entry:
    """A refusal that a batch may skip comes before any change."""
    older, kept, twins = (
        [
            access.get_entry(journal.tx, journal.actor, ref)
            for ref in dict.fromkeys(map(parse_entry_id, named))
        ]
        for named in (decision.supersedes, decision.keeps, decision.twins)
    )
    require_seal_matches(journal.tx, decision.seal, entry, (*older, *kept, *twins))
    if any(twin.status != "pending" for twin in twins):
        raise InvalidRequest("Only pending entries are twins; name a fact in supersedes or keeps.")
    match decision.action:
        case "promote":
            entry = _promote(journal, entry, older, kept)
        case "reject":
            entry = review.reject(journal, entry)
        case "archive":
            entry = review.archive(journal, entry)
        case "confirm":
            return anchor_review.confirm_with_anchors(journal, entry)
        case "unanchor":
            return anchor_review.unanchor_entry(journal, entry, decision.anchors)
        case "edit":
            return _edit(journal, entry, decision)
    for twin in twins:
        if decision.action == "archive":
            review.archive(journal, twin)
        else:
            review.reject(journal, twin, note=f"repeats {entry.ref}")
    return entry


def _promote(journal: Journal, entry: Entry, older: list[Entry], kept: list[Entry]) -> Entry:
    settled = {fact.id for fact in (*older, *kept)}
    for fact in (
        *versions.find_replaced(journal.tx, entry),
        *conflicts.find_unjudged_conflicts(journal, entry),
    ):
        if fact.id not in settled and journal.actor.sees(fact.scope):
            raise StateConflict(
                f"{entry.ref} conflicts with {fact.ref}; replace that fact, or keep both."
            )
    # The card showed one scope, which settles a proposal that named several.
    return review.promote(journal, entry, scope=entry.scope, supersedes=older, keep_both=bool(kept))


def _edit(journal: Journal, entry: Entry, decision: Decision) -> Entry:
    if decision.scope is not None:
        scope = journal.actor.require_scope(drafts.parse_storable_scope(decision.scope))
        entry = review.rescope(journal, entry, scope)
    if decision.tags is not None:
        entry = review.retag(journal, entry, drafts.mask_tags(parse_tags(decision.tags)))
    return entry if decision.text is None else review.edit(journal, entry, decision.text)


def make_seal(tx: Transaction, entry: Entry, others: Iterable[Entry]) -> str:
    return ".".join([_in_full(tx, entry), *map(_in_brief, others)])


def require_seal_matches(
    tx: Transaction, given: str, entry: Entry, others: Iterable[Entry]
) -> None:
    """Of the others on the card, only those that the decision touches must be unchanged."""
    own, *of_others = given.split(".")
    if own != _in_full(tx, entry):
        raise _changed(tx, entry)
    for other in others:
        if _in_brief(other) not in of_others:
            raise _changed(tx, other)


def _in_full(tx: Transaction, entry: Entry) -> str:
    """All that a decision would vouch for, or would dismiss."""
    events = tx.events("events_of_entries", ids=[entry.id])
    complaints = [
        event.seq
        for event in events
        if event.details.get("feedback") in COMPLAINTS or event.action == "retracted"
    ]
    cited = [(one.source_id, one.pointer) for one in tx.citations([entry.id])[entry.id]]
    # The salt keeps the seal from confirming a guess at text that is masked, or later erased.
    [(_, salt)] = tx.rows("entry_salts", ids=[entry.id])
    held = anchors.read_anchors(tx, [entry.id])[entry.id]
    changed = anchor_changes.read_latest_changes(tx, held, with_code=True)
    tied = [(one.id, one.anchor.name, one.anchor.file_hash) for one in held]
    found = [(n, one.found.name, one.found.hash, one.found.code) for n, one in changed.items()]
    return _digest(salt, entry.text, _in_brief(entry), cited, complaints, tied, sorted(found))


def _in_brief(entry: Entry) -> str:
    return _digest(entry.id, entry.status, entry.scope, entry.tags, entry.valid_until)


def _digest(*shown: object) -> str:
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:20]


def _changed(tx: Transaction, entry: Entry) -> StateConflict:
    if entry.status == "pending":
        return StateConflict(f"{entry.ref} has changed since it was shown; look at it again.")
    fate = "reworded" if versions.find_edit_successor_id(tx, entry) else entry.status
    by = f" (by {entry.reviewed_by})" if entry.status in ("promoted", "rejected") else ""
    return StateConflict(f"{entry.ref} has changed since it was shown, and is {fate}{by}.")
