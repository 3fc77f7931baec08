"""Records returned by the operations that list, count and retract entries.

The field names are public.
"""

from collections.abc import Mapping
from typing import Any

from brainconnect.core.model.entry import Status, Tier
from brainconnect.core.model.serialization import optional, record


@record
class Listed:
    """One entry. Act on it as fact only if `trusted` is true."""

    id: str
    text: str
    kind: str
    scope: str
    status: Status
    trusted: bool
    tier: Tier
    tags: tuple[str, ...]
    author: str
    proposed_by: str
    # When it happened, or else when it was recorded.
    at: str
    recorded_at: str
    reviewed_at: str | None
    source_ref: str | None
    times_recalled: int
    last_recalled_at: str | None
    # The share of its feedback that is `useful`.
    usefulness: float | None
    score: float | None = optional(None)
    # Given only for a proposal. A reviewer is not shown it, so it must not come to look trusted.
    metadata: Mapping[str, Any] | None = optional(None)
    contradicted: bool = optional(False)
    external_id: str | None = optional(None)
    thread: str | None = optional(None)
    anchors: tuple[str, ...] = optional(())
    # The code that it is anchored to has changed in the caller's checkout.
    stale: bool = optional(False)
    stale_reason: str | None = optional(None)
    doubts: tuple[str, ...] = optional(())


@record
class Listing:
    """A list of entries. `total` counts all that match the filters, whatever the query."""

    entries: tuple[Listed, ...]
    total: int
    warnings: tuple[str, ...]
    # With a query: even the best match is a poor one.
    weak: bool = optional(False)


@record
class Tally:
    """The number of entries with this kind, status, tier, scope and author."""

    kind: str
    status: Status
    tier: Tier
    scope: str
    author: str
    count: int


@record
class Usage:
    """How often an entry was recalled on each day, and by how many readers and clients."""

    id: str
    by_day: Mapping[str, int]
    readers: int
    clients: int


@record
class Rivalry:
    """Two promoted entries that contradict each other, or a trusted one and your own challenge."""

    # `contradiction_N`, or the proposal's reference.
    id: str
    standing: Listed
    rival: Listed


@record
class Retracted:
    """The receipt for taking an entry back, which does not change its status."""

    id: str
    # A promoted entry stays in recall, and is queued for a person.
    awaits_review: bool
    message: str
