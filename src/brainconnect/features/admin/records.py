"""What the admin operations return. The field names are those of `--json`, and are public."""

from collections.abc import Mapping

from brainconnect.core.model.reports import Check
from brainconnect.core.model.serialization import record
from brainconnect.features.wiki.records import LintFinding


@record
class Initialised:
    """Where `init` found or put the home, the configuration and the ledger."""

    home: str
    config: str
    database: str
    warnings: tuple[str, ...]


@record
class LintReport:
    """What `lint` found."""

    findings: tuple[LintFinding, ...]
    # How many findings each check has.
    counts: Mapping[str, int]
    # How many contradictions this run opened, and how many uncertain ones it closed.
    queued: int
    released: int


@record
class Diagnosis:
    """The results of `doctor`'s checks. It is `ok` if none failed, though some may warn."""

    ok: bool
    checks: tuple[Check, ...]
