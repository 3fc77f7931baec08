"""Reads entries whose ids are known, through the one read path."""

from collections.abc import Iterable

from brainconnect.core.ledger.visible import Shown, sift
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.ranking import without_scores
from brainconnect.core.store.transaction import Transaction


def shown(
    tx: Transaction, ids: Iterable[int], selection: Selection, *, with_disputed: bool = False
) -> list[Shown]:
    """All of them that a reader may have, each once and in the order given."""
    offered = without_scores(ids)
    return sift(tx, offered, selection, len(offered), with_disputed=with_disputed).shown
