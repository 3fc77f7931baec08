"""What each pass did. The field names are those of `--json`, and they are public."""

from dataclasses import dataclass, field

from brainconnect.core.model.serialization import optional


@dataclass(kw_only=True)
class ProcessedSource:
    source_id: int
    claims: int = 0
    repeats: int = 0
    dropped: int = 0
    escalated: bool = optional(False)


@dataclass(kw_only=True)
class FailedSource:
    source_id: int
    error: str


@dataclass(kw_only=True)
class FailedItem:
    id: str
    error: str


@dataclass(kw_only=True)
class PassReport:
    # Why it ended early. With `capped`, that is only the cap on calls.
    stopped: str | None = optional(None)
    capped: bool = optional(False)


@dataclass(kw_only=True)
class ExtractionReport(PassReport):
    processed: list[ProcessedSource] = field(default_factory=list)
    failed: list[FailedSource] = field(default_factory=list)
    gate_promoted: int | None = optional(None)
    gate_held: int | None = optional(None)
    pages_rendered: int | None = optional(None)


@dataclass(kw_only=True)
class AdviceReport(PassReport):
    deterministic: int = 0
    failed: list[FailedItem] = field(default_factory=list)


@dataclass(kw_only=True)
class TriageReport(AdviceReport):
    # Those by rule included.
    triaged: int = 0


@dataclass(kw_only=True)
class AdjudicationReport(AdviceReport):
    proposed: int = 0


@dataclass(kw_only=True)
class SynthesisReport(AdviceReport):
    pages: int = 0
    skills: int = 0


@dataclass(kw_only=True)
class SentinelCoverage:
    total_sentinels: int = 0
    matched_sentinels: int = 0
    coverage_pct: int = 100
    missing: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class DescribedFile(SentinelCoverage):
    path: str
    # Whether this run took it up; in a dry run, whether it would.
    read: bool = False
    proposed: int = 0
    repeats: int = 0
    dropped: int = 0


@dataclass(kw_only=True)
class DescriptionReport(PassReport):
    # Where the proposals go.
    scope: str
    files: list[DescribedFile] = field(default_factory=list)
    # Of all the files. Here `missing` holds ids.
    coverage: SentinelCoverage = field(default_factory=SentinelCoverage)
    failed: list[FailedItem] = field(default_factory=list)
    dry_run: bool = optional(False)


@dataclass(kw_only=True)
class RatingReport(AdviceReport):
    rated: int = 0
