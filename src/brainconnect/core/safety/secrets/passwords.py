"""Recognises passwords that people choose: one word, several words, or a mix of everything."""

import re
from collections.abc import Iterator

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets.grades import Grade, grade
from brainconnect.core.safety.secrets.vocabulary import FILLER_WORDS, PROSE_WORDS

_DESCRIPTIVE_WORD = (
    r"(?:ed|ly|ing|al|ive|[ai]ble|[ae]nt|ous|ful|less|ic|[ao]ry|[ai]te|[tk]en|wn|where|case|side"
    r"|ion|ect)$|^(?:un|in|non|mis|auto|some|any)"
)
_WORDS_TO_THE_END = r"[a-z]{3,20}(?: [a-z]{3,20}){2,23}(?= *(?:[.\n<]|$))"
_LONE_WORD = r"""(?<![^\s:("'`])[\w!@#$%^&*+?-]{8,40}(?=[.,;)"'`]*(?:\s|$))"""
_EVERY_CLASS = r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[!@#$%^&*])"
# An issue, a package's version, a spreadsheet's cell, an inner class, a column's width, bold text.
_NOTATION = r"[\w-]+(?:[#$]\d+|@v?\d\d?|![A-Z]{1,2}\d+|[#$][A-Za-z_]+\d?|%\d\d?)|.*\*\*.*"


def is_chosen_word(word: str) -> bool:
    """Return whether a lone word is likelier a password than a word about one, like "invalid"."""
    if len(word) < 7 or not word.isalpha() or re.search(_DESCRIPTIVE_WORD, word.lower()):
        return False
    return grade(word) == Grade.WORDS


def is_numbered_word(value: str) -> bool:
    """Return whether a value is like `mellon2024`. A host such as `vault01` is not."""
    is_numbered = re.fullmatch(r"[A-Za-z][A-Za-z_-]{3,}[1-9]\d+", value) is not None
    return is_numbered and grade(value) >= Grade.WEAK


def is_joined_passphrase(value: str) -> bool:
    """Return whether a value is like `wombat-parade-lantern`, and unlike `shop-db-prod`."""
    words = value.split("-")
    return len(words) >= 3 and all(word.isalpha() and word not in FILLER_WORDS for word in words)


def find_passphrase(text: str, start: int, fewest_words: int = 4) -> Span | None:
    """Return the span of the unquoted words at `start`, if they end a sentence and are no prose."""
    phrase = re.compile(_WORDS_TO_THE_END).match(text, start)
    if not phrase:
        return None
    words = phrase[0].split()
    if len(words) < fewest_words or words[0].endswith(("ed", "ly", "ing", "ble")):
        return None
    # A seed phrase is long enough to hold an ordinary word by chance.
    prose_count = sum(word in PROSE_WORDS for word in words)
    return phrase.span() if prose_count <= len(words) // 12 else None


def find_obvious_passwords(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield each word that begins in this range and mixes both cases, digits and symbols."""
    for match in re.compile(_LONE_WORD).finditer(text, max(0, start), end + 50):
        word = match[0]
        if match.start() >= end or word.isalnum() or not re.match(_EVERY_CLASS, word):
            continue
        is_in_url = re.search(r"://\S*$", text[max(0, match.start() - 100) : match.start()])
        if not is_in_url and not re.fullmatch(_NOTATION, word) and grade(word) >= Grade.STRONG:
            yield match.span()
