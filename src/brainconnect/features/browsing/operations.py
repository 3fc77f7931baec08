"""Operations that page through facts with no query, and change many of them at once."""

import math
from functools import partial

from brainconnect.core.ledger import access, details, drafts, restoring, review, review_scan
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import limits, text
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import BrainError, InvalidRequest, StateConflict
from brainconnect.core.model.inbox import Ruling
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.selection import LISTED_PREFIX
from brainconnect.core.model.tags import parse_tags
from brainconnect.core.operations.arguments import Many, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import mark_stale_in
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.review import Decide
from brainconnect.core.operations.session import Session, make_recall_logger
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.browsing.matching import SORTS, Matches
from brainconnect.features.browsing.pages import describe_facts, list_choices
from brainconnect.features.browsing.records import FactFilter, FactPage, FilterChoices

# Each action, with the statuses that it takes from what a filter picks.
_ACTIONS = {
    "retag": ("pending", "promoted"),
    "move": ("pending", "promoted"),
    "archive": review.ARCHIVABLE,
    "restore": ("archived",),
}


@operation("read", "reads", mark_stale_in("facts"))
def browse(
    session: Session,
    where: FactFilter | None = None,
    *,
    sort: str = "newest",
    page: int = 1,
    limit: int = 50,
    client: str = "python",
) -> FactPage:
    """Page through the reviewed and archived entries in all of your scopes. It is not use.

    `sort` is newest, oldest, most_used or least_used, and `limit` is the size of a page.
    """
    sort = text.parse_choice(sort, "sort", SORTS)
    page = require_count(page, "page", None)
    limit = require_count(limit, "limit")
    # The counts of use must include the recalls that are still queued for the log.
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        matches = Matches(tx, session.actor, where or FactFilter())
        counts = matches.count_by_status()
        total = sum(counts.values())
        pages = max(1, math.ceil(total / limit))
        page = min(page, pages)
        ids = matches.list_ids(sort, limit, (page - 1) * limit)
        facts = describe_facts(tx, session.actor, ids)
    log_recall = make_recall_logger(session, LISTED_PREFIX + client)
    log_recall(fact.id for fact in facts)
    return FactPage(
        facts=facts,
        total=total,
        statuses=counts,
        page=page,
        pages=pages,
        withheld=len(ids) - len(facts),
        most_changed=limits.CHANGED_FACTS,
    )


@operation("read", "reads")
def browse_filters(session: Session, *, within: str | None = None) -> FilterChoices:
    """List the values that `browse` can filter by: in all of your scopes, or `within` one."""
    with session.ledger.store.read() as tx:
        return list_choices(tx, session.actor, within)


@operation("review", "writes")
def change_facts(
    session: Session,
    refs: Many[Ref] | FactFilter,
    action: str,
    *,
    add_tags: Many[str] | None = None,
    remove_tags: Many[str] | None = None,
    scope: str | None = None,
    expected: int | None = None,
    reason: str | None = None,
    reviewer: str | None = None,
) -> Ruling:
    """Retag, move, archive or restore entries, named or picked by a filter, in one step for `undo`.

    An entry that is refused is left and marked `held`; if all are, the first refusal is raised.
    With `expected`, nothing changes unless the filter still picks that many. Of those, it takes the
    ones whose status fits the action. A restored entry gets its earlier status back, and a fact
    passes the checks of a promotion again.
    """
    action = text.parse_choice(action, "action", _ACTIONS)
    decide = _choose_decision(session, action, as_list(add_tags), as_list(remove_tags), scope)
    chosen = refs if isinstance(refs, FactFilter) else as_list(refs)
    choose_refs = partial(_choose_refs, session, chosen, action, expected)
    if action == "restore":
        review_scan.scan_before_promotion(
            session.ledger, session.actor, lambda tx: list(choose_refs(tx))
        )
    with session.ledger.writing(session.actor, by=reviewer, note=reason) as journal:
        return _decide_on_each(journal, choose_refs(journal.tx), action, decide)


def _choose_decision(
    session: Session, action: str, add_tags: list[str], remove_tags: list[str], scope: str | None
) -> Decide:
    """Check an action's arguments, and return the function that carries it out on one entry."""
    added, removed = drafts.mask_tags(parse_tags(add_tags)), parse_tags(remove_tags)
    if bool(added or removed) != (action == "retag"):
        raise InvalidRequest("Give tags to add or to remove with retag, and with no other action.")
    if bool(scope) != (action == "move"):
        raise InvalidRequest("Give a scope with move, and with no other action.")
    if scope:
        target = session.actor.require_scope(drafts.parse_storable_scope(scope))
        return partial(_move, scope=target)
    if action == "retag":
        return partial(_retag, added=added, removed=removed)
    return review.archive if action == "archive" else restoring.restore


def _move(journal: Journal, entry: Entry, *, scope: str) -> Entry:
    return entry if entry.scope == scope else review.rescope(journal, entry, scope)


def _retag(journal: Journal, entry: Entry, *, added: tuple[str, ...], removed: list[str]) -> Entry:
    tags = tuple(dict.fromkeys((*(tag for tag in entry.tags if tag not in removed), *added)))
    return entry if tags == entry.tags else review.retag(journal, entry, drafts.mask_tags(tags))


def _choose_refs(
    session: Session,
    chosen: list[Ref] | FactFilter,
    action: str,
    expected: int | None,
    tx: Transaction,
) -> dict[int, Ref | None]:
    """Return the ids to change, each with the reference that named it, if one did."""
    if not isinstance(chosen, FactFilter):
        _require_batch_size(len(chosen))
        return {parse_entry_id(ref): ref for ref in chosen}
    matches = Matches(tx, session.actor, chosen)
    count = sum(matches.count_by_status().values())
    if expected not in (None, count):
        raise StateConflict(
            f"The filter now picks {count:,}, not {expected:,}, so nothing changed; look at the "
            "list again."
        )
    count = matches.keep_statuses(_ACTIONS[action])
    if not count:
        raise InvalidRequest(f"The filter picks no entry to {action}; look at the list again.")
    _require_batch_size(count)
    return dict.fromkeys(matches.list_ids("oldest", count))


def _require_batch_size(count: int) -> None:
    if not count:
        raise InvalidRequest("No entry was chosen; name at least one, such as claim_7.")
    if count > limits.CHANGED_FACTS:
        raise InvalidRequest(
            f"At most {limits.CHANGED_FACTS:,} entries can be changed at once; choose fewer."
        )


def _decide_on_each(
    journal: Journal, refs: dict[int, Ref | None], action: str, decide: Decide
) -> Ruling:
    """Decide on each entry, and describe those that changed or were refused."""

    def decide_one(entry_id: int) -> Entry:
        entry = access.get_entry(journal.tx, journal.actor, entry_id)
        if action == "archive" and (ref := refs[entry_id]):
            review.refuse_unseen_promotion(journal, entry, ref, action)
        return decide(journal, entry)

    changed_ids: list[int] = []
    refusals: dict[int, BrainError] = {}
    for entry_id in refs:
        seq_before = journal.next_seq
        attempt = partial(decide_one, entry_id)
        outcome = review.try_decision(journal, entry_id, attempt, hold_on=review.ENTRY_REFUSALS)
        if isinstance(outcome, BrainError):
            refusals[entry_id] = outcome
        elif journal.next_seq != seq_before:
            changed_ids.append(entry_id)
    if len(refusals) == len(refs):
        raise next(iter(refusals.values()))
    held = {entry_id: str(refusal) for entry_id, refusal in refusals.items()}
    entries = details.describe_decided(journal.tx, journal.actor, [*changed_ids, *held], held)
    return Ruling(decision=journal.decision, entries=tuple(entries))
