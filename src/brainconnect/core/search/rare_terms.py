"""Finds statements that share rare words or word pairs, as fast in a large ledger as a small."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from brainconnect.core.model.entry import KINDS, Entry, Status
from brainconnect.core.search import terms
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Transaction

_MOST_WORDS = 40
_ENTRIES_PER_CLUE = 24


def update_clues(tx: Transaction, index: SearchIndex, before: Entry | None, after: Entry) -> None:
    """Keep an entry's clues in step with its status and scope."""
    was = before is not None and _is_filed(before) and (before.status, before.scope)
    now = _is_filed(after) and (after.status, after.scope)
    if was != now:
        if was:
            index.drop_clues(tx, after.id, was[1], _clues(after.text, was[0]))
        if now:
            index.put_clues(tx, after.id, after.scope, _clues(after.text, after.status))


def find_similar(
    tx: Transaction,
    index: SearchIndex,
    entry: Entry,
    status: Status,
    scopes: Iterable[str] | None,
    limit: int,
) -> list[int]:
    evidence: dict[int, float] = {}
    for ids in index.find_by_clues(tx, _clues(entry.text, status), scopes, _ENTRIES_PER_CLUE):
        weight = math.log((_ENTRIES_PER_CLUE + 4) / len(ids))
        for entry_id in ids:
            evidence[entry_id] = evidence.get(entry_id, 0) + weight
    evidence.pop(entry.id, None)
    return sorted(evidence, key=evidence.__getitem__, reverse=True)[:limit]


def _is_filed(entry: Entry) -> bool:
    return KINDS[entry.kind].statement and entry.status in ("pending", "promoted")


def _clues(text: str, status: Status) -> list[str]:
    return [f"{status} {clue}" for clue in _words_and_pairs(text[: 40 * _MOST_WORDS])]


@lru_cache(maxsize=64)
def _words_and_pairs(text: str) -> tuple[str, ...]:
    words = [word.whole for word in terms.split_words(text) if not word.stop][:_MOST_WORDS]
    return tuple(dict.fromkeys([*words, *(" ".join(sorted(pair)) for pair in pairwise(words))]))
