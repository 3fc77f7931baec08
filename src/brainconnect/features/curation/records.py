"""What `curate`, `consolidate` and `decay` would do, or have done."""

from typing import Literal, get_args

from brainconnect.core.model.entry import Status
from brainconnect.core.model.serialization import optional, record

Flaw = Literal["duplicate", "stale", "vague", "tier"]
FLAWS: tuple[Flaw, ...] = get_args(Flaw)
# A tier's name moves the entry to that tier. `none` only points the entry out.
Action = Literal["archive", "recheck", "hot", "warm", "cold", "none"]
ComparedBy = Literal["meaning", "words"]

# An episode whose score is lower is archived: after 100 days without use.
MIN_SCORE = 0.1


@record
class CurationFinding:
    id: str
    text: str
    scope: str
    status: Status
    finding: Flaw
    reason: str
    action: Action
    # Of a duplicate: the entry that stays.
    kept: str | None = optional(None)
    kept_text: str | None = optional(None)
    # The librarian's advice. It is no part of the plan, and is never applied.
    quality: float | None = optional(None)
    wording: str | None = optional(None)


@record
class Curation:
    plan: str
    findings: tuple[CurationFinding, ...]
    # Whether the limit left some out.
    more: bool
    applied: bool = False


@record
class Episode:
    id: str
    text: str


@record
class Cluster:
    """Episodes that say one thing, and the fact to propose from them."""

    text: str
    scope: str
    episodes: tuple[Episode, ...]
    # The proposal, once it has been made.
    id: str | None = optional(None)


@record
class Consolidation:
    plan: str
    clusters: tuple[Cluster, ...]
    compared_by: ComparedBy
    more: bool
    applied: bool = False
    warnings: tuple[str, ...] = optional(())


@record
class ScoredEpisode:
    id: str
    text: str
    scope: str
    score: float
    idle_days: int
    action: Action


@record
class Decay:
    plan: str
    episodes: tuple[ScoredEpisode, ...]
    more: bool
    applied: bool = False
