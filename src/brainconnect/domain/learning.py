"""What `learn` and `prune` report. The field names are public."""

from brainconnect.domain.records import optional, record
from brainconnect.domain.reports import Remark


@record
class Parsed:
    """How much derived structure a scope holds."""

    files: int
    lines: int
    concepts: int
    edges: int


@record
class Learned:
    scope: str
    root: str
    new: tuple[str, ...]
    modified: tuple[str, ...]
    deleted: tuple[str, ...]
    unchanged: int
    # After this run; None in a dry run.
    totals: Parsed | None
    # Files that were left out, or that have syntax errors.
    remarks: tuple[Remark, ...] = optional(())
    warnings: tuple[str, ...] = optional(())
    dry_run: bool = optional(False)


@record
class Pruned:
    scope: str
    deleted: tuple[str, ...]
    dry_run: bool = optional(False)
