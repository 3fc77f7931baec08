"""What the memory has done."""

from brainconnect.core.model.selection import LISTING
from brainconnect.core.operations.arguments import Scopes, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.features.receipts.records import ReceiptsReport

_MOST_DAYS = 36_500
_MOST_LISTED = 100


@operation("read", "reads")
def receipts(
    session: Session, *, days: int = 30, scopes: Scopes = None, limit: int = 5
) -> ReceiptsReport:
    """Count conflicts caught, repeats stopped, useful recalls and corrections that held.

    Each receipt cites an entry that is still current and trusted; `limit` is for each kind.
    With no `scopes`, it covers all of yours, and no other person's `user:` scope.
    """
    from brainconnect.features.receipts.report import report

    days, limit = (
        require_count(days, "number of days", _MOST_DAYS),
        require_count(limit, "limit", _MOST_LISTED),
    )
    named = parse_given_scopes(session, scopes)
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        result = report(tx, session.actor, named, days, limit)
    log = make_recall_logger(session, LISTING, preview=session.actor.may("review"))
    log({one.id for group in result.groups for one in group.receipts})
    return result
