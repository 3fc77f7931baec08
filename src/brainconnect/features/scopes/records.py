"""What the operations on whole scopes report. The field names are those of `--json`."""

from brainconnect.core.model.serialization import record


@record
class ScopeSummary:
    """A scope, and how many of its entries the caller can read."""

    scope: str
    promoted: int
    pending: int
