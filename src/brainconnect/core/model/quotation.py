"""Finds where one text quotes another."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

Span = tuple[int, int]

# Scripts without spaces between words: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_MARKUP = "|".join(
    [
        # Quote and comment marks at the start of a line.
        r"^[ \t]*+(?:[>#/]++[ \t]++)+",
        # A quote mark in lines that were joined.
        r"(?<= )>(?= [*_`]{0,3}[^\W\d])",
        # Emphasis, code marks and escapes.
        r"(?<=\S)[*_]++|[*_]++(?=\S)|[`\\]",
    ]
)
_SENTENCE_ENDS = (".", "!", "。")


class Quotation:
    """A text as whole words, in any case, wrapping and emphasis, with or without its full stop.

    Signs count, so "disk > 10%" does not quote "disk < 10%".
    """

    def __init__(self, text: str) -> None:
        tokens = [token for token, _ in _tokens(text)]
        while len(tokens) > 1 and tokens[-1] in _SENTENCE_ENDS:
            tokens.pop()
        self._count = len(tokens)
        self._wanted = f" {' '.join(tokens)} "
        self._longest = sorted(set(tokens), key=len, reverse=True)[:8]

    def is_in(self, text: str) -> bool:
        return bool(self.find_spans(text))

    def find_spans(self, text: str) -> list[Span]:
        """Where each quotation starts and ends, in order."""
        folded = _folded(text)
        # Splitting into tokens is slow, and this rules out nearly every text.
        if not (self._count and all(token in folded for token in self._longest)):
            return []
        tokens = list(_tokens(text))
        spelled = f" {' '.join(token for token, _ in tokens)} "
        spans, position, first = [], 0, 0
        while (found := spelled.find(self._wanted, position)) >= 0:
            first += spelled.count(" ", position, found)
            spans.append((tokens[first][1][0], tokens[first + self._count - 1][1][1]))
            position, first = found + len(self._wanted) - 1, first + self._count
        return spans


def find_words(text: str) -> set[str]:
    """The words of a text in lower case, without signs or markup."""
    return {token for token, _ in _tokens(text) if token[0].isalnum()}


def _tokens(text: str) -> Iterator[tuple[str, Span]]:
    """Each word and each sign, with its place in the text."""
    for match in _token_pattern().finditer(text):
        if (token := match["token"]) and unicodedata.category(token[0]) != "Cf":
            yield _folded(token), match.span()


def _folded(text: str) -> str:
    return text.casefold().replace("’", "'")


@cache
def _token_pattern() -> re.Pattern[str]:
    # Python does not count a combining mark, such as a vowel of Hindi, as part of a word.
    marks = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
    letters = rf"(?:[^\W_{_UNSPACED}]++|[{marks}]++)+"
    return re.compile(rf"{_MARKUP}|(?P<token>{letters}(?:_++{letters})*|\S)", re.MULTILINE)
