"""What `curate`, `consolidate` and `decay` would do, or have done."""

from typing import Literal, get_args

from brainconnect.core.model.entry import Status
from brainconnect.core.model.serialization import optional, record

Flaw = Literal["duplicate", "stale", "vague", "tier"]
FLAWS: tuple[Flaw, ...] = get_args(Flaw)
# A tier's name moves the entry to that tier. `none` only points the entry out.
Action = Literal["archive", "recheck", "hot", "warm", "cold", "none"]
ComparedBy = Literal["meaning", "words"]

# An episode with a lower score is archived. That takes 100 days without use.
MIN_SCORE = 0.1


@record
class CurationFinding:
    """One flaw in one entry, and what applying the plan does about it."""

    id: str
    text: str
    scope: str
    status: Status
    finding: Flaw
    reason: str
    action: Action
    doubts: tuple[str, ...] = optional(())
    # Of a duplicate: the entry that stays.
    kept: str | None = optional(None)
    kept_text: str | None = optional(None)
    # The librarian's advice. It is no part of the plan, and is never applied.
    quality: float | None = optional(None)
    wording: str | None = optional(None)


@record
class Curation:
    """What `curate` found. `plan` is the name that `apply_curation` takes."""

    plan: str
    findings: tuple[CurationFinding, ...]
    # Whether the limit left some out.
    more: bool
    applied: bool = False


@record
class Episode:
    """One of the episodes in a cluster."""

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
    """The facts that `consolidate` would propose. `apply_consolidation` takes `plan`."""

    plan: str
    clusters: tuple[Cluster, ...]
    compared_by: ComparedBy
    more: bool
    applied: bool = False
    warnings: tuple[str, ...] = optional(())


@record
class ScoredEpisode:
    """An episode that is due to be archived or to change its tier."""

    id: str
    text: str
    scope: str
    score: float
    idle_days: int
    action: Action


@record
class Decay:
    """What `decay` would do. `plan` is the name that `apply_decay` takes."""

    plan: str
    episodes: tuple[ScoredEpisode, ...]
    more: bool
    applied: bool = False
