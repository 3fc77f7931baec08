"""Groups episodes that are alike and agree, in time that grows linearly with the ledger.

Each episode is compared only with the next 20 that share each of its four rarest words, so a
distant match in a large scope can be missed.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.search import terms
from brainconnect.core.store.transaction import Row, Transaction
from brainconnect.features.curation.agreement import is_same_story

if TYPE_CHECKING:
    from brainconnect.features.curation.similarity import VectorMatrix

# Two episodes are alike if they reach either of these.
_MIN_COSINE = 0.85
_MIN_WORD_OVERLAP = 0.6
_RARE_WORDS_PER_ENTRY = 4
_NEIGHBOURS_PER_WORD = 20
_MAX_DISAGREEMENTS = 5
# A newcomer must agree with every member. Past this many members, only the first is checked.
MAX_MEMBERS = 50
_NUMBER = re.compile(r"\d+")


def find_groups(tx: Transaction, rows: Iterable[Row], ledger: Ledger | None) -> Iterator[list[int]]:
    """Yield the ids of each group, oldest first. With a `ledger`, meaning counts as well as words.

    A row is an id, a text, and whatever else must be equal within a group, such as the scope.
    """
    buckets: dict[object, dict[int, str]] = defaultdict(dict)
    for entry_id, text, *attributes in rows:
        # Texts with different numbers never agree.
        numbers = sorted(set(_NUMBER.findall(text)))
        buckets[*attributes, *numbers][entry_id] = text
    for texts in buckets.values():
        if len(texts) > 1:
            yield from _Bucket(tx, texts, ledger).find_groups()


def find_most_central(tx: Transaction, texts: dict[int, str], ledger: Ledger | None) -> int:
    """Return the id of the text that is most like all the others; of equals, the oldest."""
    ids = sorted(texts)
    if ledger:
        vectors = _load_vectors(tx, ledger, ids)
        totals = {entry_id: sum(vectors.cosines(entry_id, ids)) for entry_id in ids}
    else:
        words = {entry_id: _collect_content_words(text) for entry_id, text in texts.items()}
        totals = {
            entry_id: sum(_measure_overlap(words[entry_id], words[other]) for other in ids)
            for entry_id in ids
        }
    return max(ids, key=lambda entry_id: round(totals[entry_id], 4))


class _Bucket:
    """Entries that could be grouped together, indexed by their rarest shared words."""

    def __init__(self, tx: Transaction, texts: dict[int, str], ledger: Ledger | None) -> None:
        self._texts = texts
        self._words = {entry_id: _collect_content_words(text) for entry_id, text in texts.items()}
        counts = Counter(word for words in self._words.values() for word in words)
        self._rare_words: dict[int, list[str]] = {}
        self._ids_by_word: dict[str, list[int]] = defaultdict(list)
        for entry_id, words in self._words.items():
            shared = sorted((counts[word], word) for word in words if counts[word] > 1)
            self._rare_words[entry_id] = [word for _, word in shared[:_RARE_WORDS_PER_ENTRY]]
            for word in self._rare_words[entry_id]:
                self._ids_by_word[word].append(entry_id)
        self._vectors = None
        if ledger and self._ids_by_word:
            self._vectors = _load_vectors(tx, ledger, list(texts))

    def find_groups(self) -> Iterator[list[int]]:
        """Let each entry that has no group yet, oldest first, try to lead one."""
        ungrouped = set(self._texts)
        for leader in self._texts:
            if leader not in ungrouped:
                continue
            members = self._grow_group(leader, ungrouped)
            if len(members) > 1:
                ungrouped.difference_update(members)
                # Those that were checked against every member come first.
                yield sorted(members[:MAX_MEMBERS]) + members[MAX_MEMBERS:]

    def _grow_group(self, leader: int, ungrouped: set[int]) -> list[int]:
        members = [leader]
        tried = {leader}
        # The list grows as it is walked: a member's neighbours are tried against the leader too.
        for member in members:
            untried = (self._find_neighbours(member) & ungrouped) - tried
            tried |= untried
            disagreements = 0
            for newcomer in self._keep_similar(leader, sorted(untried)):
                if self._agrees_with_group(newcomer, members):
                    members.append(newcomer)
                    continue
                disagreements += 1
                if disagreements == _MAX_DISAGREEMENTS:
                    break
        return members

    def _agrees_with_group(self, newcomer: int, members: list[int]) -> bool:
        checked = members if len(members) < MAX_MEMBERS else members[:1]
        return all(is_same_story(self._texts[member], self._texts[newcomer]) for member in checked)

    def _find_neighbours(self, entry_id: int) -> set[int]:
        """Return the next few entries that are indexed under each of this one's rare words."""
        neighbours: set[int] = set()
        for word in self._rare_words[entry_id]:
            ids = self._ids_by_word[word]
            start = bisect_right(ids, entry_id)
            neighbours.update(ids[start : start + _NEIGHBOURS_PER_WORD])
        return neighbours

    def _keep_similar(self, leader: int, others: Sequence[int]) -> list[int]:
        """Return those of the others that are like the leader, the closest in wording first."""
        overlaps = {
            other: _measure_overlap(self._words[leader], self._words[other]) for other in others
        }
        similar = {other for other in others if overlaps[other] >= _MIN_WORD_OVERLAP}
        if self._vectors and others:
            cosines = zip(others, self._vectors.cosines(leader, others), strict=True)
            similar.update(other for other, cosine in cosines if cosine >= _MIN_COSINE)
        return sorted(similar, key=lambda other: (-overlaps[other], other))


def _collect_content_words(text: str) -> frozenset[str]:
    return frozenset(word.whole for word in terms.split_words(text) if not word.stop)


def _measure_overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Return the Jaccard index: the share of all their words that both have."""
    common = len(first & second)
    return common / (len(first) + len(second) - common) if common else 0


def _load_vectors(tx: Transaction, ledger: Ledger, ids: Sequence[int]) -> "VectorMatrix":
    from brainconnect.features.curation.similarity import VectorMatrix  # Slow to load: numpy.

    return VectorMatrix(tx, ledger, ids)
