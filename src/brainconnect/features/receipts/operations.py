"""What the memory has done."""

from collections import Counter
from collections.abc import Iterable

from brainconnect.core.ledger import conflicts, visibility
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import truncate
from brainconnect.core.model.scope import is_personal
from brainconnect.core.model.selection import LISTING_CLIENT, Selection
from brainconnect.core.operations.arguments import Scopes, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.core.search.ranking import without_scores
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.receipts.findings import ReceiptFinder, ReceiptFinding
from brainconnect.features.receipts.records import (
    ENOUGH_DAYS,
    ENOUGH_RECALLS,
    LeftOut,
    LogSize,
    Receipt,
    ReceiptGroup,
    ReceiptKind,
    ReceiptsReport,
)

_MOST_DAYS = 36_500
_MOST_LISTED = 100
_TEXT_CHARACTERS = 300
_LISTED_OUTCOMES = 3


@operation("read", "reads")
def receipts(
    session: Session, *, days: int = 30, scopes: Scopes = None, limit: int = 5
) -> ReceiptsReport:
    """Count conflicts caught, repeats stopped, useful recalls and corrections that held.

    Each receipt cites an entry that is still current and trusted; `limit` is for each kind.
    With no `scopes`, it covers all of yours, and no other person's `user:` scope.
    """

    days, limit = (
        require_count(days, "number of days", _MOST_DAYS),
        require_count(limit, "limit", _MOST_LISTED),
    )
    named = parse_given_scopes(session, scopes)
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        result = _build_report(tx, session.actor, named, days, limit)
    log = make_recall_logger(session, LISTING_CLIENT, preview=session.actor.may("review"))
    log({one.id for group in result.groups for one in group.receipts})
    return result


def _build_report(
    tx: Transaction, actor: Actor, named: tuple[str, ...], days: int, limit: int
) -> ReceiptsReport:
    # Whole days, since the recall log has a row for each.
    first_day, now = times.days_ago(days - 1)[:10], times.now()
    scopes = named or actor.visible_scopes or _all_but_other_people(tx, actor)
    log = ReceiptFinder(tx, actor, scopes, f"{first_day}T00:00:00Z")
    current = Selection(statuses=("promoted",), scopes=scopes, valid_at=now)
    found: dict[ReceiptKind, Iterable[ReceiptFinding]] = {
        "conflict_caught": log.conflicts(),
        "repeat_stopped": log.repeats(),
        "found_useful": log.useful(),
        "correction_held": log.corrections(),
    }
    grouped = [_group(tx, kind, findings, current, limit) for kind, findings in found.items()]
    groups, size = tuple(group for group, _ in grouped), _size(log)
    return ReceiptsReport(
        since=first_day,
        until=now[:10],
        scopes=named,
        log=size,
        groups=groups,
        left_out=LeftOut(
            not_trusted=sum(lapsed for _, lapsed in grouped),
            undone=log.undone,
            false_alarms=log.false_alarms,
        ),
        note=_note(size, groups),
    )


def _all_but_other_people(tx: Transaction, actor: Actor) -> tuple[str, ...] | None:
    used = [scope for (scope,) in tx.rows("scopes_in_use")]
    kept = tuple(one for one in used if one == actor.own_scope or not is_personal(one))
    return None if len(kept) == len(used) else kept


def _group(
    tx: Transaction,
    kind: ReceiptKind,
    findings: Iterable[ReceiptFinding],
    current: Selection,
    limit: int,
) -> tuple[ReceiptGroup, int]:
    """The receipts of one kind, and how many more there would be if their entries were trusted."""
    by_entry: dict[int, list[ReceiptFinding]] = {}
    for finding in findings:
        by_entry.setdefault(finding.entry_id, []).append(finding)
    occasions = {n: sum(one.occasions for one in found) for n, found in by_entry.items()}
    last = {n: max(one.at for one in found) for n, found in by_entry.items()}
    # A correction holds once, however often it is recalled.
    counts = dict.fromkeys(by_entry, 1) if kind == "correction_held" else occasions
    standing = {row[0] for row in tx.rows("selected_among", current, ids=list(by_entry))}
    standing -= {
        side
        for one in conflicts.list_open_contradictions(tx)
        for side in (one.claim_a, one.claim_b)
    }
    order = sorted(standing, key=lambda n: (occasions[n], last[n], n), reverse=True)
    shown, _ = visibility.find_visible(
        tx, lambda most: without_scores(order[:most]), current, limit
    )
    listed = [one.entry for one in shown]
    # Any that the read path passed over were withheld by the safety scan.
    looked_at = order[: order.index(listed[-1].id)] if len(listed) == limit else order
    standing -= set(looked_at) - {entry.id for entry in listed}
    receipts = tuple(
        Receipt(
            id=entry.ref,
            text=truncate(entry.text, _TEXT_CHARACTERS),
            scope=entry.scope,
            count=counts[entry.id],
            day=last[entry.id][:10],
            what=_what(kind, by_entry[entry.id], occasions[entry.id]),
        )
        for entry in listed
    )
    count = sum(counts[n] for n in standing)
    group = ReceiptGroup(kind=kind, count=count, entries=len(standing), receipts=receipts)
    return group, sum(counts.values()) - count


def _what(kind: ReceiptKind, findings: list[ReceiptFinding], occasions: int) -> str:
    if kind == "repeat_stopped":
        return f"proposed again {_times(occasions)}, with nothing new to review"
    if kind == "found_useful":
        return f"recalled, then marked useful {_times(occasions)}"
    if kind == "correction_held":
        days = "a later day" if occasions == 1 else f"{occasions:,} later days"
        return f"{findings[0].outcome}, and was recalled on {days}"
    outcomes = Counter(one.outcome for one in findings).most_common()
    told = [f"{what} ({_times(n)})" if n > 1 else what for what, n in outcomes[:_LISTED_OUTCOMES]]
    more = sum(n for _, n in outcomes[_LISTED_OUTCOMES:])
    return "; ".join([*told, f"and {more:,} more"] if more else told)


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def _size(log: ReceiptFinder) -> LogSize:
    [(events, first_event)] = log.rows("events_since")
    [(recalls, entries, days, first_recall)] = log.rows("recalls_since")
    return LogSize(
        events=events,
        recalls=int(recalls),
        entries_recalled=entries,
        days_with_recalls=days,
        first_day=min((at[:10] for at in (first_event, first_recall) if at), default=None),
        thin=recalls < ENOUGH_RECALLS or days < ENOUGH_DAYS,
    )


def _note(size: LogSize, groups: tuple[ReceiptGroup, ...]) -> str:
    if not (size.events or size.recalls):
        return "The log is empty for this period, so there is nothing to report."
    if size.thin:
        return (
            f"The log is thin (under {ENOUGH_RECALLS} recalls, or recalls on under {ENOUGH_DAYS} "
            "days), so this says little about what the memory does."
        )
    if not any(group.count for group in groups):
        return "The log shows routine use only: nothing in it earns a receipt."
    return "These are counts of records. What they saved is not measured."
