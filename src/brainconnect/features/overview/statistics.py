"""Statistics for a reviewer: the queue, trust over time, recalls, and each agent's record."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from brainconnect.core.ledger import access, inbox, visibility
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.documents.waiting import list_waiting_versions
from brainconnect.features.overview.records import Day, Overview, Proposer, Use, Waiting

_AGE_BANDS_DAYS = (1, 7, 30)
_LISTED_ENTRIES = 8
_LISTED_PROPOSERS = 50
# LIKE patterns for the events by which an entry becomes promoted, and stops being so. An event's
# detail is compact JSON in which `before` precedes `after`.
_ENTERING = '%"after":%"status":"promoted"%'
_LEAVING = '%"status":"promoted"%"after":%'


def build_overview(tx: Transaction, actor: Actor, days: int) -> Overview:
    """Return the statistics of the scopes that the actor sees, with so many days of history."""
    promoted = Selection(statuses=("promoted",), scopes=actor.visible_scopes, with_quarantined=True)
    total = sum(count for _, count in tx.rows("count_by_scope", promoted))
    recall_counts = tx.rows("most_recalled", promoted)
    unused = {
        entry_id: 0 for (entry_id,) in tx.rows("never_recalled", promoted, limit=_LISTED_ENTRIES)
    }
    proposal_times = _list_waiting_times(tx, actor)
    return Overview(
        pending=len(proposal_times),
        oldest_pending_at=proposal_times[0] if proposal_times else None,
        waiting=_count_by_age(proposal_times),
        trusted=_count_trusted_by_day(tx, actor, total, days),
        most_recalled=_describe_uses(tx, promoted, dict(recall_counts[:_LISTED_ENTRIES])),
        never_recalled=_describe_uses(tx, promoted, unused),
        never_recalled_count=total - len(recall_counts),
        proposers=_rate_proposers(tx, actor),
    )


def _list_waiting_times(tx: Transaction, actor: Actor) -> list[str]:
    """Return when each thing that waits was proposed, oldest first. A document counts once.

    A change that only removes text proposes nothing and so has no time. It counts as new.
    """
    proposed_at: dict[int, str] = dict(tx.rows("waiting_since", inbox.select_pending(actor)))
    document_times = []
    for version in list_waiting_versions(tx, actor):
        recorded = (entry.recorded_at for entry in version.passages)
        document_times.append(min(recorded, default=times.days_ago(0)))
        for entry in version.passages:
            proposed_at.pop(entry.id, None)
    return sorted([*proposed_at.values(), *document_times])


def _count_by_age(sorted_times: list[str]) -> tuple[Waiting, ...]:
    bands = []
    remaining = len(sorted_times)
    for days in _AGE_BANDS_DAYS:
        older = bisect_right(sorted_times, times.days_ago(days))
        bands.append(Waiting(days=days, proposals=remaining - older))
        remaining = older
    return (*bands, Waiting(days=None, proposals=remaining))


def _count_trusted_by_day(
    tx: Transaction, actor: Actor, promoted_now: int, days: int
) -> tuple[Day, ...]:
    """Start from today's count, and undo each day's changes in turn.

    An entry counts in the scope that it has now, even on days when it had another.
    """
    scopes = access.scope_parameters(actor.visible_scopes)
    newest_first = [times.days_ago(age)[:10] for age in range(days)]
    rows = tx.rows(
        "promoted_each_day", since=newest_first[-1], entering=_ENTERING, leaving=_LEAVING, **scopes
    )
    promoted_on: dict[str, int] = dict(rows)
    disputed_now, disputed_on = _count_disputed(tx, scopes)
    trusted = promoted_now - disputed_now
    series = []
    for day in newest_first:
        series.append(Day(day=day, trusted=trusted))
        trusted -= promoted_on.get(day, 0) - disputed_on[day]
    return tuple(reversed(series))


def _count_disputed(tx: Transaction, scopes: dict[str, object]) -> tuple[int, Counter[str]]:
    """Return how many entries are in an open contradiction, and how that changed on each day."""
    open_disputes: set[tuple[int, int]] = set()
    disputed = 0
    change_on: Counter[str] = Counter()
    for day, events in groupby(tx.rows("disputes_of_each_side", **scopes), key=lambda row: row[0]):
        for _, contradiction_id, action, entry_id in events:
            if action == "contradiction_open":
                open_disputes.add((entry_id, contradiction_id))
            else:
                open_disputes.discard((entry_id, contradiction_id))
        at_end_of_day = len({entry_id for entry_id, _ in open_disputes})
        change_on[day] += at_end_of_day - disputed
        disputed = at_end_of_day
    return disputed, change_on


def _describe_uses(
    tx: Transaction, promoted: Selection, recalls: dict[int, int]
) -> tuple[Use, ...]:
    """Return the entries with their counts of recalls, leaving out quarantined ones."""
    readable = replace(promoted, with_quarantined=False)
    return tuple(
        Use(id=entry.ref, text=entry.text, scope=entry.scope, recalls=recalls[entry.id])
        for entry, *_ in visibility.read_visible(tx, recalls, readable, with_disputed=True)
    )


def _rate_proposers(tx: Transaction, actor: Actor) -> tuple[Proposer, ...]:
    """Return what became of each agent's proposals, the busiest agent first.

    Its acceptance is the share of its decided proposals that were promoted as it worded them. So a
    proposal that a reviewer reworded, or folded into a duplicate, counts against it.
    """

    def busiest_first(row: Sequence[Any]) -> tuple[int, str, str]:
        author, name, promoted, rejected, _, pending = row
        return -(promoted + rejected + pending), author, name

    scopes = access.scope_parameters(actor.visible_scopes)
    rows = tx.rows("outcomes_by_proposer", kinds=" ".join(STATEMENT_KINDS), **scopes)
    rows.sort(key=busiest_first)
    return tuple(
        Proposer(
            author=author,
            proposed_by=mask_secrets(name),
            promoted=promoted,
            reworded=reworded,
            rejected=rejected - reworded,
            pending=pending,
            acceptance=round(promoted / (promoted + rejected), 3) if promoted + rejected else None,
        )
        for author, name, promoted, rejected, reworded, pending in rows[:_LISTED_PROPOSERS]
    )
