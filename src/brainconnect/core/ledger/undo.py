"""Takes a decision back, by appending its opposite to the history."""

from brainconnect.core.ledger import access, anchor_review, conflicts, scope_moves, state
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.event import Event
from brainconnect.core.model.serialization import to_json


def undo(journal: Journal, entry_id: int | None, decision: int | None) -> list[Entry]:
    """Undo one of the actor's decisions, by default the last; or the last about one entry."""
    tx = journal.tx
    events = _own_events(journal, decision) if decision else _events_to_undo(journal, entry_id)
    of_entries = [event for event in events if event.entry_id is not None]
    of_contradictions = [event for event in events if event.contradiction_id is not None]
    opened = [e for e in of_contradictions if e.details["before"]["status"] == "withdrawn"]
    # Contradictions go before their entries do, and come back after them.
    for event in opened:
        _revert_contradiction(journal, event)
    for event in of_entries:
        _revert_entry(journal, event)
    for event in of_entries:
        if event.action == "edited":
            _withdraw_successor(journal, event)
    for event in events:
        if event.action == scope_moves.ACTION:
            scope_moves.revert_scope_move(journal, event)
    for event in of_contradictions:
        if event.details["before"]["status"] != "withdrawn":
            _revert_contradiction(journal, event)
    ids = {event.entry_id for event in of_entries if event.entry_id}
    ids |= {side for event in of_contradictions for side in event.details["between"]}
    entries = [entry for _, entry in sorted(tx.entries_by_id(ids).items())]
    returned = {
        e.entry_id for e in of_entries if {"status", "scope"} & set(e.details.get("before", ()))
    }
    for entry in entries:
        if entry.id in returned:
            _settle(journal, entry)
    return [
        entry
        for entry in entries
        if entry.status != "erased" and access.can_access(journal.actor, entry)
    ]


def _own_events(journal: Journal, decision: int) -> list[Event]:
    events = journal.tx.events("standing_events", decision=decision)
    if not events or events[0].actor != journal.actor.name:
        raise StateConflict(
            f"Decision {decision} is not yours, or is undone already; look at its entries again."
        )
    return events


def _events_to_undo(journal: Journal, entry_id: int | None) -> list[Event]:
    tx = journal.tx
    if entry_id is None:
        last = tx.rows("last_standing_decision", actor=journal.actor.name)
    elif tx.entry(entry_id).status == "erased":
        raise StateConflict(f"Entry {entry_id} was erased, and that cannot be undone.")
    else:
        last = tx.rows("last_standing_decision_about", entry_id=entry_id)
    if not last:
        about = f"about entry {entry_id}" if entry_id else "of yours"
        raise InvalidRequest(f"There is no decision {about} to undo.")
    [(decision, subject)] = last
    events = tx.events("standing_events", decision=decision)
    return [event for event in events if entry_id is None or event.subject == subject]


def _revert_entry(journal: Journal, event: Event) -> None:
    assert event.entry_id is not None
    entry = journal.tx.entry(event.entry_id)
    details = event.details
    before = {} if entry.status == "erased" else details.get("before", {})
    if any(to_json(getattr(entry, name)) != details["after"][name] for name in before):
        raise _changed_since(journal, entry)
    if event.action in anchor_review.ACTIONS and not anchor_review.revert_anchor_event(
        journal.tx, event
    ):
        raise _changed_since(journal, entry)
    if "tags" in before:
        before["tags"] = tuple(before["tags"])
    state.change(journal, entry, "undone", note=journal.note, undoes=event.seq, **before)
    if event.action == "consolidated" and entry.status != "erased":
        if entry.status != "pending":
            raise _changed_since(journal, entry)
        state.change(journal, entry, "archived", note="consolidation undone", status="archived")


def _withdraw_successor(journal: Journal, edit: Event) -> None:
    """Archive the new wording of an undone edit, unless it was a fact before that edit."""
    successor = journal.tx.entry(edit.details["successor"])
    if successor.status == "promoted" and successor.verified_seq > edit.seq:
        raise _changed_since(journal, successor)
    if successor.status == "pending":
        state.change(journal, successor, "archived", note="edit undone", status="archived")


def _revert_contradiction(journal: Journal, event: Event) -> None:
    [contradiction] = journal.tx.contradictions("contradiction_by_id", id=event.contradiction_id)
    # One's own promotion may have opened or closed a contradiction that is out of sight.
    if event.actor != journal.actor.name:
        access.require_may_resolve(journal.tx, journal.actor, contradiction)
    status = event.details["before"]["status"]
    sides = journal.tx.entry(contradiction.claim_a), journal.tx.entry(contradiction.claim_b)
    if status == "open" and (
        contradiction.status == "withdrawn" or not state.can_contradict(*sides)
    ):
        status = contradiction.status
    if status == "open":
        for side in sides:
            access.require_may_dispute(journal.actor, side)
    state.change_contradiction(journal, contradiction, status, undoes=event.seq)


def _settle(journal: Journal, entry: Entry) -> None:
    """The ledger has moved on since the decision, so check the entry against today's."""
    if entry.status == "promoted":
        conflicts.open_contradictions(journal, entry)
    elif entry.status == "pending":
        for predecessor in journal.tx.entries("predecessors", id=entry.id):
            if predecessor.status in ("promoted", "superseded"):
                raise _changed_since(journal, predecessor)


def _changed_since(journal: Journal, entry: Entry) -> StateConflict:
    access.require_visible_scope(journal.actor, entry)
    return StateConflict(
        f"A later decision about {entry.ref} builds on this one; "
        f"run `brainconnect undo {entry.id}` first."
    )
