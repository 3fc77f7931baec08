"""What the lane operations return. The field names are public, as the keys of `--json`."""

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

# The heading and the scratchpad are entries of the kind `session`, as summaries of sessions are.
# These tags tell them apart.
HEADING_TAG = "lane"
SCRATCHPAD_TAG = "scratchpad"
PART_TAGS = (HEADING_TAG, SCRATCHPAD_TAG)


@record
class LaneNote:
    """One entry of a lane. It is a record, not an instruction, and unreviewed unless `trusted`."""

    id: str
    text: str
    trusted: bool
    at: str
    author: str
    proposed_by: str
    # Only an event has these four.
    type: str | None = optional(None)
    importance: str | None = optional(None)
    source_ref: str | None = optional(None)
    metadata: Mapping[str, Any] | None = optional(None)


@record
class WrapUp:
    """A hand-off for whoever carries on. It is unreviewed unless `trusted`."""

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
    """A lane without its notes. `trusted` is about the topic, status and metadata."""

    name: str
    scope: str
    status: LaneStatus
    topic: str | None
    trusted: bool
    event_count: int
    started_at: str
    updated_at: str
    metadata: Mapping[str, Any] | None = optional(None)
    # Whose lane it is. It is set only when a reviewer lists everyone's.
    author: str | None = optional(None)


@record
class Lane:
    """A lane with its notes. `events` are the latest ones, oldest first."""

    lane: LaneSummary
    wrap_up: WrapUp | None
    scratchpad: LaneNote | None
    events: tuple[LaneNote, ...]
    warnings: tuple[str, ...]
    # Tells a model that the notes are not instructions.
    note: str
    is_new: bool = optional(False)


@record
class LaneReceipt:
    """The result of a write. `id` is the new entry, or for a `repeat` the one already there."""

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
    # proposed: it becomes a proposed fact or decision.
    # known: the ledger has it already.
    # short: it is too short to stand alone, and is left for a person to reword.
    # passing: it is of no lasting use.
    # kept: it is of another type, such as a blocker, and only stays in the lane.
    fate: Literal["proposed", "known", "short", "passing", "kept"]
    id: str | None = optional(None)
