"""Narrows down which new passages of a file could be rewordings of one that left it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

_CANDIDATES = 30
# Bounds the work for one passage. Its rarest words are looked up first.
_LOOKUPS = 2_000


class WordIndex:
    """Finds passages by their words, since comparing every pair takes minutes on a long file."""

    def __init__(self, passages: Mapping[int, Sequence[str]]) -> None:
        """`passages` has each one's words by its number. The caller may delete from it later."""
        self._passages = passages
        self._numbers_with: dict[str, list[int]] = defaultdict(list)
        for number, words in passages.items():
            for word in set(words):
                self._numbers_with[word].append(number)

    def find_similar(self, words: Sequence[str]) -> list[int]:
        """List the remaining passages that share the most rare words with these, in file order."""
        if len(self._passages) <= _CANDIDATES:
            return list(self._passages)
        holders = sorted((self._numbers_with[word] for word in dict.fromkeys(words)), key=len)
        hits = ((number, 1 / len(numbers)) for numbers in holders for number in numbers)
        scores: Counter[int] = Counter()
        for number, weight in islice(hits, _LOOKUPS):
            if number in self._passages:
                scores[number] += round(weight * _LOOKUPS)
        return sorted(number for number, _ in scores.most_common(_CANDIDATES))
