"""What the upkeep operations return. The field names are public."""

from collections.abc import Mapping

from brainconnect.core.model.reports import LintFinding
from brainconnect.core.model.serialization import record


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
