"""The records of a report on what the memory has done. Their field names are public."""

from typing import Literal

from brainconnect.core.model.serialization import optional, record

# A log with fewer recalls than this, or with recalls on fewer days, is thin.
ENOUGH_RECALLS = 20
ENOUGH_DAYS = 3

ReceiptKind = Literal["conflict_caught", "repeat_stopped", "found_useful", "correction_held"]


@record
class Receipt:
    """What happened about one entry, which is current and trusted."""

    id: str
    text: str
    scope: str
    count: int
    # The last day on which it happened, in UTC.
    day: str
    what: str
    doubts: tuple[str, ...] = optional(())


@record
class ReceiptGroup:
    """The receipts of one kind."""

    kind: ReceiptKind
    # How often it happened, and to how many entries, however few receipts are listed.
    count: int
    entries: int
    receipts: tuple[Receipt, ...]


@record
class LeftOut:
    """What would have earned a receipt, but no longer holds."""

    # Its entry is pending, rejected, replaced, ended, disputed or withheld now.
    not_trusted: int
    undone: int
    # Conflicts after which a person kept both sides.
    false_alarms: int


@record
class LogSize:
    """How much was recorded in the period, about entries that the caller may see."""

    events: int
    # An entry given to a reader is one recall.
    recalls: int
    entries_recalled: int
    days_with_recalls: int
    first_day: str | None
    thin: bool


@record
class ReceiptsReport:
    """What the memory has done in a period. `note` says how much that can be relied on."""

    # The first and the last day, in UTC.
    since: str
    until: str
    # Those that were asked for; empty for all of the caller's.
    scopes: tuple[str, ...]
    log: LogSize
    groups: tuple[ReceiptGroup, ...]
    left_out: LeftOut
    note: str
