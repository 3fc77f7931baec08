"""Carries out a decision about a card, if the ledger is still as the card showed it.

A card is what the review page shows of one entry. It carries a seal, which is a digest of what was
shown. A decision sends the seal back, and is refused if it no longer matches.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core.ledger import (
    access,
    anchor_changes,
    anchor_review,
    anchors,
    conflicts,
    drafts,
    review,
    rivals,
    state,
    versions,
)
from brainconnect.core.ledger.feedback import COMPLAINTS
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.inbox import Decision
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.tags import parse_tags
from brainconnect.core.store.transaction import Transaction


class EditConflict(StateConflict):
    """An edit would contradict these trusted facts, which the reviewer must replace or keep."""

    def __init__(self, facts: list[Entry]) -> None:
        self.refs = tuple(fact.ref for fact in facts)
        super().__init__(
            f"That would contradict {', '.join(self.refs)}; replace that fact, or keep both."
        )


def apply_decision(journal: Journal, entry: Entry, decision: Decision) -> Entry:
    """Check a decision's seal, carry it out, and return the entry as it then is.

    Twins are pending entries that say the same. They are archived with the entry, and rejected as
    repeats if it is promoted or rejected.
    """
    # These checks come before any change, so that a batch can skip a refused decision.
    older = _get_entries(journal, decision.supersedes)
    kept = _get_entries(journal, decision.keeps)
    twins = _get_entries(journal, decision.twins)
    # What a new wording conflicts with was not on the card. An id is enough to pin a fact's text.
    on_card = () if decision.action == "edit" else (*older, *kept, *twins)
    require_seal_matches(journal.tx, decision.seal, entry, on_card)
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
            return _edit(journal, entry, decision, older, kept)
    for twin in twins:
        if decision.action == "archive":
            review.archive(journal, twin)
        else:
            review.reject(journal, twin, note=f"repeats {entry.ref}")
    return entry


def make_seal(tx: Transaction, entry: Entry, others: Iterable[Entry]) -> str:
    """Return a card's seal: a digest of its entry, and one of each other entry that it shows."""
    return ".".join([_digest_everything(tx, entry), *map(_digest_state, others)])


def require_seal_matches(tx: Transaction, seal: str, entry: Entry, others: Iterable[Entry]) -> None:
    """Raise StateConflict if the entry, or any of `others`, has changed since the seal was made.

    Pass only the others that the decision touches. The rest of the card may have changed.
    """
    own_digest, *other_digests = seal.split(".")
    if own_digest != _digest_everything(tx, entry):
        raise _changed_error(tx, entry)
    for other in others:
        if _digest_state(other) not in other_digests:
            raise _changed_error(tx, other)


def _get_entries(journal: Journal, refs: Iterable[Ref]) -> list[Entry]:
    ids = dict.fromkeys(map(parse_entry_id, refs))
    return [access.get_entry(journal.tx, journal.actor, entry_id) for entry_id in ids]


def _promote(journal: Journal, entry: Entry, older: list[Entry], kept: list[Entry]) -> Entry:
    """Promote an entry, if the reviewer has chosen to replace or keep each visible rival."""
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
    fact = review.promote(journal, entry, scope=entry.scope, supersedes=older, keep_both=bool(kept))
    rivals.dismiss_suspicions(journal, fact, only={other.id for other in kept})
    return fact


def _edit(
    journal: Journal, entry: Entry, decision: Decision, older: list[Entry], kept: list[Entry]
) -> Entry:
    """Edit an entry, if each fact that it would contradict is to be replaced or kept."""
    scope = entry.scope
    if decision.scope is not None:
        scope = journal.actor.require_scope(drafts.parse_storable_scope(decision.scope))
    contradicted = _find_contradicted(journal, entry, decision.text, scope)
    if unsettled := [fact for fact in contradicted if fact not in (*older, *kept)]:
        raise EditConflict(unsettled)

    # The edit passes these on to the new wording, so that no contradiction opens.
    for fact in contradicted:
        state.add_contradiction(journal, fact, entry, "false_positive")
    if decision.scope is not None:
        entry = review.rescope(journal, entry, scope)
    if decision.tags is not None:
        entry = review.retag(journal, entry, drafts.mask_tags(parse_tags(decision.tags)))
    if decision.text is not None:
        entry = review.edit(journal, entry, decision.text)
    for fact in contradicted:
        if fact in older:
            entry = review.supersede(journal, fact, entry)
    return entry


def _find_contradicted(journal: Journal, entry: Entry, text: str | None, scope: str) -> list[Entry]:
    """Return the visible facts that a fact would newly contradict, with this text and scope."""
    if entry.status != "promoted" or (text is None and scope == entry.scope):
        return []
    edited = replace(entry, scope=scope)
    if text is not None:
        draft = drafts.make_reworded_draft(entry, text, by=journal.by, now=journal.now)
        edited = replace(edited, text=draft.fields["text"])
    found = conflicts.find_unjudged_conflicts(journal, edited)
    return [fact for fact in found if journal.actor.sees(fact.scope)]


def _digest_everything(tx: Transaction, entry: Entry) -> str:
    """Return a digest of all that a decision about the entry would vouch for or dismiss."""
    events = tx.events("events_of_entries", ids=[entry.id])
    complaints = [
        event.seq
        for event in events
        if event.details.get("feedback") in COMPLAINTS or event.action == "retracted"
    ]
    cited = [
        (citation.source_id, citation.pointer) for citation in tx.citations([entry.id])[entry.id]
    ]
    # The salt keeps the seal from confirming a guess at text that is masked, or later erased.
    [(_, salt)] = tx.rows("entry_salts", ids=[entry.id])
    stored_anchors = anchors.read_anchors(tx, [entry.id])[entry.id]
    anchored = [
        (stored.id, stored.anchor.name, stored.anchor.file_hash) for stored in stored_anchors
    ]
    changes = anchor_changes.read_latest_changes(tx, stored_anchors, with_code=True)
    reported = sorted(
        (anchor_id, change.found.name, change.found.hash, change.found.code)
        for anchor_id, change in changes.items()
    )
    return _digest(salt, entry.text, _digest_state(entry), cited, complaints, anchored, reported)


def _digest_state(entry: Entry) -> str:
    fields = (entry.status, entry.scope, entry.tags, entry.valid_until, entry.replaces)
    return _digest(entry.id, *fields)


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:20]


def _changed_error(tx: Transaction, entry: Entry) -> StateConflict:
    if entry.status == "pending":
        return StateConflict(f"{entry.ref} has changed since it was shown; look at it again.")
    status = "reworded" if versions.find_edit_successor_id(tx, entry) else entry.status
    by = f" (by {entry.reviewed_by})" if entry.status in ("promoted", "rejected") else ""
    return StateConflict(f"{entry.ref} has changed since it was shown, and is {status}{by}.")
