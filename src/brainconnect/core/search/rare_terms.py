"""Finds statements that share rare words or word pairs, which may be duplicates or conflicts.

Each word and pair is indexed as a "clue", under the entry's status and scope. Only a few entries
are read for each clue, so this is as fast in a large ledger as in a small one.
"""

import math
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise

from brainconnect.core.model.entry import KINDS, Entry, Status
from brainconnect.core.model.scope import is_app_user_scope
from brainconnect.core.search import terms
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Transaction

_MOST_WORDS = 40
_ENTRIES_PER_CLUE = 24
# The clues of applications' users are kept apart. A search of every scope reads only a few entries
# for each clue, and theirs would crowd out the team's.
_APP_USERS = "app user's "


def update_clues(tx: Transaction, index: SearchIndex, before: Entry | None, after: Entry) -> None:
    """Index an entry's clues under its new status and scope. `before` is None for a new entry."""
    if before is not None:
        if before.status == after.status and before.scope == after.scope:
            return
        if _has_clues(before):
            index.drop_clues(tx, after.id, before.scope, _list_stored_clues(before))
    if _has_clues(after):
        index.put_clues(tx, after.id, after.scope, _list_stored_clues(after))


def find_similar(
    tx: Transaction,
    index: SearchIndex,
    entry: Entry,
    status: Status,
    scopes: Collection[str] | None,
    limit: int,
) -> list[int]:
    """Return the entries of this status that share most clues with one. Rare ones count most."""
    scores: dict[int, float] = {}
    clues = _list_clues(entry.text, status)
    if any(map(is_app_user_scope, scopes or ())):
        clues += _list_clues(entry.text, _APP_USERS + status)
    for ids in index.find_by_clues(tx, clues, scopes, _ENTRIES_PER_CLUE):
        weight = math.log((_ENTRIES_PER_CLUE + 4) / len(ids))
        for entry_id in ids:
            scores[entry_id] = scores.get(entry_id, 0) + weight
    scores.pop(entry.id, None)
    return sorted(scores, key=scores.__getitem__, reverse=True)[:limit]


def _has_clues(entry: Entry) -> bool:
    return KINDS[entry.kind].statement and entry.status in ("pending", "promoted")


def _list_stored_clues(entry: Entry) -> list[str]:
    prefix = _APP_USERS if is_app_user_scope(entry.scope) else ""
    return _list_clues(entry.text, prefix + entry.status)


def _list_clues(text: str, group: str) -> list[str]:
    return [f"{group} {clue}" for clue in _words_and_pairs(text[: 40 * _MOST_WORDS])]


@lru_cache(maxsize=64)
def _words_and_pairs(text: str) -> tuple[str, ...]:
    words = [word.whole for word in terms.split_words(text) if not word.stop][:_MOST_WORDS]
    return tuple(dict.fromkeys([*words, *(" ".join(sorted(pair)) for pair in pairwise(words))]))
