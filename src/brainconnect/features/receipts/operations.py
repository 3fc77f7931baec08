"""The `receipts` operation, which reports the findings whose entries are still trusted."""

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

_MAX_DAYS = 36_500
_MAX_LISTED = 100
_MAX_TEXT_CHARACTERS = 300
_MAX_LISTED_OUTCOMES = 3


@operation("read", "reads")
def receipts(
    session: Session, *, days: int = 30, scopes: Scopes = None, limit: int = 5
) -> ReceiptsReport:
    """Count conflicts caught, repeats stopped, useful recalls and corrections that held.

    Each receipt cites an entry that is still current and trusted; `limit` is for each kind.
    With no `scopes`, it covers all of yours, and no other person's `user:` scope.
    """

    days = require_count(days, "number of days", _MAX_DAYS)
    limit = require_count(limit, "limit", _MAX_LISTED)
    named_scopes = parse_given_scopes(session, scopes)
    # Write out the latest recalls, so that they count.
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        report = _build_report(tx, session.actor, named_scopes, days, limit)
    log = make_recall_logger(session, LISTING_CLIENT, preview=session.actor.may("review"))
    log({receipt.id for group in report.groups for receipt in group.receipts})
    return report


def _build_report(
    tx: Transaction, actor: Actor, named_scopes: tuple[str, ...], days: int, limit: int
) -> ReceiptsReport:
    now = times.now()
    # The period is in whole days, since the recall log has a row for each.
    first_day = times.days_ago(days - 1)[:10]
    scopes = named_scopes or actor.allowed_scopes or _list_scopes_without_other_people(tx, actor)
    finder = ReceiptFinder(tx, actor, scopes, f"{first_day}T00:00:00Z")
    current = Selection(statuses=("promoted",), scopes=scopes, valid_at=now)
    findings_by_kind: dict[ReceiptKind, Iterable[ReceiptFinding]] = {
        "conflict_caught": finder.find_conflicts(),
        "repeat_stopped": finder.find_repeats(),
        "found_useful": finder.find_useful(),
        "correction_held": finder.find_corrections(),
    }
    groups = []
    not_trusted = 0
    for kind, findings in findings_by_kind.items():
        group, left_out = _build_group(tx, kind, findings, current, limit)
        groups.append(group)
        not_trusted += left_out
    size = _measure_log(finder)
    return ReceiptsReport(
        since=first_day,
        until=now[:10],
        scopes=named_scopes,
        log=size,
        groups=tuple(groups),
        left_out=LeftOut(
            not_trusted=not_trusted, undone=finder.undone, false_alarms=finder.false_alarms
        ),
        note=_write_note(size, groups),
    )


def _list_scopes_without_other_people(tx: Transaction, actor: Actor) -> tuple[str, ...] | None:
    """Return the scopes in use apart from other people's own, or None if that is all of them."""
    used = [scope for (scope,) in tx.rows("scopes_in_use")]
    kept = tuple(scope for scope in used if scope == actor.own_scope or not is_personal(scope))
    return None if len(kept) == len(used) else kept


def _build_group(
    tx: Transaction,
    kind: ReceiptKind,
    findings: Iterable[ReceiptFinding],
    current: Selection,
    limit: int,
) -> tuple[ReceiptGroup, int]:
    """Return the receipts of one kind, and how many were left out because they are not trusted."""
    by_entry: dict[int, list[ReceiptFinding]] = {}
    occasions: Counter[int] = Counter()
    last_at: dict[int, str] = {}
    for finding in findings:
        by_entry.setdefault(finding.entry_id, []).append(finding)
        occasions[finding.entry_id] += finding.occasions
        last_at[finding.entry_id] = max(finding.at, last_at.get(finding.entry_id, ""))
    # A correction holds once, however often it is recalled.
    counts = dict.fromkeys(by_entry, 1) if kind == "correction_held" else occasions

    trusted = {row[0] for row in tx.rows("selected_among", current, ids=list(by_entry))}
    for contradiction in conflicts.list_open_contradictions(tx):
        trusted -= {contradiction.claim_a, contradiction.claim_b}
    ranked = sorted(
        trusted,
        key=lambda entry_id: (occasions[entry_id], last_at[entry_id], entry_id),
        reverse=True,
    )
    shown, _ = visibility.find_visible(
        tx, lambda count: without_scores(ranked[:count]), current, limit
    )
    listed = [visible.entry for visible in shown]
    # Any entry that was examined and not listed is withheld by the safety scan.
    examined = ranked[: ranked.index(listed[-1].id)] if len(listed) == limit else ranked
    trusted -= set(examined) - {entry.id for entry in listed}

    receipts = tuple(
        Receipt(
            id=entry.ref,
            text=truncate(entry.text, _MAX_TEXT_CHARACTERS),
            scope=entry.scope,
            count=counts[entry.id],
            day=last_at[entry.id][:10],
            what=_describe_findings(kind, by_entry[entry.id], occasions[entry.id]),
            doubts=visible.doubts,
        )
        for entry, visible in zip(listed, shown, strict=True)
    )
    total = sum(counts[entry_id] for entry_id in trusted)
    group = ReceiptGroup(kind=kind, count=total, entries=len(trusted), receipts=receipts)
    return group, sum(counts.values()) - total


def _describe_findings(kind: ReceiptKind, findings: list[ReceiptFinding], occasions: int) -> str:
    if kind == "repeat_stopped":
        return f"proposed again {_format_times(occasions)}, with nothing new to review"
    if kind == "found_useful":
        return f"recalled, then marked useful {_format_times(occasions)}"
    if kind == "correction_held":
        days = "a later day" if occasions == 1 else f"{occasions:,} later days"
        return f"{findings[0].outcome}, and was recalled on {days}"
    outcomes = Counter(finding.outcome for finding in findings).most_common()
    phrases = [
        f"{outcome} ({_format_times(count)})" if count > 1 else outcome
        for outcome, count in outcomes[:_MAX_LISTED_OUTCOMES]
    ]
    if more := sum(count for _, count in outcomes[_MAX_LISTED_OUTCOMES:]):
        phrases.append(f"and {more:,} more")
    return "; ".join(phrases)


def _format_times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def _measure_log(finder: ReceiptFinder) -> LogSize:
    [(events, first_event)] = finder.query("events_since")
    [(recalls, entries, days, first_recall)] = finder.query("recalls_since")
    return LogSize(
        events=events,
        recalls=int(recalls),
        entries_recalled=entries,
        days_with_recalls=days,
        first_day=min((at[:10] for at in (first_event, first_recall) if at), default=None),
        thin=recalls < ENOUGH_RECALLS or days < ENOUGH_DAYS,
    )


def _write_note(size: LogSize, groups: list[ReceiptGroup]) -> str:
    """Return a sentence on how much the report can be relied on."""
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
