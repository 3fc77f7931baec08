"""A neighbourhood of the ledger. The field names are public."""

from typing import Literal

from brainconnect.domain.concepts import Concept, Edge
from brainconnect.domain.records import optional, record
from brainconnect.domain.results import Item


@record
class Link:
    """Both ends are entries' ids, but `mentions` leads to a name, and `about` to a concept."""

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
    entries: tuple[Item, ...]
    entities: tuple[str, ...]
    links: tuple[Link, ...]
    # The neighbourhood goes on past the limit.
    truncated: bool
    # The id of the one concept that the name means.
    center: str | None = optional(None)
    concepts: tuple[Concept, ...] = optional(())
    edges: tuple[Edge, ...] = optional(())
