"""Records of what a safety scan found. None of them ever holds the matched text."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from brainconnect.core.model.serialization import optional, record

FindingKind = Literal[
    "secret", "pii", "prompt_injection", "tool_instruction", "encoding", "scanner_error"
]
EngineStatus = Literal["ok", "disabled", "unavailable", "skipped", "failed", "timeout"]
Severity = Literal["low", "medium", "high", "critical"]
# The step at which a text was scanned.
Surface = Literal["memory_candidate", "memory_promotion", "memory_recall"]
SafetyDecision = Literal["allow", "warn", "redact", "quarantine", "block"]


@record
class Finding:
    """One match of one rule. `span` is a half-open range of characters in the scanned text."""

    engine: str
    engine_version: str
    kind: FindingKind
    rule: str
    severity: Severity
    confidence: float
    message: str
    span: tuple[int, int] | None = optional(None)


@record
class EngineRun:
    """Whether one safety engine ran, and how many findings it made."""

    engine: str
    version: str
    status: EngineStatus
    required: bool
    findings: int
    error: str | None = optional(None)


@record
class Safety:
    """The outcome of a scan that found something."""

    surface: Surface
    decision: SafetyDecision
    kinds: tuple[FindingKind, ...]
    redacted: bool
    findings: tuple[Finding, ...]
    engines: tuple[EngineRun, ...]


class Inspection(NamedTuple):
    """What the optional safety engines found in some texts."""

    # The findings in each text.
    found: Mapping[str, tuple[Finding, ...]]
    # One for each engine that could not run. They count against every text.
    failures: tuple[Finding, ...]
    runs: tuple[EngineRun, ...]
