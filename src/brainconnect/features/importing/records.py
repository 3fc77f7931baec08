"""What an import reports. The field names are those of `--json`, and they are public."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Literal

from brainconnect.core.model.reports import Remark
from brainconnect.core.model.serialization import optional, record

KnowledgeKind = Literal["instructions", "personal", "contributing", "decisions", "auto memory"]


@record
class KnowledgeFile:
    """A file that `import` takes when it is given no path."""

    # Its path in the repository. Auto memory lies outside, and goes by `memory/NAME`.
    name: str
    kind: KnowledgeKind
    sha256: str


@record
class Knowledge:
    """What a repository already knows."""

    root: str
    files: tuple[KnowledgeFile, ...]
    # What is left out, and why.
    notes: tuple[Remark, ...]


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
    """The result of an import."""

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
    # Fragments of an earlier import that whole passages have replaced.
    merged: int = optional(0)
    # Of other products' files and databases.
    took: tuple[Share, ...] = optional(())
    left: tuple[Share, ...] = optional(())
    # With no path given, the files that were found.
    found: tuple[KnowledgeFile, ...] = optional(())


def sum_shares(shares: Iterable[Share]) -> tuple[Share, ...]:
    """Add up the shares that have the same product, kind of record and reason."""
    groups: dict[tuple[str, str, str | None], list[Share]] = {}
    for share in shares:
        if share.count:
            groups.setdefault((share.product, share.what, share.why), []).append(share)
    return tuple(
        replace(
            group[0],
            count=sum(share.count for share in group),
            scopes=tuple(sorted({scope for share in group for scope in share.scopes})),
        )
        for group in groups.values()
    )


def combine_reports(reports: Sequence[ImportReport]) -> ImportReport:
    """Return one report for an import that was done in parts."""
    first, *others = reports
    sums = {
        field.name: sum(
            (getattr(report, field.name) for report in others), getattr(first, field.name)
        )
        for field in fields(first)
        if field.name != "dry_run"
    }
    sums |= {name: tuple(dict.fromkeys(sums[name])) for name in ("contradictions", "warnings")}
    sums |= {name: sum_shares(sums[name]) for name in ("took", "left")}
    return replace(first, **sums)
