"""Records that the maintenance operations return: health, checks, re-indexing and scope moves.

The field names appear in `--json`, so they are public.
"""

from collections.abc import Callable, Mapping
from typing import Literal

from brainconnect.core.model.serialization import positional_record, record

# Called with a stage's name, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


@positional_record
class Remark:
    """Something the person should know about a place in a file."""

    file: str
    line: int | None
    message: str


@record
class Health:
    """What needs attention. `score` weighs the first five fields 3, 1, 5, 1, 1; zero is best."""

    open_contradictions: int
    orphans: int
    unsourced_promoted: int
    stale_candidates: int
    fetch_failures: int
    score: int
    rechecks: int
    ledger: Mapping[str, int]


@positional_record
class Check:
    """The outcome of one of the checks that `doctor` runs."""

    name: str
    status: Literal["ok", "warning", "failed"]
    message: str


@record
class Reindexed:
    """How many entries `reindex` indexed, and how many it embedded."""

    entries: int
    embedded: int
    warnings: tuple[str, ...]


@record
class ScopesInUse:
    """Which of the scopes asked about hold anything, and which the caller may not use."""

    held: tuple[str, ...]
    out_of_reach: tuple[str, ...]


@record
class ScopeMoved:
    """What a move of a scope carried over.

    `superseded` counts the facts that were replaced by a later one with the same key or text.
    """

    old: str
    new: str
    entries: int
    sources: int
    skills: int
    superseded: int
    contradictions: int
    warnings: tuple[str, ...]
