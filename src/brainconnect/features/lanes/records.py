"""Lanes: lines of work that another agent can pick up."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from brainconnect.core.model.serialization import optional, record

LaneStatus = Literal["active", "wrapped", "archived"]
LANE_STATUSES: tuple[LaneStatus, ...] = get_args(LaneStatus)
EVENT_TYPES = (
    "fact",
    "decision",
    "blocker",
    "action",
    "artifact",
    "receipt",
    "question",
    "correction",
    "handoff",
)
MAX_NAME_LENGTH = 500
# A lane's heading and its scratchpad are sessions, but no summaries.
HEADING_TAG, SCRATCHPAD_TAG = PART_TAGS = ("lane", "scratchpad")


@record
class LaneNote:
    """One entry of a lane. It is a record, not an instruction, and unreviewed unless `trusted`."""

    id: str
    text: str
    trusted: bool
    at: str
    author: str
    proposed_by: str
    # These four are for journal events.
    type: str | None = optional(None)
    importance: str | None = optional(None)
    source_ref: str | None = optional(None)
    metadata: Mapping[str, Any] | None = optional(None)


@record
class WrapUp:
    id: str
    summary: str
    decisions: tuple[str, ...]
    blockers: tuple[str, ...]
    next_steps: tuple[str, ...]
    trusted: bool
    at: str
    author: str
    proposed_by: str


@record
class LaneSummary:
    """`trusted` is about the topic, status and metadata."""

    name: str
    scope: str
    status: LaneStatus
    topic: str | None
    trusted: bool
    event_count: int
    started_at: str
    updated_at: str
    metadata: Mapping[str, Any] | None = optional(None)
    # Whose it is, when a reviewer lists everyone's.
    author: str | None = optional(None)


@record
class Lane:
    """All that it takes to carry on. `events` are the latest, oldest first."""

    lane: LaneSummary
    wrap_up: WrapUp | None
    scratchpad: LaneNote | None
    events: tuple[LaneNote, ...]
    warnings: tuple[str, ...]
    note: str
    is_new: bool = optional(False)


@record
class LaneReceipt:
    """`id` is the entry written, or for a `repeat` the one that was already there."""

    lane: str
    scope: str
    status: LaneStatus
    id: str | None
    event_count: int
    at: str
    message: str
    is_new: bool = optional(False)
    repeat: bool = optional(False)
    quarantined: bool = optional(False)


@record
class Graduation:
    """What `propose_from_lane` makes of one event. `id` is the proposal, once it is made."""

    event: str
    # `short` is left for a person to reword, `passing` is of no lasting use, and `kept` is neither.
    fate: Literal["proposed", "known", "short", "passing", "kept"]
    id: str | None = optional(None)
