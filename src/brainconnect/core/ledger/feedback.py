"""Feedback and retractions: what a caller can say about an entry without a reviewer's rights.

Neither changes a status, or what is trusted.
"""

from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry, Verdict
from brainconnect.core.model.errors import Forbidden, InvalidRequest, StateConflict
from brainconnect.core.model.event import Event
from brainconnect.core.model.scope import is_app_user_scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import NO_LIMIT, Transaction

# The verdicts that queue an entry for a re-check.
COMPLAINTS: tuple[Verdict, ...] = ("stale", "wrong")


def record_feedback(
    journal: Journal,
    verdict: Verdict,
    *,
    entry: Entry | None = None,
    source_id: int | None = None,
    actor_type: str,
    task_id: str | None = None,
    note: str | None,
) -> None:
    """Record a verdict on a promoted or superseded entry, or on a source."""
    if entry and entry.status not in ("promoted", "superseded"):
        raise InvalidRequest(
            f"{entry.ref} is {entry.status}; give feedback on an entry that was promoted."
        )
    entry_id = entry.id if entry else None
    if entry and is_app_user_scope(entry.scope):
        # It could not be erased with the user.
        task_id = None
    details = {"feedback": verdict, "type": actor_type, "source": source_id, "task": task_id}
    set_details = {name: value for name, value in details.items() if value}
    # Feedback is no part of a reviewer's decision, so `undo` never takes it back.
    with journal.deciding(None):
        seq = journal.append("feedback", set_details, entry_id=entry_id, note=note)
    journal.tx.run("add_feedback", seq=seq, entry_id=entry_id, source_id=source_id, verdict=verdict)


def retract(journal: Journal, entry: Entry, reason: str | None) -> None:
    """Take back one's own proposal, or ask for a promoted entry to be archived.

    A retracted proposal stays pending, but is no longer read back to its author. A promoted entry
    stays trusted, and is queued for a re-check.
    """
    if entry.status == "promoted":
        note = f"Asks to archive it. {reason or ''}".strip()
        record_feedback(journal, "stale", entry=entry, actor_type="agent", note=note)
        return
    require_own_proposal(journal.actor, entry)
    if entry.withheld:
        raise StateConflict(
            f"{entry.ref} is in quarantine, so it is not recalled; a person decides."
        )
    if not find_retraction(journal.tx, entry):
        journal.append("retracted", {}, entry_id=entry.id, note=reason)


def retract_for_successor(journal: Journal, entry: Entry, successor: Entry) -> None:
    """Retract a proposal because its author has proposed a newer version of it."""
    if entry.status == "pending" and not entry.withheld and not find_retraction(journal.tx, entry):
        note = f"revised as {successor.ref}"
        journal.append("retracted", {"successor": successor.id}, entry_id=entry.id, note=note)


def find_pending_versions(tx: Transaction, author: str, fact: Entry) -> list[Entry]:
    """Return an author's pending proposals that would replace this fact, newest first."""
    own = Selection(statuses=("pending",), pending_author=author, only_replacing=fact.id)
    return tx.entries("newest_entries", own, limit=NO_LIMIT)


def require_own_proposal(actor: Actor, entry: Entry) -> None:
    """Raise unless the entry is pending and the caller wrote it."""
    if entry.status != "pending":
        raise StateConflict(f"{entry.ref} is {entry.status} already, so it is not recalled.")
    if entry.author != actor.name:
        raise Forbidden(f"{entry.ref} is another author's proposal; promote or reject it instead.")


def find_retraction(tx: Transaction, entry: Entry) -> Event | None:
    """Return the event that retracted a pending entry, or None.

    A retraction ends when the same author proposes the same text again.
    """
    if entry.status != "pending":
        return None
    retraction = None
    for event in tx.events("events_of_entries", ids=[entry.id]):
        if event.action == "retracted":
            retraction = event
        elif event.action == "repeated" and retraction and event.actor == retraction.actor:
            retraction = None
    return retraction
