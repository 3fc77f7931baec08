"""Figures for a reviewer: the queue, trust over time, what is recalled, and who proposes well."""

from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

from brainconnect.core.ledger import access, inbox, visibility
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.overview.records import Day, Overview, Proposer, Use, Waiting

_AGE_BANDS_DAYS = (1, 7, 30)
_LISTED_ENTRIES = 8
_LISTED_PROPOSERS = 50
# An event's detail is compact JSON in which `before` precedes `after`.
_ENTERING = '%"after":%"status":"promoted"%'
_LEAVING = '%"status":"promoted"%"after":%'


def overview(tx: Transaction, actor: Actor, days: int) -> Overview:
    promoted = Selection(statuses=("promoted",), scopes=actor.visible_scopes, with_quarantined=True)
    total = sum(count for _, count in tx.rows("count_by_scope", promoted))
    recalled = tx.rows("most_recalled", promoted)
    unused = [(row[0], 0) for row in tx.rows("never_recalled", promoted, limit=_LISTED_ENTRIES)]
    since = [row[0] for row in tx.rows("waiting_since", inbox.select_pending(actor))]
    return Overview(
        pending=len(since),
        oldest_pending_at=since[0] if since else None,
        waiting=_by_age(since),
        trusted=_trusted(tx, actor, total, days),
        most_recalled=_uses(tx, promoted, dict(recalled[:_LISTED_ENTRIES])),
        never_recalled=_uses(tx, promoted, dict(unused)),
        never_recalled_count=total - len(recalled),
        proposers=_proposers(tx, actor),
    )


def _by_age(since: list[str]) -> tuple[Waiting, ...]:
    older = [len(since), *(bisect_right(since, times.days_ago(n)) for n in _AGE_BANDS_DAYS), 0]
    return tuple(
        Waiting(days=days, proposals=from_here - beyond)
        for days, (from_here, beyond) in zip((*_AGE_BANDS_DAYS, None), pairwise(older), strict=True)
    )


def _trusted(tx: Transaction, actor: Actor, promoted_now: int, days: int) -> tuple[Day, ...]:
    """Walks back from today's count. An entry counts in the scope that it has now."""
    within = access.scope_parameters(actor.visible_scopes)
    calendar = [times.days_ago(back)[:10] for back in range(days)]
    rows = tx.rows(
        "promoted_each_day", since=calendar[-1], entering=_ENTERING, leaving=_LEAVING, **within
    )
    gained = Counter[str](dict(rows))
    disputed_now, newly_disputed = _disputed(tx, within)
    gained.subtract(newly_disputed)
    trusted, series = promoted_now - disputed_now, []
    for day in calendar:
        series.append(Day(day=day, trusted=trusted))
        trusted -= gained[day]
    return tuple(reversed(series))


def _disputed(tx: Transaction, within: dict[str, object]) -> tuple[int, Counter[str]]:
    """How many entries are in an open contradiction, and by how many that grew on each day."""
    open_sides: set[tuple[int, int]] = set()
    count, growth = 0, Counter[str]()
    for day, changes in groupby(tx.rows("disputes_of_each_side", **within), lambda row: row[0]):
        for _, contradiction_id, action, entry_id in changes:
            change = open_sides.add if action == "contradiction_open" else open_sides.discard
            change((entry_id, contradiction_id))
        before, count = count, len({entry_id for entry_id, _ in open_sides})
        growth[day] += count - before
    return count, growth


def _uses(tx: Transaction, promoted: Selection, recalls: dict[int, int]) -> tuple[Use, ...]:
    readable = replace(promoted, with_quarantined=False)
    return tuple(
        Use(id=entry.ref, text=entry.text, scope=entry.scope, recalls=recalls[entry.id])
        for entry, *_ in visibility.read_visible(tx, recalls, readable, with_disputed=True)
    )


def _proposers(tx: Transaction, actor: Actor) -> tuple[Proposer, ...]:
    rows = tx.rows(
        "outcomes_by_proposer",
        kinds=" ".join(STATEMENT_KINDS),
        **access.scope_parameters(actor.visible_scopes),
    )
    rows.sort(key=lambda row: (-(row[2] + row[3] + row[5]), row[:2]))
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
