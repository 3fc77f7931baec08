"""What the upkeep operations return. The field names are those of `--json`, and they are public."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Literal

from brainconnect.core.model.serialization import optional, record

# Called with a stage's name, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Remark:
    """Something the person should know about a place in a file."""

    file: str
    line: int | None
    message: str


@record
class Share:
    """So many of another product's records, which were all taken or all left for one reason."""

    product: str
    what: str
    count: int
    # Why they were left, or why they are not trusted here.
    why: str | None = optional(None)
    scopes: tuple[str, ...] = optional(())


@record
class ImportReport:
    dry_run: bool
    files: int
    # Each good row or passage counts as one of these three.
    added: int
    unchanged: int
    repeats: int
    promoted: int
    # Earlier entries that their file has since changed, dropped or marked superseded.
    outdated: int
    quarantined: int
    masked: int
    contradictions: tuple[int, ...]
    # Input that could not be taken.
    problems: tuple[Remark, ...]
    # What was left out on purpose, or needs a look.
    notes: tuple[Remark, ...]
    warnings: tuple[str, ...]
    # Of other products' files and databases.
    took: tuple[Share, ...] = optional(())
    left: tuple[Share, ...] = optional(())


def summed(shares: Iterable[Share]) -> tuple[Share, ...]:
    alike: dict[tuple[str, str, str | None], list[Share]] = {}
    for share in shares:
        if share.count:
            alike.setdefault((share.product, share.what, share.why), []).append(share)
    return tuple(
        replace(
            some[0],
            count=sum(one.count for one in some),
            scopes=tuple(sorted({scope for one in some for scope in one.scopes})),
        )
        for some in alike.values()
    )


def combined(reports: Sequence[ImportReport]) -> ImportReport:
    """One report for an import that was done in parts."""
    first, *others = reports
    sums = {
        field.name: sum((getattr(one, field.name) for one in others), getattr(first, field.name))
        for field in fields(first)
        if field.name != "dry_run"
    }
    sums |= {name: tuple(dict.fromkeys(sums[name])) for name in ("contradictions", "warnings")}
    sums |= {name: summed(sums[name]) for name in ("took", "left")}
    return replace(first, **sums)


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


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "failed"]
    message: str


@record
class Diagnosis:
    ok: bool
    checks: tuple[Check, ...]


@record
class Reindexed:
    entries: int
    embedded: int
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class LintFinding:
    check: str
    message: str
    entries: tuple[int, ...]
    # The file that it is about, from the home down.
    page: str | None = optional(None)
