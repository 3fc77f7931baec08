"""What a check against the rules reports. The field names are public."""

from brainconnect.core.model.reports import Remark
from brainconnect.core.model.serialization import optional, record
from brainconnect.features.code.datalog.records import Rule


@record
class Violation:
    """One row of a rule's head, with the place of the concept or edge that it names."""

    id: str
    name: str
    path: str | None = optional(None)
    line: int | None = optional(None)
    # For `cycles`: ids from this concept back to it. `…` stands for the middle of a long one.
    cycle: tuple[str, ...] = optional(())
    # For `pr_verify`: whether it is in a changed file.
    touched: bool = optional(False)
    # For `pr_verify`: whether the merge base has it too, so that it fails nothing.
    preexisting: bool = optional(False)


@record
class RuleResult:
    """One rule's verdict. A rule that could not run has an `error`, and has failed."""

    name: str
    passed: bool
    violations: tuple[Violation, ...]
    # Of all violations, listed or not.
    count: int
    error: str | None
    description: str
    scope: str | None = optional(None)
    # How many of `count` were there before the change.
    preexisting: int = optional(0)


@record
class VerificationSummary:
    """The totals of a verification. `total_violations` includes the `preexisting` ones."""

    rules_passed: int
    rules_failed: int
    total_violations: int
    preexisting: int = optional(0)


@record
class Verification:
    """The verdict of each rule that was run. It has passed if they all have."""

    passed: bool
    summary: VerificationSummary
    rules: tuple[RuleResult, ...]
    warnings: tuple[str, ...] = optional(())


@record
class RuleMatches:
    """The rows that one rule finds, without a verdict. `count` includes those not listed."""

    rule: Rule
    matches: tuple[Violation, ...]
    count: int
    warnings: tuple[str, ...] = optional(())


@record
class Renamed:
    """The old and the new path of a file that was moved."""

    old: str
    new: str


@record
class Changes:
    """The working tree against its merge base with `base`. Paths are from the repository's root."""

    base: str
    # None before the first commit.
    merge_base: str | None
    new: tuple[str, ...]
    modified: tuple[str, ...]
    deleted: tuple[str, ...]
    renamed: tuple[Renamed, ...]

    @property
    def paths(self) -> tuple[str, ...]:
        """Every path that changed, with both paths of each renamed file."""
        moved = (path for move in self.renamed for path in (move.old, move.new))
        return (*self.new, *self.modified, *self.deleted, *moved)


@record
class TouchedFact:
    """A trusted entry that is anchored in a changed file, or names a changed file or symbol."""

    id: str
    text: str
    scope: str
    anchors: tuple[str, ...] = optional(())
    mentions: tuple[str, ...] = optional(())
    stale: bool = optional(False)
    stale_reason: str | None = optional(None)
    doubts: tuple[str, ...] = optional(())


@record
class ChangeCheck:
    """The ledger's part of `pr_verify`: the rules' verdict, and the facts that are touched."""

    verification: Verification
    facts: tuple[TouchedFact, ...]
    warnings: tuple[str, ...] = optional(())


@record
class ChangeReport:
    """What `pr_verify` found: the changed files, the rules' verdict, and the facts touched."""

    passed: bool
    scope: str
    changes: Changes
    # None in a dry run.
    verification: Verification | None
    facts: tuple[TouchedFact, ...]
    # Changed files that were left out of the graph, or that have syntax errors.
    remarks: tuple[Remark, ...] = optional(())
    warnings: tuple[str, ...] = optional(())
    dry_run: bool = optional(False)
