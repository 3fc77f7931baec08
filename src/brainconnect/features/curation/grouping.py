"""Gathers episodes that are alike and agree, in time that grows in step with the ledger."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from brainconnect.core.search import terms
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Row, Transaction
from brainconnect.features.curation.agreement import is_same_story

_COSINE = 0.85
_SHARE_OF_WORDS = 0.6
_RARE_WORDS = 4
_NEIGHBOURS_PER_WORD = 20
_MOST_DISAGREEMENTS = 5
# Each newcomer is checked against every member, so those past this many meet only the first.
MOST_MEMBERS = 50
_NUMBER = re.compile(r"\d+")


def find_groups(
    tx: Transaction, rows: Iterable[Row], index: SearchIndex | None
) -> Iterator[list[int]]:
    """Yield the ids of each group, oldest first. With an `index`, meaning counts as well as words.

    A row is an id, a text, and whatever else must be equal within a group, such as the scope.
    """
    shelves: dict[object, dict[int, str]] = defaultdict(dict)
    for entry_id, text, *alike_in in rows:
        shelves[*alike_in, *sorted(set(_NUMBER.findall(text)))][entry_id] = text
    for texts in shelves.values():
        if len(texts) > 1:
            yield from _Shelf(tx, texts, index).groups()


def find_most_central(tx: Transaction, texts: dict[int, str], index: SearchIndex | None) -> int:
    """The one that is most like all the others; of equals, the oldest."""
    ids = sorted(texts)
    if index:
        from brainconnect.features.curation.similarity import VectorMatrix

        meanings = VectorMatrix(tx, index, ids)
        return max(ids, key=lambda one: round(sum(meanings.cosines(one, ids)), 4))
    words = {one: _words(text) for one, text in texts.items()}
    return max(ids, key=lambda one: round(sum(_share(words[one], words[n]) for n in ids), 4))


class _Shelf:
    """Entries that could be grouped, each filed under its rarest words."""

    def __init__(self, tx: Transaction, texts: dict[int, str], index: SearchIndex | None) -> None:
        self._texts = texts
        self._words = {entry_id: _words(text) for entry_id, text in texts.items()}
        counts = Counter(word for words in self._words.values() for word in words)
        self._rare: dict[int, list[str]] = {}
        self._filed: dict[str, list[int]] = defaultdict(list)
        for entry_id, words in self._words.items():
            shared = sorted((counts[word], word) for word in words if counts[word] > 1)
            self._rare[entry_id] = [word for _, word in shared[:_RARE_WORDS]]
            for word in self._rare[entry_id]:
                self._filed[word].append(entry_id)
        self._meanings = None
        if index and self._filed:
            from brainconnect.features.curation.similarity import VectorMatrix

            self._meanings = VectorMatrix(tx, index, list(texts))

    def groups(self) -> Iterator[list[int]]:
        free = set(self._texts)
        for leader in self._texts:
            if leader in free and len(members := self._gather(leader, free)) > 1:
                free.difference_update(members)
                yield sorted(members[:MOST_MEMBERS]) + members[MOST_MEMBERS:]

    def _gather(self, leader: int, free: set[int]) -> list[int]:
        members, tried = [leader], {leader}
        # The list grows as it is walked: a member's neighbours are tried against the leader too.
        for member in members:
            untried = (self._neighbours(member) & free) - tried
            tried |= untried
            disagreements = 0
            for other in self._alike(leader, sorted(untried)):
                judges = members if len(members) < MOST_MEMBERS else members[:1]
                if all(is_same_story(self._texts[one], self._texts[other]) for one in judges):
                    members.append(other)
                elif (disagreements := disagreements + 1) == _MOST_DISAGREEMENTS:
                    break
        return members

    def _neighbours(self, entry_id: int) -> set[int]:
        found: set[int] = set()
        for word in self._rare[entry_id]:
            filed = self._filed[word]
            start = bisect_right(filed, entry_id)
            found.update(filed[start : start + _NEIGHBOURS_PER_WORD])
        return found

    def _alike(self, leader: int, others: Sequence[int]) -> list[int]:
        """Those of the others that are like the leader, the closest in wording first."""
        shares = {one: _share(self._words[leader], self._words[one]) for one in others}
        alike = {one for one in others if shares[one] >= _SHARE_OF_WORDS}
        if self._meanings and others:
            cosines = zip(others, self._meanings.cosines(leader, others), strict=True)
            alike.update(one for one, cosine in cosines if cosine >= _COSINE)
        return sorted(alike, key=lambda one: (-shares[one], one))


def _words(text: str) -> frozenset[str]:
    return frozenset(word.whole for word in terms.split_words(text) if not word.stop)


def _share(one: frozenset[str], other: frozenset[str]) -> float:
    common = len(one & other)
    return common and common / (len(one) + len(other) - common)
