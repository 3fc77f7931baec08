"""Cuts notes into what the model can judge: the closest parts of long ones, and clauses."""

import heapq
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable
from math import sqrt

from brainconnect.core.model.note_parts import suggest_parts
from brainconnect.core.model.prose import SENTENCE_END
from brainconnect.core.search.terms import STOP_WORDS

_LIST_ITEM = re.compile(r"^ ?(?:[-*•+]|\d{1,2}[.)]) +\S", re.MULTILINE)
_WORD = re.compile(r"[^\W_]{3,}")
# Words are compared by their first letters, which does for stemming here.
_STEM_LETTERS = 5
_PART_CHARACTERS = 400
_MOST_PAIRS = 3
# Each further pair is a further chance of a false alarm, so it must have this much in common.
_CLOSE = 0.5
# A word in more parts than this tells none of them apart, and would make pairing quadratic.
_MOST_PARTS_WITH_WORD = 20
_CLAUSE_END = re.compile(
    rf"{SENTENCE_END.pattern}|; | [—–] |, (?=(?:and|but|so|which|because|while|since) )"
)
_FEWEST_CLAUSE_WORDS = 4
_MOST_CLAUSES = 6


def pair_closest(old: str, new: str, fits: Callable[[str], bool]) -> list[tuple[str, str]]:
    """Return the few pairs of parts that share the most words. A short note is one part.

    A part that both notes have is left out, since it has not changed.
    """
    old_parts, new_parts = _split(old, fits), _split(new, fits)
    unchanged = {*old_parts} & {*new_parts}
    olds = [part for part in old_parts if part not in unchanged]
    news = [part for part in new_parts if part not in unchanged]
    if len(olds) == len(news) == 1:
        return [(olds[0], news[0])]
    closest = heapq.nlargest(_MOST_PAIRS, _measure_overlaps(olds, news))
    return [
        (old_part, new_part)
        for rank, (overlap, old_part, new_part) in enumerate(closest)
        if rank == 0 or overlap >= _CLOSE
    ]


def split_clauses(text: str) -> list[str]:
    """Return a text's clauses, at least one. A short one stays with its neighbour."""
    starts = [0]
    for end in _CLAUSE_END.finditer(text):
        before, after = text[starts[-1] : end.start()], text[end.end() :]
        is_in_code = before.count("`") % 2 or before.count("(") > before.count(")")
        if not is_in_code and min(len(before.split()), len(after.split())) >= _FEWEST_CLAUSE_WORDS:
            starts.append(end.end())
    del starts[_MOST_CLAUSES:]
    spans = zip(starts, [*starts[1:], len(text)], strict=True)
    return [text[start:end].strip(" ,;—–") for start, end in spans]


def _split(text: str, fits: Callable[[str], bool]) -> list[str]:
    is_whole = len(_LIST_ITEM.findall(text)) < 2 and fits(text)
    parts = [" ".join(part.split()) for part in ([text] if is_whole else suggest_parts(text))]
    return [
        piece
        for part in filter(None, parts)
        for piece in ([part] if fits(part) else textwrap.wrap(part, _PART_CHARACTERS))
    ]


def _measure_overlaps(olds: list[str], news: list[str]) -> list[tuple[float, str, str]]:
    """Return the cosine of the sets of words, for each pair of parts that share a word."""
    new_words = {part: _list_words(part) for part in news}
    parts_with = defaultdict(list)
    for part, words in new_words.items():
        for word in words:
            parts_with[word].append(part)
    overlaps = []
    for old in olds:
        words = _list_words(old)
        holders = (parts_with[word] for word in words)
        shared = Counter(
            new for parts in holders if len(parts) <= _MOST_PARTS_WITH_WORD for new in parts
        )
        overlaps += [
            (count / sqrt(len(words) * len(new_words[new])), old, new)
            for new, count in shared.items()
        ]
    return overlaps


def _list_words(text: str) -> set[str]:
    words = _WORD.findall(text.lower())
    return {word[:_STEM_LETTERS] for word in words if word not in STOP_WORDS}
