"""Proposes a lane's lasting events as facts and decisions, which outlive the lane."""

from brainconnect.core.ledger import drafts, versions
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.propose import propose_draft
from brainconnect.core.operations.session import Session
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.lanes.reader import LaneView
from brainconnect.features.lanes.records import Graduation, LaneNote

_LASTING_TYPES = ("fact", "decision", "handoff")
_PASSING_TYPES = ("question", "action")
# A shorter text seldom makes sense away from the events around it.
_MIN_CHARACTERS = 24


def classify_event(tx: Transaction, view: LaneView, event: LaneNote) -> Graduation:
    """Decide whether an event is worth proposing. Nothing is written."""
    if event.importance == "cold" or event.type in _PASSING_TYPES:
        return Graduation(event=event.id, fate="passing")
    if event.type not in _LASTING_TYPES:
        return Graduation(event=event.id, fate="kept")
    if len(event.text) < _MIN_CHARACTERS:
        return Graduation(event=event.id, fate="short")
    if _is_known(tx, view, event.text):
        return Graduation(event=event.id, fate="known")
    return Graduation(event=event.id, fate="proposed")


def propose_event(session: Session, view: LaneView, event: LaneNote, origin: str) -> Graduation:
    """Propose an event's text as a decision or a fact. The event stays in the lane."""
    draft = drafts.make_draft(
        event.text,
        scopes=[view.scope],
        kind="decision" if event.type == "decision" else "fact",
        source_ref=event.source_ref or event.id,
        proposed_by=origin,
        proposed_by_type="agent",
    )
    captured = propose_draft(session, draft, origin, own_copy=True)
    if captured.repeat:
        return Graduation(event=event.id, fate="known", id=captured.candidate_id)
    return Graduation(event=event.id, fate="proposed", id=captured.candidate_id)


def _is_known(tx: Transaction, view: LaneView, text: str) -> bool:
    """Return whether this text is promoted in the lane's scope, or the author has proposed it."""
    readable = Selection(
        statuses=("pending", "promoted"), scopes=(view.scope,), pending_author=view.author
    )
    same_text_ids = [entry.id for entry in versions.find_same_text(tx, text)]
    return bool(tx.admitted_entries(same_text_ids, readable))
