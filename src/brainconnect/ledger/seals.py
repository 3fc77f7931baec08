"""A seal stands for what a card showed: its entry in full, and the state of the others on it.

It guards a reviewer against a change that they have not seen. It is no credential.
"""

import hashlib
import json
from collections.abc import Iterable

from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import StateConflict
from brainconnect.ledger import anchor_changes, anchors, versions
from brainconnect.ledger.feedback import COMPLAINTS
from brainconnect.store.transaction import Transaction


def seal(tx: Transaction, entry: Entry, others: Iterable[Entry]) -> str:
    return ".".join([_in_full(tx, entry), *map(_in_brief, others)])


def require_unbroken(tx: Transaction, given: str, entry: Entry, others: Iterable[Entry]) -> None:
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
    held = anchors.of(tx, [entry.id])[entry.id]
    changed = anchor_changes.changes(tx, held, with_code=True)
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
    fate = "reworded" if versions.edited_into(tx, entry) else entry.status
    by = f" (by {entry.reviewed_by})" if entry.status in ("promoted", "rejected") else ""
    return StateConflict(f"{entry.ref} has changed since it was shown, and is {fate}{by}.")
