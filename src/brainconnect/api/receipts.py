"""What the memory has done."""

from brainconnect.api.operation import Scopes, Session, count, operation
from brainconnect.domain.receipts import LISTING, ReceiptsReport

_MOST_DAYS = 36_500
_MOST_LISTED = 100


class Receipts(Session):
    @operation("read", "reads")
    def receipts(self, *, days: int = 30, scopes: Scopes = None, limit: int = 5) -> ReceiptsReport:
        """Count conflicts caught, repeats stopped, useful recalls and corrections that held.

        Each receipt cites an entry that is still current and trusted; `limit` is for each kind.
        With no `scopes`, it covers all of yours, and no other person's `user:` scope.
        """
        from brainconnect.ledger.receipts.report import report

        days, limit = count(days, "number of days", _MOST_DAYS), count(limit, "limit", _MOST_LISTED)
        named = self._named_scopes(scopes)
        self._logbook.flush()
        with self._ledger.store.read() as tx:
            result = report(tx, self._actor, named, days, limit)
        log = self._recall_log(LISTING, preview=self._actor.may("review"))
        log({one.id for group in result.groups for one in group.receipts})
        return result
