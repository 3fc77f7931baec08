"""How the ledger is doing. The field names are public."""

from brainconnect.domain.records import record


@record
class Waiting:
    """An age band: from the one before it up to `days`. The last has no end."""

    days: int | None
    proposals: int


@record
class Day:
    """How many entries were trusted at the end of a day, in UTC."""

    day: str
    trusted: int


@record
class Use:
    id: str
    text: str
    scope: str
    recalls: int


@record
class Proposer:
    """What became of one agent's proposals. `acceptance` is the promoted share of those decided."""

    author: str
    proposed_by: str
    promoted: int
    reworded: int
    rejected: int
    pending: int
    acceptance: float | None


@record
class Overview:
    pending: int
    oldest_pending_at: str | None
    waiting: tuple[Waiting, ...]
    trusted: tuple[Day, ...]
    most_recalled: tuple[Use, ...]
    # The oldest few of the `never_recalled_count`.
    never_recalled: tuple[Use, ...]
    never_recalled_count: int
    proposers: tuple[Proposer, ...]
