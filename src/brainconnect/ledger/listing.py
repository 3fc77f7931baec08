"""Reads entries in a given order instead of by a query, by the same rules as a recall."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from brainconnect.domain.selection import Selection
from brainconnect.ledger import visible
from brainconnect.search.ranked import Ranked
from brainconnect.store.transaction import Transaction


def first(
    tx: Transaction, ids: Callable[[int], Sequence[int]], selection: Selection, limit: int
) -> tuple[list[visible.Shown], list[str]]:
    """The first that may be shown, and warnings. A disputed entry is included, as untrusted."""

    def rank(wanted: int) -> list[Ranked]:
        return [Ranked(entry_id, {}) for entry_id in ids(wanted)]

    return visible.find(tx, rank, selection, limit, with_disputed=True)


def among(
    tx: Transaction, ids: Sequence[int], selection: Selection, limit: int
) -> tuple[list[visible.Shown], list[str]]:
    return first(tx, lambda wanted: ids[:wanted], selection, limit)


def newest(
    tx: Transaction, selection: Selection, limit: int
) -> tuple[list[visible.Shown], list[str]]:
    def ids(wanted: int) -> list[int]:
        return [row[0] for row in tx.rows("newest_ids", selection, limit=wanted)]

    shown, warnings = first(tx, ids, selection, limit + 1)
    return shown[:limit], warnings + cut_short(len(shown), limit)


def cut_short(found: int, limit: int) -> list[str]:
    return [f"There are more than {limit:,}; raise the limit to see them."] * (found > limit)


def left_waiting(tx: Transaction, selection: Selection, author: str) -> list[str]:
    """Someone who has just proposed an entry should learn why it is not listed."""
    own = replace(selection, statuses=("pending",), pending_author=author)
    if "pending" in selection.statuses or not tx.value("any_entry", own):
        return []
    return ["Some of your proposals wait for review; --include-pending shows them."]
