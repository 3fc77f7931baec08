"""Takes a decision back, by appending its opposite to the history."""

from brainconnect.core.ledger import (
    access,
    anchor_review,
    conflicts,
    scope_moves,
    splitting,
    state,
    verdicts,
)
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.event import Event
from brainconnect.core.model.scope import is_app_user_scope
from brainconnect.core.model.serialization import to_json

# The note with which an undo archives what the decision had made.
DISCARD_NOTES = {made: f"{made} undone" for made in ("consolidation", "edit", "split")}


def undo(journal: Journal, entry_id: int | None, decision: int | None) -> list[Entry]:
    """Undo a decision, and return the affected entries that the caller may access.

    With `decision`, it is that one, which must be the caller's. With `entry_id`, it is the last
    one about that entry, whoever made it. With neither, it is the caller's last.
    """
    if decision:
        events = _read_own_decision(journal, decision)
    else:
        events = _read_last_decision(journal, entry_id)
    entry_events = [event for event in events if event.entry_id is not None]
    contradiction_events = [event for event in events if event.contradiction_id is not None]

    # Contradictions that the decision added are withdrawn before their entries change, and those
    # that it closed are reopened after their entries are back.
    for event in contradiction_events:
        if _added_contradiction(event):
            _revert_contradiction(journal, event)
    for event in entry_events:
        _revert_entry(journal, event)
    for event in entry_events:
        if event.action == "edited":
            _withdraw_successor(journal, event)
        elif event.action == splitting.PART_ACTION:
            _withdraw_part(journal, event)
    for event in events:
        if event.action == scope_moves.ACTION:
            scope_moves.revert_scope_move(journal, event)
    for event in contradiction_events:
        if not _added_contradiction(event):
            _revert_contradiction(journal, event)

    ids = {event.entry_id for event in entry_events if event.entry_id}
    ids |= {side for event in contradiction_events for side in event.details["between"]}
    entries = [entry for _, entry in sorted(journal.tx.entries_by_id(ids).items())]
    restored_ids = {event.entry_id for event in entry_events if _changed_status_or_scope(event)}
    for entry in entries:
        if entry.id in restored_ids:
            _recheck_restored(journal, entry)
    return [
        entry
        for entry in entries
        if entry.status != "erased" and access.can_access(journal.actor, entry)
    ]


def _added_contradiction(event: Event) -> bool:
    """Return whether this event added its contradiction; see `state.add_contradiction`."""
    return bool(event.details["before"]["status"] == "withdrawn")


def _changed_status_or_scope(event: Event) -> bool:
    before = event.details.get("before", ())
    return "status" in before or "scope" in before


def _read_own_decision(journal: Journal, decision: int) -> list[Event]:
    """Return the events of one of the caller's decisions that are not undone, newest first."""
    events = journal.tx.events("standing_events", decision=decision)
    if not events or events[0].actor != journal.actor.name:
        raise StateConflict(
            f"Decision {decision} is not yours, or is undone already; look at its entries again."
        )
    return events


def _read_last_decision(journal: Journal, entry_id: int | None) -> list[Event]:
    """Return the events of the caller's last decision, or of the last about an entry.

    Of a batch, only the part that concerns that entry is returned.
    """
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
    """Put back the fields that an event changed, unless one of them has changed again since."""
    assert event.entry_id is not None
    entry = journal.tx.entry(event.entry_id)
    details = event.details
    before = {} if entry.status == "erased" else details.get("before", {})
    if any(to_json(getattr(entry, name)) != details["after"][name] for name in before):
        raise _later_decision_error(journal, entry)
    if event.action in anchor_review.ACTIONS:
        is_reverted = anchor_review.revert_anchor_event(journal.tx, event)
        if not is_reverted:
            raise _later_decision_error(journal, entry)
    if (
        event.action == "retagged"
        and not before
        and entry.status != "erased"
        and is_app_user_scope(entry.scope)
    ):
        raise StateConflict(f"A user's earlier tags are not kept; retag {entry.ref} instead.")
    if "tags" in before:
        before["tags"] = tuple(before["tags"])
    state.change(journal, entry, "undone", note=journal.note, undoes=event.seq, **before)
    if event.action == "consolidated" and entry.status != "erased":
        if entry.status != "pending":
            raise _later_decision_error(journal, entry)
        state.change(
            journal, entry, "archived", note=DISCARD_NOTES["consolidation"], status="archived"
        )


def _withdraw_successor(journal: Journal, edit: Event) -> None:
    """Archive the new wording of an undone edit, unless it was a fact before that edit."""
    successor = journal.tx.entry(edit.details["successor"])
    if successor.status == "promoted" and successor.verified_seq > edit.seq:
        raise _later_decision_error(journal, successor)
    if successor.status == "pending":
        state.change(journal, successor, "archived", note=DISCARD_NOTES["edit"], status="archived")


def _withdraw_part(journal: Journal, event: Event) -> None:
    """Archive a part of a note whose split is undone, unless someone has built on the part."""
    assert event.entry_id is not None
    part = journal.tx.entry(event.entry_id)
    if part.status == "pending":
        state.change(journal, part, "archived", note=DISCARD_NOTES["split"], status="archived")
    elif part.status != "erased":
        raise _later_decision_error(journal, part)


def _revert_contradiction(journal: Journal, event: Event) -> None:
    """Put back a contradiction's status. It reopens only if its entries can still contradict."""
    [contradiction] = journal.tx.contradictions("contradiction_by_id", id=event.contradiction_id)
    # One's own promotion may have opened or closed a contradiction that one may not see.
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


def _recheck_restored(journal: Journal, entry: Entry) -> None:
    """Check a restored entry against today's ledger, which may have changed since the decision."""
    if entry.status == "promoted":
        conflicts.open_contradictions(journal, entry)
        # Its next version may have been promoted while it was away, and so did not supersede it.
        linked = journal.tx.entries_by_id(
            row[0] for row in journal.tx.rows("linked_to", id=entry.id)
        )
        for newer in linked.values():
            if newer.replaces == entry.id and newer.status == "promoted":
                verdicts.mark_as_rivals(journal.tx, entry.id, newer.id)
    elif entry.status == "pending":
        for predecessor in journal.tx.entries("predecessors", id=entry.id):
            if predecessor.status in ("promoted", "superseded"):
                raise _later_decision_error(journal, predecessor)


def _later_decision_error(journal: Journal, entry: Entry) -> StateConflict:
    access.require_visible_scope(journal.actor, entry)
    return StateConflict(
        f"A later decision about {entry.ref} builds on this one; "
        f"run `brainconnect undo {entry.id}` first."
    )
