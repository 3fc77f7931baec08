"""A neighbourhood of the ledger. The field names are public."""

from typing import Literal

from brainconnect.domain.records import record
from brainconnect.domain.results import Item


@record
class Link:
    """Both ends are entries' ids, except that the target of `mentions` is an entity's name."""

    source: str
    relation: Literal["supersedes", "contradicts", "mentions"]
    target: str


@record
class Relation:
    """What an entry says of two entities. `depth` is the number of steps from the first name."""

    src: str
    rel: str
    dst: str
    claim_id: int
    depth: int
    trusted: bool


@record
class Graph:
    entries: tuple[Item, ...]
    entities: tuple[str, ...]
    links: tuple[Link, ...]
    # The neighbourhood goes on past the limit.
    truncated: bool
