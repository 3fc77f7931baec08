"""What the operations that browse facts take and return. The field names are public."""

from collections.abc import Mapping

from brainconnect.core.model.entry import Status
from brainconnect.core.model.serialization import optional, record


@record
class FactFilter:
    """Picks reviewed and archived entries. With nothing set, it is all in the caller's scopes."""

    # A misspelt filter must not pick everything.
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    scope: str | None = None
    kind: str | None = None
    tag: str | None = None
    # The title of a file or a document, or else how the entry came in, such as `cli`.
    source: str | None = None
    author: str | None = None
    # trusted, doubted (which takes in disputed), superseded, expired or archived. Or waiting, which
    # picks the caller's own proposals instead.
    state: str | None = None


@record
class BrowsedFact:
    """One row of a page of facts. A long text is cut."""

    id: str
    text: str
    kind: str
    scope: str
    status: Status
    trusted: bool
    tags: tuple[str, ...]
    author: str
    # The names that the `source` filter takes.
    sources: tuple[str, ...]
    # When it happened, or else when it was recorded.
    at: str
    # current, upcoming or expired.
    validity: str
    times_recalled: int
    may_change: bool
    superseded_by: str | None = optional(None)
    doubts: tuple[str, ...] = optional(())
    # One of those does more than point to another entry.
    doubted: bool = optional(False)


@record
class FactPage:
    """One page of facts. `total` counts all that the filter picks."""

    facts: tuple[BrowsedFact, ...]
    total: int
    # How many of those have each status.
    statuses: Mapping[str, int]
    # From 1. It is the last page, if a later one was asked for.
    page: int
    pages: int
    # How many of this page's entries the safety scan held back.
    withheld: int
    # The most entries that `change_facts` takes at once.
    most_changed: int


@record
class FilterChoices:
    """The values that each filter can take, with their numbers of entries."""

    scopes: Mapping[str, int]
    kinds: Mapping[str, int]
    tags: Mapping[str, int]
    sources: Mapping[str, int]
    authors: Mapping[str, int]
