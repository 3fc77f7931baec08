"""Ranks entries with no query, as `brief` does, without reading whole scopes.

The index `entries_to_brief` orders each section of a scope by tier, confidence and age. In most
sections that is the order of importance too, so only the first of each need to be weighed.
"""

from collections.abc import Callable

from brainconnect.core.model.entry import KINDS
from brainconnect.core.model.scope import ALL_SHARED
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.store.transaction import NO_LIMIT, Transaction

_SECTIONS = (*KINDS, "constraint", "failure")
# In these, an entry's other tags change its weight, so all of them are weighed.
_MIXED_SECTIONS = ("preference", "failure")


def make_weight_ranker(tx: Transaction, selection: Selection) -> Callable[[int], list[Ranked]]:
    """Return a ranker for a recall with no query, which puts the most important entries first."""

    def rank(limit: int) -> list[Ranked]:
        ids = _list_contenders(tx, selection, limit)
        rows = tx.rows("most_important_among", selection, ids=ids, limit=limit)
        return [Ranked(entry_id, {"weight": weight / 100}) for entry_id, weight in rows]

    return rank


def _list_contenders(tx: Transaction, selection: Selection, limit: int) -> list[int]:
    """Return ids among which the `limit` most important entries are sure to be."""
    scopes = selection.scopes
    if scopes is None or ALL_SHARED in scopes or tuple(selection.statuses) != ("promoted",):
        # The index has only promoted entries, and is entered by a scope's name.
        return [entry_id for (entry_id,) in tx.rows("selected_ids", selection)]
    rows = tx.rows("found_useful")
    for scope in scopes:
        for section in _SECTIONS:
            most = NO_LIMIT if section in _MIXED_SECTIONS else limit
            rows += tx.rows("first_in_section", selection, scope=scope, section=section, limit=most)
    return [entry_id for (entry_id,) in rows]
