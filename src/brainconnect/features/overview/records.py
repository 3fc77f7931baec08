"""The ledger's statistics, and the graph of its entries. The field names are public."""

from typing import Literal

from brainconnect.core.model.results import Item
from brainconnect.core.model.serialization import optional, record
from brainconnect.features.code.graph.records import Concept, Edge


@record
class Waiting:
    """How many proposals are up to `days` old, and older than the band before.

    The last band has no upper limit.
    """

    days: int | None
    proposals: int


@record
class Day:
    """How many entries were trusted at the end of a day, in UTC."""

    day: str
    trusted: int


@record
class Use:
    """An entry, and how often it has been recalled."""

    id: str
    text: str
    scope: str
    recalls: int


@record
class Proposer:
    """What became of one agent's proposals. `acceptance` is the promoted share of those decided."""

    author: str
    proposed_by: str
    promoted: int
    reworded: int
    rejected: int
    pending: int
    acceptance: float | None


@record
class Overview:
    """The state of the review queue, and how the trusted entries have grown and been used."""

    # A document that waits counts once, however many passages it has.
    pending: int
    oldest_pending_at: str | None
    waiting: tuple[Waiting, ...]
    trusted: tuple[Day, ...]
    most_recalled: tuple[Use, ...]
    # The oldest few of the `never_recalled_count`.
    never_recalled: tuple[Use, ...]
    never_recalled_count: int
    proposers: tuple[Proposer, ...]


@record
class Fact:
    """One entry, with its versions. Act on it as fact only if `entry.trusted` is true."""

    entry: Item
    # Oldest first, with the entry itself.
    versions: tuple[Item, ...]
    # The entries with which it is in an open contradiction.
    contradicts: tuple[str, ...]
    # Whether the caller may edit, archive or restore it.
    may_change: bool


@record
class Link:
    """A link from an entry: to another, to a name that it `mentions`, or `about` a concept."""

    source: str
    relation: Literal["supersedes", "contradicts", "mentions", "about"]
    target: str


@record
class Relation:
    """What an entry says of two entities. `depth` is the number of steps from the first name."""

    src: str
    rel: str
    dst: str
    claim_id: int
    depth: int
    # The entry is trusted, and its text says just this.
    trusted: bool


@record
class Graph:
    """Some entries, the names and the concepts in them, and the links between all of these."""

    entries: tuple[Item, ...]
    entities: tuple[str, ...]
    links: tuple[Link, ...]
    # The neighbourhood goes on past the limit.
    truncated: bool
    # The `offset` of the next page, if there is one.
    next_offset: int | None = optional(None)
    # The id of the one concept that the name means.
    center: str | None = optional(None)
    concepts: tuple[Concept, ...] = optional(())
    edges: tuple[Edge, ...] = optional(())
