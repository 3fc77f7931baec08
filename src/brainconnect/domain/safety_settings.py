"""Which safety engines a ledger uses."""

from brainconnect.domain.records import record


@record
class SafetySettings:
    pass
