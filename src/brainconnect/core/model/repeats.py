"""Whether one text merely repeats another, so that the two can be stored as one entry."""

import re

from brainconnect.core.model.text import sha256

# A full stop that ends a word. In `cd ..` and `git add .` it is part of the command.
_FULL_STOP = re.compile(r"(?<=[^\s.])[.。]$")
_QUOTED = re.compile(r"""`+[^`]*`+|"[^"]*"|“[^“”]*”|(?<!\w)'[^'\n]*'(?!\w)""")
_INDENTATION = re.compile(r"^[ \t]+(?=\S)", re.MULTILINE)
_SENTENCE_ENDS = (".", "!", "?")
# After a number, a word this short may be a unit, whose case is its size: MB, Mb, mW, MW, MBps.
_LONGEST_UNIT = 4
_PLAIN_WORD = re.compile(r"""["'(]?[^\W\d_]+(?:['-][^\W\d_]+)*["'),.:;!?]*""")


def is_repeat(one: str, other: str) -> bool:
    """Return whether two texts differ only in spacing, a closing full stop and harmless case.

    A `fingerprint` finds the candidates, but it also matches "5 MB" with "5 Mb". Quotations, code
    and indentation must be the same to the character.
    """
    if one == other:
        return True
    if make_fingerprint(one) != make_fingerprint(other):
        return False
    one, other = (strip_full_stop(text.replace("’", "'")) for text in (one, other))
    if any(part.findall(one) != part.findall(other) for part in (_QUOTED, _INDENTATION)):
        return False
    words, other_words = one.split(), other.split()
    if [word.lower() for word in words] != [word.lower() for word in other_words]:
        return False
    # The case of a text that has only one says nothing about its words.
    is_careless = _has_uniform_case(one) or _has_uniform_case(other)
    before = [".", *words]
    return all(
        _is_same_word(word, other_word, previous, is_careless=is_careless)
        for word, other_word, previous in zip(words, other_words, before, strict=False)
    )


def strip_full_stop(text: str) -> str:
    return _FULL_STOP.sub("", text)


def _has_uniform_case(text: str) -> bool:
    """Return whether a text is all in small letters, in capitals or in title case."""
    return text.islower() or text.isupper() or text.istitle()


def _is_same_word(word: str, other: str, previous: str, *, is_careless: bool) -> bool:
    """Return whether a difference of case between two spellings of a word means nothing."""
    if word == other:
        return True
    if previous.endswith(_SENTENCE_ENDS) and word[1:] == other[1:]:
        return True
    may_be_unit = previous[-1].isdigit() and sum(map(str.isalpha, word)) <= _LONGEST_UNIT
    return is_careless and not may_be_unit


def make_fingerprint(text: str) -> str:
    """Return the key under which possible repeats are looked up; `is_repeat` then decides.

    Spacing, the closing full stop and the case of plain words don't count. Ledgers store this key,
    so it must not change.
    """
    words = text.replace("’", "'").rstrip(".!。 ").split()
    folded = (word.casefold() if _PLAIN_WORD.fullmatch(word) else word for word in words)
    return sha256(" ".join(folded))[:32]
