"""Finds where one text quotes another, so that an erasure can remove the quotations too."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

# The offsets of a piece's first character and of the one after its last.
Span = tuple[int, int]
# Stands in a stored source for each character that was erased.
BLACK = "█"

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
    """A text to look for as whole words, ignoring case, line breaks, emphasis and a full stop.

    Symbols count, so "disk > 10%" does not quote "disk < 10%".
    """

    def __init__(self, text: str) -> None:
        tokens = [token for token, _ in _tokenize(text)]
        while len(tokens) > 1 and tokens[-1] in _SENTENCE_ENDS:
            tokens.pop()
        self._token_count = len(tokens)
        self._needle = _join_tokens(tokens)
        self._longest_tokens = sorted(set(tokens), key=len, reverse=True)[:8]

    def is_in(self, text: str) -> bool:
        """Return whether the text has this quotation."""
        return bool(self.find_spans(text))

    def may_be_in(self, text: str) -> bool:
        """Return whether the text has the longest words, which quickly rules out nearly all."""
        return bool(self._token_count) and all(map(_fold(text).__contains__, self._longest_tokens))

    def find_spans(self, text: str) -> list[Span]:
        """Return where each occurrence in the text starts and ends, in order."""
        # Splitting into tokens is slow.
        if not self.may_be_in(text):
            return []
        tokens = list(_tokenize(text))
        haystack = _join_tokens([token for token, _ in tokens])
        spans = []
        offset = 0  # How far `haystack` has been searched.
        token_index = 0  # The token that starts there.
        while (match_offset := haystack.find(self._needle, offset)) >= 0:
            token_index += haystack.count(" ", offset, match_offset)
            _, (start, _) = tokens[token_index]
            token_index += self._token_count
            _, (_, end) = tokens[token_index - 1]
            spans.append((start, end))
            # The space that ends this match may start the next.
            offset = match_offset + len(self._needle) - 1
        return spans


def find_words(text: str) -> set[str]:
    """Return the words of a text in lower case, without symbols or markup."""
    return {token for token, _ in _tokenize(text) if token[0].isalnum()}


def _tokenize(text: str) -> Iterator[tuple[str, Span]]:
    """Yield each word and each symbol in lower case, with its place in the text."""
    for match in _token_pattern().finditer(text):
        if (token := match["token"]) and unicodedata.category(token[0]) != "Cf":
            yield _fold(token), match.span()


def _join_tokens(tokens: list[str]) -> str:
    """Put a space on both sides of every token, so that a substring search matches whole ones."""
    return f" {' '.join(tokens)} "


def _fold(text: str) -> str:
    return text.casefold().replace("’", "'")


@cache
def _token_pattern() -> re.Pattern[str]:
    # Python does not count a combining mark, such as a vowel of Hindi, as part of a word.
    chars = map(chr, range(0x300, 0x2000))
    marks = "".join(char for char in chars if unicodedata.category(char)[0] == "M")
    letters = rf"(?:[^\W_{_UNSPACED}]++|[{marks}]++)+"
    return re.compile(rf"{_MARKUP}|(?P<token>{letters}(?:_++{letters})*|\S)", re.MULTILINE)
