"""What each pass of the librarian did. The field names are those of `--json`, and are public."""

from dataclasses import dataclass, field

from brainconnect.core.model.serialization import optional


@dataclass(kw_only=True)
class ProcessedSource:
    """How many claims from one source were proposed, known already, and dropped."""

    source_id: int
    claims: int = 0
    repeats: int = 0
    dropped: int = 0
    escalated: bool = optional(False)


@dataclass(kw_only=True)
class FailedSource:
    """A source that could not be read to its end, and why."""

    source_id: int
    error: str


@dataclass(kw_only=True)
class FailedItem:
    """An entry, a topic or a file that a pass could not deal with, and why."""

    id: str
    error: str


@dataclass(kw_only=True)
class PassReport:
    """What every pass reports."""

    # Why it ended early. With `capped`, that is only the cap on calls.
    stopped: str | None = optional(None)
    capped: bool = optional(False)


@dataclass(kw_only=True)
class ExtractionReport(PassReport):
    """What `extract` did, and the gate and the wiki if they ran after it."""

    processed: list[ProcessedSource] = field(default_factory=list)
    failed: list[FailedSource] = field(default_factory=list)
    gate_promoted: int | None = optional(None)
    gate_held: int | None = optional(None)
    pages_rendered: int | None = optional(None)


@dataclass(kw_only=True)
class AdviceReport(PassReport):
    """What every pass that advises reports. `deterministic` counts the advice by rule."""

    deterministic: int = 0
    failed: list[FailedItem] = field(default_factory=list)


@dataclass(kw_only=True)
class TriageReport(AdviceReport):
    """What `triage` did."""

    # How many proposals were advised on, by rule or not.
    triaged: int = 0


@dataclass(kw_only=True)
class AdjudicationReport(AdviceReport):
    """What `adjudicate` did. `proposed` counts the cases advised on, by rule or not."""

    proposed: int = 0


@dataclass(kw_only=True)
class SynthesisReport(AdviceReport):
    """How many pages and skills `synthesize` drafted."""

    pages: int = 0
    skills: int = 0


@dataclass(kw_only=True)
class RatingReport(AdviceReport):
    """How many vague facts `rate` scored."""

    rated: int = 0


@dataclass(kw_only=True)
class SentinelCoverage:
    """How many of the names that the parser found have been described."""

    total_sentinels: int = 0
    matched_sentinels: int = 0
    coverage_pct: int = 100
    missing: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class DescribedFile(SentinelCoverage):
    """What the model proposed about one file of code."""

    path: str
    # Whether this run sent it to the model; in a dry run, whether it would.
    read: bool = False
    proposed: int = 0
    repeats: int = 0
    dropped: int = 0


@dataclass(kw_only=True)
class DescriptionReport(PassReport):
    """What describing code did."""

    # Where the proposals go.
    scope: str
    files: list[DescribedFile] = field(default_factory=list)
    # Of all the files. Here `missing` holds ids.
    coverage: SentinelCoverage = field(default_factory=SentinelCoverage)
    failed: list[FailedItem] = field(default_factory=list)
    dry_run: bool = optional(False)
