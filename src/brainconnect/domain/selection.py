"""Which entries a read may see."""

from brainconnect.domain.entry import Confidence, Entry, Status
from brainconnect.domain.records import record


@record
class Selection:
    """A caller's filter. `None` leaves a field unrestricted.

    The store applies it before search cuts to the best few. The ledger applies `admits` to what
    comes back, so a fault in an index can hide an entry but never show one.
    """

    statuses: tuple[Status, ...]
    scopes: tuple[str, ...] | None = None
    kinds: tuple[str, ...] | None = None
    # Any one of these, as a tag or as the entry's kind.
    tags: tuple[str, ...] | None = None
    # Pending entries have no reviewed confidence, so this does not apply to them.
    confidences: tuple[Confidence, ...] | None = None
    valid_at: str | None = None
    # Admit versions that a successor ended, though they are not valid at `valid_at`.
    with_replaced: bool = False
    # Admit pending entries by this author alone.
    pending_author: str | None = None
    with_quarantined: bool = False

    def covers(self, scope: str) -> bool:
        return self.scopes is None or scope in self.scopes

    def admits(self, entry: Entry) -> bool:
        pending = entry.status == "pending"
        replaced = entry.status == "superseded" or entry.superseded_by is not None
        return (
            entry.status in self.statuses
            and self.covers(entry.scope)
            and (self.kinds is None or entry.kind in self.kinds)
            and (self.tags is None or not {entry.kind, *entry.tags}.isdisjoint(self.tags))
            and (self.confidences is None or pending or entry.confidence in self.confidences)
            and (
                self.valid_at is None
                or entry.valid_at(self.valid_at)
                or (self.with_replaced and replaced)
            )
            and (self.pending_author is None or not pending or entry.author == self.pending_author)
            and (self.with_quarantined or not entry.withheld)
        )
