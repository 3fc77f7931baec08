"""Records that capture, recall, search and review return.

The field names appear in `--json` and MCP results, so they are public.
"""

from collections.abc import Mapping
from typing import Any, Literal

from brainconnect.core.model.anchors import AnchorDetail
from brainconnect.core.model.entry import Confidence, ContradictionStatus, Recommendation, Status
from brainconnect.core.model.findings import Safety
from brainconnect.core.model.rivals import is_doubted
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.serialization import optional, record

# How the doubts that also have fields of their own are worded.
CHALLENGED = "challenged by a pending proposal"
STALE_PREFIX = "stale: "
CHALLENGE_WARNING = "Still trusted, but challenged by a pending proposal"
# Why promoting a proposal would retire another entry.
Cause = Literal["replaces", "key"]


@record
class Neighbour:
    """A promoted entry that is close to a proposal."""

    id: str
    text: str
    scope: str
    trusted: bool
    reason: str | None = optional(None)
    # Set if promoting the proposal would retire it: the proposal `replaces` it, or has its `key`.
    retired_by: Cause | None = optional(None)
    # If it is in another scope, what replacing it would change there.
    scope_warning: str | None = optional(None)
    # On a reviewer's card: the proposal may well be a newer version of it, and so could replace it.
    is_rival: bool = optional(False)
    # Only the judge finds that they conflict. Promoting the proposal then leaves both trusted.
    suspected: bool = optional(False)
    # In a capture's reply: those of its doubts that name its own rivals.
    doubts: tuple[str, ...] = optional(())


@record
class NearFact:
    """A trusted fact that a proposal may outdate. A long text is cut to the nearest part."""

    id: str
    text: str
    date: str
    doubts: tuple[str, ...] = optional(())


@record
class Captured:
    """The receipt for a proposal. For a repeat, it describes the entry that was already there."""

    candidate_id: str
    source_id: int
    status: Status
    origin: str
    scope: str
    message: str
    repeat: bool = optional(False)
    anchors: tuple[str, ...] = optional(())
    # Trusted entries that it challenges or rewords, among those that the proposer may read.
    conflicts: tuple[Neighbour, ...] = optional(())
    duplicates: tuple[Neighbour, ...] = optional(())
    # The other trusted facts that are nearest to it, and what the proposer is asked about them all.
    nearest: tuple[NearFact, ...] = optional(())
    question: str | None = optional(None)
    quarantined: bool = optional(False)
    safety: Safety | None = optional(None)

    @property
    def shown_facts(self) -> tuple[Neighbour | NearFact, ...]:
        """Every trusted fact whose text it gives."""
        return (*self.conflicts, *self.duplicates, *self.nearest)


@record
class Source:
    """Where an entry came from."""

    id: str
    evidence_type: str
    origin: str
    title: str | None = optional(None)
    quote_or_pointer: str | None = optional(None)


@record
class Item:
    """One recalled entry. Act on it as fact only if `trusted` is true."""

    id: str
    text: str
    status: Status
    confidence: Confidence
    scope: Scope
    validity: Literal["current", "expired", "upcoming"]
    trusted: bool
    source_id: str | None
    score: float
    kind: str
    external_id: str | None
    tags: tuple[str, ...] = optional(())
    sources: tuple[Source, ...] = optional(())
    safety: Safety | None = optional(None)
    contradicted: bool = optional(False)
    contradiction_status: str | None = optional(None)
    challenged: bool = optional(False)
    superseded_by: str | None = optional(None)
    valid_from: str | None = optional(None)
    valid_until: str | None = optional(None)
    at: str | None = optional(None)
    thread: str | None = optional(None)
    truncated: bool = optional(False)
    # The code that it is tied to, and whether that has changed in the caller's checkout.
    anchors: tuple[str, ...] = optional(())
    stale: bool = optional(False)
    stale_reason: str | None = optional(None)
    # With `explain`: the named amounts that add up to `score`.
    explanation: Mapping[str, float] | None = optional(None)
    # The day on which it was said, or else recorded.
    date: str = optional("")
    # Reasons to doubt it although it is trusted, such as "reported wrong on 2027-03-10".
    doubts: tuple[str, ...] = optional(())
    # One of those does more than point to another entry. It follows `doubts`, whatever is given.
    doubted: bool = optional(False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "doubted", is_doubted(self.doubts))

    @property
    def code_anchors(self) -> tuple[str, ...]:
        """Its anchors without the files that it is a passage of, which its sources name."""
        pointers = (each.quote_or_pointer for each in self.sources if each.origin == "import")
        files = {pointer.rpartition(":")[0].rpartition("/")[2] for pointer in pointers if pointer}
        return tuple(name for name in self.anchors if name.rpartition("/")[2] not in files)


@record
class Pack:
    """The answer to a recall, best item first."""

    backend: str
    profile: str
    query: str
    retrieval_mode: Literal["fts", "hybrid"]
    items: tuple[Item, ...]
    warnings: tuple[str, ...]
    note: str
    # From 0 to 1: how likely it is that the ledger has an answer. If that is low, `weak` is true.
    strength: float | None = optional(None)
    weak: bool = optional(False)


@record
class Excerpt:
    """The part of an entry that an answer quotes. `index` is its number in the answer."""

    index: int
    id: str
    excerpt: str
    trusted: bool
    score: float
    sources: tuple[Source, ...]
    stale: bool
    stale_reason: str | None = optional(None)
    anchors: tuple[str, ...] = optional(())
    date: str = optional("")
    doubts: tuple[str, ...] = optional(())


@record
class Answer:
    """Excerpts that answer a question. `answer` is them as numbered lines, or None if none."""

    query: str
    answer: str | None
    citations: tuple[Excerpt, ...]
    known_gaps: tuple[str, ...]
    weak: bool


@record
class Hit:
    """One entry that a search found."""

    kind: str
    id: int
    text: str
    status: Status
    trusted: bool
    scope: str
    origin: str | None
    confidence: float
    source_id: int | None
    source_title: str | None
    source_path: str | None
    score: float
    expired: bool = optional(False)
    anchors: tuple[str, ...] = optional(())
    # The code that it is anchored to has changed in the caller's checkout.
    stale: bool = optional(False)
    stale_reason: str | None = optional(None)
    date: str = optional("")
    doubts: tuple[str, ...] = optional(())


@record
class Hits:
    """The answer to a search. `fallback` says why it went by keyword when meaning was asked for."""

    query: str
    mode: Literal["fts", "hybrid"]
    promoted_only: bool
    count: int
    results: tuple[Hit, ...]
    fallback: str | None = optional(None)
    warnings: tuple[str, ...] = optional(())


@record
class Advice:
    """A recommendation about a proposal. It decides nothing."""

    recommendation: Recommendation
    reason: str | None
    # What the request called the adviser, and the token or user that sent it.
    adviser: str
    author: str
    at: str
    # From 0 to 1: how sure the adviser is, and how good it thinks the entry.
    confidence: float | None = optional(None)
    quality: float | None = optional(None)
    wording: str | None = optional(None)


@record
class Candidate:
    """An entry as a reviewer sees it."""

    id: int
    ref: str
    text: str
    status: Status
    trusted: bool
    kind: str
    scope: str
    # The token or user that sent it. `proposed_by` is only what the request said.
    author: str
    proposed_by: str
    proposed_by_type: str
    source_id: int | None
    source_ref: str | None
    task_id: str | None
    proposed_scopes: tuple[Scope, ...]
    tags: tuple[str, ...]
    created_at: str
    reviewed_at: str | None
    reviewed_by: str | None
    review_reason: str | None
    promoted_claim_id: int | None
    metadata: Mapping[str, Any]
    quarantined: bool
    sources: tuple[Source, ...]
    conflicts: tuple[Neighbour, ...]
    duplicates: tuple[Neighbour, ...]
    related: tuple[Neighbour, ...]
    promoted_claim: str | None = optional(None)
    # The text with its invisible characters spelled out, if it has any.
    visible_text: str | None = optional(None)
    safety: Safety | None = optional(None)
    external_id: str | None = optional(None)
    valid_from: str | None = optional(None)
    valid_until: str | None = optional(None)
    at: str | None = optional(None)
    thread: str | None = optional(None)
    # Its validity has ended, so recall leaves it out even once it is promoted.
    expired: bool = optional(False)
    key: str | None = optional(None)
    # Promoting it supersedes this entry, of which it is a newer version.
    replaces: str | None = optional(None)
    # Its source marks it superseded, so promoting it files it under history.
    retired: bool = optional(False)
    # Reports that a promoted entry is stale or wrong, since a person last vouched for it.
    complaints: tuple[str, ...] = optional(())
    # Who took a proposal back, and why.
    retracted: str | None = optional(None)
    advice: Advice | None = optional(None)
    anchors: tuple[AnchorDetail, ...] = optional(())
    # Code that its text names, if it has no anchor.
    suggested_anchors: tuple[str, ...] = optional(())
    # Why a proposal is ahead of the rest of the queue, such as "would have answered a recall".
    need: str | None = optional(None)
    # The judge has yet to compare it, so `conflicts` may lack some.
    unjudged: bool = optional(False)


@record
class Dispute:
    """A contradiction between two promoted entries; `claim_a` was there first."""

    id: int
    claim_a: int
    claim_b: int
    status: ContradictionStatus
    resolution: str | None
    proposal: str | None
    resolved_at: str | None
    resolved_by: str | None
    text_a: str
    text_b: str
    scope_a: str
    scope_b: str
    reason: str | None
    # It is open, though both sides may be true. `lint` can release it.
    uncertain: bool = optional(False)
    # In the result of `resolve`: what `undo` takes.
    decision: int | None = optional(None)


@record
class Decided:
    """An entry after a decision about it."""

    id: str
    text: str
    status: Status
    confidence: Confidence
    scope: str
    trusted: bool
    promoted_by: str | None
    tags: tuple[str, ...] = optional(())
    tier: str = optional("warm")
    anchors: tuple[str, ...] = optional(())
    supersedes: tuple[str, ...] = optional(())
    # What each of those said. A proposal can come to replace a fact after its card was read.
    superseded_texts: tuple[str, ...] = optional(())
    warnings: tuple[str, ...] = optional(())
    contradictions: tuple[Dispute, ...] = optional(())
    # Trusted facts that it may replace, or that may replace it, as far as the judge has got.
    rivals: tuple[str, ...] = optional(())
    # Why `decide`, or a promotion by filter, left this entry as it was.
    held: str | None = optional(None)
    # The facts that a held edit would contradict. Name each in `supersedes` or `keeps`.
    held_by: tuple[str, ...] = optional(())


@record
class HistoryLine:
    """One event in an entry's history."""

    seq: int
    at: str
    actor: str
    action: str
    details: Mapping[str, Any]
    note: str | None = optional(None)


@record
class Reader:
    """Someone who has been given an entry. `client` is what the caller called itself."""

    actor: str
    client: str
    times: int
    last_at: str


@record
class ClaimDetail:
    """All that the ledger knows about one entry."""

    id: str
    text: str
    status: Status
    trusted: bool
    kind: str
    confidence: Confidence
    confidence_numeric: float
    scope: str
    origin: str | None
    author: str
    proposed_by: str
    tags: tuple[str, ...]
    created_at: str
    reviewed_at: str | None
    learned_at: str
    last_verified_at: str | None
    valid_from: str | None
    valid_until: str | None
    promoted_by: str | None
    external_id: str | None
    sources: tuple[Mapping[str, Any], ...]
    feedback: Mapping[str, int]
    history: tuple[HistoryLine, ...] = optional(())
    from_candidate: str | None = optional(None)
    superseded_by: str | None = optional(None)
    superseded_reason: tuple[Mapping[str, Any], ...] = optional(())
    supersedes: tuple[str, ...] = optional(())
    contradictions: tuple[Mapping[str, Any], ...] = optional(())
    expired: bool = optional(False)
    key: str | None = optional(None)
    tier: str = optional("warm")
    recalled: tuple[Reader, ...] = optional(())
    at: str | None = optional(None)
    thread: str | None = optional(None)
    metadata: Mapping[str, Any] | None = optional(None)
    anchors: tuple[AnchorDetail, ...] = optional(())
    safety: Safety | None = optional(None)


@record
class FeedbackReceipt:
    """The receipt for feedback on an entry or a source."""

    recorded: bool
    feedback: str
    target: str
    message: str
