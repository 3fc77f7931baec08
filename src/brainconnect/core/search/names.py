"""Finds the names in a text, such as those of people, products, services and code.

It goes by capitals and punctuation, not by a model, so it misses names in lower case and scripts
that have no capitals.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from brainconnect.core.search.terms import STOP_WORDS

_SCANNED_CHARACTERS = 2_000
_LONGEST_NAME = 48
_NO_LETTER = re.compile(r"[\W_]+")
_WORD = r"[^\W_]\w*(?:[-./]\w+)*(?:\+\+|#)?"
# A stretch of words in lower case, which is most of a text, or a URL: both are skipped. Or else
# `code`, a [[wiki link]] or a word.
_PIECE = re.compile(
    r"(?P<skipped>(?:[a-z]++[,.:;]?(?: |\Z))+|\w++://\S+)"
    rf"|`(?P<code>[^`\n]+)`|\[\[(?P<page>[^\]|#\n]+)[^\]\n]*\]\]|{_WORD}"
)
# A word that looks like code: snake_case, camelCase, k8s, a path, C++ or an acronym.
_IDENTIFIER = re.compile(r"[^\W\d_].*(?:_|[a-z][A-Z]|\d|\w\w[./]\w|\+\+|#)|[a-z][A-Z]|[A-Z]{2}")
# A character that continues a word. Scripts without spaces have no word boundaries to look for.
_IN_A_WORD = re.compile("[A-Za-zÀ-ӿ0-9_]")
_SENTENCE_END = re.compile(r"(?:^|[.!?:>|*•)\]\n-])[\s\"'“(]*$")
# These start sentences and headings, or are always capitalised, but name nothing in particular.
_NOT_NAMES = STOP_WORDS | frozenset(
    """and/or after all also always avoid because before both consequences context currently
    decision don each either
    every here however keep make many more most must never new note now ok old once one only
    other please prefer run see set since status sometimes such though today two unless until
    use using while without yes january february march april may june july august september
    october november december monday tuesday wednesday thursday friday saturday sunday mondays
    tuesdays wednesdays thursdays fridays saturdays sundays utc""".split()
)


class FoundName(NamedTuple):
    """A name as the text spells it."""

    text: str
    # False if its capital may only be due to the start of a sentence.
    is_sure: bool


def find_names(text: str) -> list[FoundName]:
    """Return the distinct names near the start of a text."""
    names: dict[str, FoundName] = {}
    for name in _scan_names(text[:_SCANNED_CHARACTERS]):
        key = name.text.casefold()
        if 1 < len(name.text) <= _LONGEST_NAME and (name.is_sure or key not in names):
            names[key] = name
    return list(names.values())


def mentions_name(text: str, name: str) -> bool:
    """Return whether a text has a name as whole words, in any case unless it is an acronym."""
    # An acronym is often an ordinary word in capitals: IT, US, REST.
    flags = 0 if name.isupper() else re.IGNORECASE
    # Most names occur exactly as they are given, and compiling a pattern for each is slow.
    before, exact, after = text.partition(name or " ")
    if name and exact and not _IN_A_WORD.search(before[-1:] + after[:1]):
        return True
    word_char = _IN_A_WORD.pattern
    return bool(re.search(rf"(?<!{word_char}){re.escape(name)}(?!{word_char})", text, flags))


def fold_name(name: str) -> str:
    """Return a key under which `RateLimit`, `rate_limit` and `rate limit` are one name."""
    return _NO_LETTER.sub("", name).casefold()


def _scan_names(text: str) -> Iterator[FoundName]:
    """Yield each marked name, each identifier, and each run of capitalised words."""
    run: list[re.Match[str]] = []
    for piece in _PIECE.finditer(text):
        if piece.lastgroup == "skipped":
            continue
        is_capitalised, identifier = (False, None) if piece.lastgroup else _read_word(piece[0])
        if run and not (is_capitalised and text[run[-1].end() : piece.start()] == " "):
            yield from _names_in_run(text, run)
            run = []
        if is_capitalised:
            run.append(piece)
        elif identifier:
            yield identifier
        elif piece.lastgroup:
            yield FoundName(piece[piece.lastgroup].strip(), is_sure=True)
    if run:
        yield from _names_in_run(text, run)


@lru_cache(maxsize=50_000)
def _read_word(word: str) -> tuple[bool, FoundName | None]:
    """Return whether a word's capital may make it a name, and the word if it looks like code."""
    if word.casefold() in _NOT_NAMES:
        return False, None
    return word[0].isupper(), FoundName(word, is_sure=True) if _IDENTIFIER.match(word) else None


def _names_in_run(text: str, run: list[re.Match[str]]) -> Iterator[FoundName]:
    """Yield the name that a run of capitalised words makes, and perhaps a shorter one too."""
    start, end = run[0].start(), run[-1].end()
    starts_sentence = _SENTENCE_END.search(text[max(0, start - 8) : start])
    is_sure = not starts_sentence or bool(_IDENTIFIER.match(run[0][0]))
    yield FoundName(text[start:end], is_sure)
    # "Restart Redis" is about Redis, though "Mina Okafor" is one name.
    if len(run) > 1 and not is_sure:
        yield FoundName(text[run[1].start() : end], is_sure=False)
