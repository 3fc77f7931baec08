"""Decides whether one text merely repeats another, so that both are stored as one entry."""

import re

from brainconnect.core.model.text import sha256

# A full stop that ends a word. In `cd ..` and `git add .` it is part of the command.
_FULL_STOP = re.compile(r"(?<=[^\s.])[.。]$")
_QUOTED = re.compile(r"""`+[^`]*`+|"[^"]*"|“[^“”]*”|(?<!\w)'[^'\n]*'(?!\w)""")
_INDENTATION = re.compile(r"^[ \t]+(?=\S)", re.MULTILINE)
_SENTENCE_ENDS = (".", "!", "?")
# After a number, a word this short may be a unit, whose case is its size: MB, Mb, mW, MW, MBps.
_LONGEST_UNIT = 4
# A word of letters alone, with any punctuation around it.
_PLAIN_WORD = re.compile(r"""["'(]?[^\W\d_]+(?:['-][^\W\d_]+)*["'),.:;!?]*""")


def make_fingerprint(text: str) -> str:
    """Return the key under which possible repeats are looked up; `is_repeat` then decides.

    Spacing, the closing full stop and the case of plain words don't count. Ledgers store this key,
    so it must not change.
    """
    words = text.replace("’", "'").rstrip(".!。 ").split()
    folded = (word.casefold() if _PLAIN_WORD.fullmatch(word) else word for word in words)
    return sha256(" ".join(folded))[:32]


def is_repeat(first: str, second: str) -> bool:
    """Return whether two texts differ only in spacing, a closing full stop and harmless case.

    Equal fingerprints are not enough, since "5 MB" and "5 Mb" share one. Quotations, code and
    indentation must be exactly the same.
    """
    if first == second:
        return True
    as_given = (first, second)
    first = strip_full_stop(first.replace("’", "'"))
    second = strip_full_stop(second.replace("’", "'"))
    # The quickest test comes first.
    if first.lower().split() != second.lower().split():
        return False
    if len({make_fingerprint(text) for text in as_given}) > 1:
        return False
    if any(exact.findall(first) != exact.findall(second) for exact in (_QUOTED, _INDENTATION)):
        return False
    words, other_words = first.split(), second.split()
    # In a text that is all in one case, the case of a word means nothing.
    ignore_case = _has_uniform_case(first) or _has_uniform_case(second)
    previous_words = [".", *words]
    return all(
        _is_same_word(word, other_word, previous, ignore_case=ignore_case)
        for word, other_word, previous in zip(words, other_words, previous_words, strict=False)
    )


def strip_full_stop(text: str) -> str:
    """Return a text without the full stop at its end, unless that is part of a command."""
    return _FULL_STOP.sub("", text)


def _has_uniform_case(text: str) -> bool:
    """Return whether a text is all in small letters, in capitals or in title case."""
    return text.islower() or text.isupper() or text.istitle()


def _is_same_word(word: str, other: str, previous: str, *, ignore_case: bool) -> bool:
    """Return whether a difference of case between two spellings of a word means nothing."""
    if word == other:
        return True
    if previous.endswith(_SENTENCE_ENDS) and word[1:] == other[1:]:
        return True
    may_be_unit = previous[-1].isdigit() and sum(map(str.isalpha, word)) <= _LONGEST_UNIT
    return ignore_case and not may_be_unit
