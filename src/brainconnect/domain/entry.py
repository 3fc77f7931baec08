"""The one record, and the rules that read it."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal, NamedTuple, get_args

from brainconnect.domain.records import record

Status = Literal["pending", "promoted", "superseded", "rejected", "archived", "erased"]
STATUSES: tuple[Status, ...] = get_args(Status)

Confidence = Literal["low", "medium", "high", "verified"]
CONFIDENCE: dict[Confidence, float] = {"low": 0.3, "medium": 0.6, "high": 0.85, "verified": 0.95}

Tier = Literal["hot", "warm", "cold"]
TIERS: tuple[Tier, ...] = get_args(Tier)

Verdict = Literal["useful", "irrelevant", "stale", "wrong", "too_broad", "missing_context"]
FEEDBACK: tuple[Verdict, ...] = get_args(Verdict)

Recommendation = Literal["promote", "reject", "hold"]
RECOMMENDATIONS: tuple[Recommendation, ...] = get_args(Recommendation)

ContradictionStatus = Literal["open", "resolved", "false_positive", "withdrawn"]
CONTRADICTION_STATUSES: tuple[ContradictionStatus, ...] = get_args(ContradictionStatus)

# Characters of a passage's heading that its citation keeps.
LONGEST_HEADING = 200


@record
class Entry:
    """A proposed or decided piece of memory. Its text never changes; an edit is a successor."""

    id: int
    text: str
    kind: str
    scope: str
    status: Status = "pending"
    confidence: Confidence = "low"
    tier: Tier = "warm"
    tags: tuple[str, ...] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    key: str | None = None
    external_id: str | None = None
    thread: str | None = None

    valid_from: str | None = None
    valid_until: str | None = None
    occurred_at: str | None = None
    recorded_at: str

    # Who was authenticated. The rest of this group is what the request said: attribution only.
    author: str
    proposed_by: str
    proposed_by_type: str
    proposed_scopes: tuple[str, ...]
    source_ref: str | None = None
    task_id: str | None = None
    # The entry that this one is a newer version of, and will supersede when promoted.
    replaces: int | None = None
    # Its source says that it no longer holds, so promotion files it as superseded.
    retired: bool = False

    quarantined: bool = False
    overridden: bool = False
    reviewed_at: str | None = None
    reviewed_by: str | None = None
    superseded_by: int | None = None
    # The event at which a person last vouched for it. Later complaints queue it for a re-check.
    verified_seq: int = 0

    @property
    def ref(self) -> str:
        was_promoted = self.verified_seq > 0
        return f"claim_{self.id}" if was_promoted else f"candidate_{self.id}"

    @property
    def withheld(self) -> bool:
        return self.quarantined and not self.overridden

    def valid_at(self, moment: str) -> bool:
        started = self.valid_from is None or self.valid_from <= moment
        return started and not self.ended_by(moment)

    def ended_by(self, moment: str) -> bool:
        return self.valid_until is not None and self.valid_until <= moment

    def overlaps(self, other: "Entry") -> bool:
        """Whether there is a moment at which both claim to be true."""
        return not (
            (other.valid_from is not None and self.ended_by(other.valid_from))
            or (self.valid_from is not None and other.ended_by(self.valid_from))
        )


# The fields that a review may change. History records each change to them.
STATE_FIELDS = (
    "status",
    "scope",
    "confidence",
    "tier",
    "tags",
    "valid_from",
    "valid_until",
    "overridden",
    "reviewed_at",
    "reviewed_by",
    "superseded_by",
    "verified_seq",
)


def is_trusted(entry: Entry, *, contradicted: bool) -> bool:
    """The one definition of trust: promoted, and in no open contradiction."""
    return entry.status == "promoted" and not contradicted


class Contradiction(NamedTuple):
    """Two promoted entries that disagree. `claim_a` was there first."""

    id: int
    claim_a: int
    claim_b: int
    status: ContradictionStatus

    def other(self, entry_id: int) -> int:
        return self.claim_b if entry_id == self.claim_a else self.claim_a


class Citation(NamedTuple):
    """An entry's link to one of its sources."""

    entry_id: int
    source_id: int
    evidence_type: str
    origin: str
    location: str
    title: str | None
    heading: str | None
    pointer: str | None
    # A person saw it when promoting. One that an agent adds later must not ride on that trust.
    reviewed: bool
