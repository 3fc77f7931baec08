"""Trusted facts of which the newer may replace the older: listing the pairs, and settling one."""

from brainconnect.core.ledger import access, details, review
from brainconnect.core.ledger import rivals as pairs
from brainconnect.core.ledger.card_decisions import require_seal_matches
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.inbox import Ruling
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.rivals import Rivals
from brainconnect.core.operations import judge_process
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, parse_given_scopes
from brainconnect.core.store.transaction import Transaction

_LONGEST_WAIT_SECONDS = 20


@operation("review", "reads")
def rivals(session: Session, *, scopes: Scopes = None, limit: int = 50, wait: int = 0) -> Rivals:
    """List the pairs of trusted facts of which the newer may replace the older.

    With `scopes`, they are those that have a side in one. `wait` gives the judge up to so many
    seconds to finish first.
    """
    require_count(limit, "limit", None)
    if wait:
        require_count(wait, "wait", _LONGEST_WAIT_SECONDS)
    wanted = set(parse_given_scopes(session, scopes))
    visible = session.actor.visible_scopes

    def count_unjudged(tx: Transaction) -> int:
        return int(tx.value("count_unjudged_facts", **access.scope_parameters(visible)))

    unjudged = judge_process.wait_for(session.ledger, session.settings, count_unjudged, wait)
    with session.ledger.store.read() as tx:
        listed = pairs.load_pairs(tx, pairs.read_open_suspicions(tx, visible))
        if wanted:
            listed = [pair for pair in listed if {pair.older.scope, pair.newer.scope} & wanted]
        described = tuple(pairs.describe_pair(tx, pair) for pair in listed[:limit])
    return Rivals(pairs=described, count=len(listed), unjudged=unjudged)


@operation("review", "writes")
def settle(
    session: Session,
    first: Ref,
    second: Ref,
    *,
    keep: Ref | None = None,
    keep_both: bool = False,
    keep_neither: bool = False,
    seals: Many[str] | None = None,
    note: str | None = None,
    reviewer: str | None = None,
) -> Ruling:
    """Settle two rivals: `keep` one of them, `keep_both`, or `keep_neither`, which rejects both.

    Keeping the newer supersedes the older, and keeping the older rejects the newer. With the
    `seals` of both cards, in order, it is refused if either has changed.
    """
    given_seals = as_list(seals)
    if seals is not None and len(given_seals) != 2:
        raise InvalidRequest("Give two seals, in the order of the entries, or none.")
    if [keep is not None, keep_both, keep_neither].count(True) != 1:
        raise InvalidRequest("Say which one to keep, or to keep both or neither.")
    kept_id = None if keep is None else parse_entry_id(keep)
    with session.ledger.writing(session.actor, by=reviewer, note=note) as journal:
        tx = journal.tx
        sides = [access.get_entry(tx, session.actor, ref) for ref in (first, second)]
        for seal, side in zip(given_seals, sides, strict=False):
            require_seal_matches(tx, seal, side, ())
        pair = pairs.get_pair(tx, *sides)
        with journal.deciding(pair.newer.id):
            if keep_neither:
                review.reject_both(journal, pair.older.id, pair.newer.id)
            else:
                pairs.settle(journal, pair, kept_id)
        entries = details.describe_decided(tx, session.actor, [pair.older.id, pair.newer.id])
        return Ruling(decision=journal.decision, entries=tuple(entries))
