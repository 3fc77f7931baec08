"""What the upkeep operations return. The field names are public."""

from collections.abc import Mapping

from brainconnect.core.model.reports import Check
from brainconnect.core.model.serialization import record
from brainconnect.features.wiki.records import LintFinding


@record
class Initialised:
    home: str
    config: str
    database: str
    warnings: tuple[str, ...]


@record
class LintReport:
    findings: tuple[LintFinding, ...]
    counts: Mapping[str, int]
    # How many contradictions this run opened.
    queued: int


@record
class Diagnosis:
    ok: bool
    checks: tuple[Check, ...]
