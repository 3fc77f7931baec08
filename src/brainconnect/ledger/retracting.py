"""Taking an entry back without a reviewer's rights. No status changes."""

from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import Forbidden, StateConflict
from brainconnect.domain.event import Event
from brainconnect.ledger import feedback
from brainconnect.ledger.journal import Journal
from brainconnect.store.transaction import Transaction


def retract(journal: Journal, entry: Entry, reason: str | None) -> None:
    """A promoted entry is queued for a re-check. One's own proposal is no longer read back."""
    if entry.status == "promoted":
        note = f"Asks to archive it. {reason or ''}".strip()
        feedback.record(journal, "stale", entry=entry, actor_type="agent", note=note)
        return
    require_own_proposal(journal, entry)
    if not retraction(journal.tx, entry):
        journal.append("retracted", {}, entry_id=entry.id, note=reason)


def require_own_proposal(journal: Journal, entry: Entry) -> None:
    if entry.status != "pending":
        raise StateConflict(f"{entry.ref} is {entry.status} already, so it is not recalled.")
    if entry.author != journal.actor.name:
        raise Forbidden(f"{entry.ref} is another author's proposal; promote or reject it instead.")


def retraction(tx: Transaction, entry: Entry) -> Event | None:
    """It stands until the same text is proposed again."""
    if entry.status != "pending":
        return None
    events = tx.events("events_of_entries", ids=[entry.id])
    told = [event for event in events if event.action in ("retracted", "repeated")]
    return told[-1] if told and told[-1].action == "retracted" else None
