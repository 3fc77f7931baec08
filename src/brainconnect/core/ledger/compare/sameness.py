"""Whether two wordings are certainly one statement, so that one can be dropped for the other.

`compare` looks for the differences that it knows of, which will do for advice. Here a wrong answer
loses a fact, so every difference counts, apart from a few that are known to be harmless.
"""

import re
from functools import lru_cache

from brainconnect.core.model.repeats import is_repeat, strip_full_stop

# What is replaced in both texts before they are compared.
_HARMLESS = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        "’": "'",
        r"(?<!\S)[Tt]he +(?=\S)": "",
        r"\b([Cc]a)(?:n't|nnot)\b": r"\1n not",
        r"\b([Ww])on't\b": r"\1ill not",
        r"(?<=\w)n't\b": " not",
        # "Timeouts are 30 s" gives the value that "the timeout is 30 s" does.
        r"(?<=[a-z]{3})s are (?=\d)": " is ",
        r"(?<=\d) ?(?:s|secs?|seconds?)\b": " seconds",
        r"(?<=\d) ?(?:ms|milliseconds?)\b": " milliseconds",
        r"(?<=\d) ?(?:mins?|minutes?)\b": " minutes",
        r"(?<=\d) ?(?:h|hrs?|hours?)\b": " hours",
        r"(?<=\d) ?(?:%|percent\b)": "%",
        r"(?<=\d)(?=[kKMGT]i?[Bb]\b)": " ",
    }.items()
]
_QUOTED = re.compile(r"""(`+[^`]*`+|"[^"]*")""")
# "Tabs are what Mina prefers", "In staging, use port 80" and "For indentation Mina prefers tabs".
_FRONTED = [
    re.compile(pattern)
    for pattern in (
        r"([\w ]+) (?:is|are) what ([\w ]+)",
        r"((?:For|In|On|At|During|If|When) [\w ]+), ([\w ]+)",
        r"((?:For|In|On|At|During) \w+) ([\w ]+)",
    )
]
_LONGEST_FRONTED = 400


def is_certainly_same(first: str, second: str) -> bool:
    """Return whether two texts have the same words and signs, in the same case and order.

    They may differ in "the", in "n't", in how a unit of time is spelled, and in whether one
    phrase, such as "for indentation", comes first or last.
    """
    return is_repeat(first, second) or not _list_wordings(first).isdisjoint(_list_wordings(second))


# One text is compared with several neighbours in turn.
@lru_cache(maxsize=64)
def _list_wordings(text: str) -> frozenset[str]:
    """Return a text without what is harmless, as it is and with an opening phrase moved last."""
    pieces = _QUOTED.split(strip_full_stop(text))
    # Every second piece is quoted, and stays as it is.
    pieces[::2] = map(_replace_harmless, pieces[::2])
    plain = "".join(pieces)
    wordings = {_lower_first(plain)}
    if len(plain) > _LONGEST_FRONTED:
        return frozenset(wordings)
    for pattern in _FRONTED:
        if fronted := pattern.fullmatch(plain):
            wordings.add(f"{_lower_first(fronted[2])} {_lower_first(fronted[1])}")
    return frozenset(wordings)


def _replace_harmless(text: str) -> str:
    for pattern, plain in _HARMLESS:
        text = pattern.sub(plain, text)
    return text


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]
