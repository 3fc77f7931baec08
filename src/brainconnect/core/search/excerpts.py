"""Cuts a long text to the part that answers a query.

It goes by the query's words alone, so it needs no model and takes little time.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator

from brainconnect.core.model.display import take_start
from brainconnect.core.search import terms

_MARK = "…"
_GAP = f" {_MARK} "
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？]\s*|\n\s*")
_LIST_ITEM = re.compile(r"([-*+•]|\d+[.)])\s")
# "Testing: " before a passage's first sentence.
_HEADING = re.compile(r"[^\n]{1,80}?:\s+")
# A longer sentence is taken in parts, so that one without an end cannot hide its last words.
_LONGEST_PIECE = 300
# No excerpt has room for more matches, and each one's introduction takes time to find.
_MOST_MATCHES = 20


def pick_excerpt(text: str, query: str, size: int, measure: Callable[[str], int] = len) -> str:
    """Return the text if it fits in `size`, or else its best parts with "…" for what is left out.

    The best part is the sentence with the rarest of the query's words. With none of them, it is the
    text's start. `measure` gives a string's size in the caller's own unit.
    """
    if measure(text) <= size:
        return text
    pieces = list(_split(text)) if query else []
    scores = _score(pieces, query)
    if not any(scores):
        return _take_start(text, size, measure)

    best = scores.index(max(scores))
    room = size - measure(_GAP)
    if measure(pieces[best] + _GAP) > room:
        return _take_around_match(pieces[best], query, size, measure, is_first=best == 0)
    chosen: set[int] = set()
    for index in _order_by_use(pieces, scores, best):
        # A list's item can say the opposite without the line that introduces it.
        wanted = {index, *_find_introduction(pieces, index)} - chosen
        cost = sum(measure(pieces[each] + _GAP) for each in wanted)
        if cost > room and index == best:
            wanted, cost = {best}, measure(pieces[best] + _GAP)
        if cost <= room:
            chosen |= wanted
            room -= cost
    return _join(pieces, chosen)


def _split(text: str) -> Iterator[str]:
    """Yield a text's heading, sentences and lines, each with the white space that follows it."""
    heading = _HEADING.match(text)
    start = heading.end() if heading else 0
    if heading:
        yield heading[0]
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text, start)), len(text)]:
        # The "1. " of a numbered list ends no sentence.
        if end < len(text) and _LIST_ITEM.fullmatch(text, start, end):
            continue
        while start < end:
            piece = take_start(text[start : min(end, start + _LONGEST_PIECE + 1)], _LONGEST_PIECE)
            yield piece
            start += len(piece)


def _score(pieces: list[str], query: str) -> list[float]:
    """Score each piece by the query's words that it has. A word counts less the more have it."""
    wanted = {term for word in terms.query_words(query) for term in word.terms}
    found = [wanted.intersection(terms.index_terms(piece)) for piece in pieces]
    counts = Counter(term for each in found for term in each)
    return [sum(counts[term] ** -0.5 for term in sorted(each)) for each in found]


def _order_by_use(pieces: list[str], scores: list[float], best: int) -> list[int]:
    """Return the best piece, and then those that give it context or also match well."""
    heading = [0] if _HEADING.fullmatch(pieces[0]) else []
    matches = [index for index, score in enumerate(scores) if score >= scores[best] / 2]
    matches.sort(key=lambda index: (-scores[index], abs(index - best)))
    order = [best, *heading, best + 1, *matches[:_MOST_MATCHES], best - 1, best + 2]
    return [index for index in order if 0 <= index < len(pieces)]


def _find_introduction(pieces: list[str], index: int) -> list[int]:
    """Return the piece that ends in a colon before the list that this piece is in, if any."""
    for earlier in range(index, 0, -1):
        before = pieces[earlier - 1]
        if _LIST_ITEM.match(pieces[earlier]):
            if before.rstrip().endswith(":"):
                return [earlier - 1]
        elif before.endswith("\n"):
            break
    return []


def _join(pieces: list[str], chosen: set[int]) -> str:
    """Join the chosen pieces in their order, with a mark wherever others are left out."""
    excerpt = "" if 0 in chosen else _MARK
    for index in sorted(chosen):
        excerpt += pieces[index]
        if index + 1 < len(pieces) and index + 1 not in chosen:
            excerpt = excerpt.rstrip() + _GAP
    return excerpt.rstrip()


def _take_around_match(
    piece: str, query: str, size: int, measure: Callable[[str], int], *, is_first: bool
) -> str:
    """Cut a sentence that does not fit, starting a little before its rarest matching word."""
    words = re.findall(r"\s*\S{1,30}", piece)
    scores = _score(words, query)
    start = max(0, scores.index(max(scores)) - 3)
    mark = "" if is_first and not start else _MARK
    return _take_start(mark + "".join(words[start:]).lstrip(), size, measure)


def _take_start(text: str, size: int, measure: Callable[[str], int]) -> str:
    """Return the most whole words from a text's start that fit with a mark after them."""
    fitting = bisect(range(len(text)), size, key=lambda end: measure(text[: end + 1] + _MARK))
    return take_start(text, fitting) + _MARK
