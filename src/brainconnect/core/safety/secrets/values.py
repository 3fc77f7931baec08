"""Reads a value from text so that all of it is masked and nothing more, and finds its repeats."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets.grades import Grade, grade
from brainconnect.core.safety.secrets.randomness import is_random

_ALPHANUMERIC_RUN = r"[A-Za-z0-9À-ԯ]+"
# Bounds the work when very many values share their longest run.
_MOST_VALUES_PER_RUN = 50


_CLOSING_QUOTES = {
    '"""': '"""',
    '"': '"',
    "'": "'",
    "`": "`",
    "“": "”",
    "„": "“",
    "«": "»",
    "‘": "'",
    "「": "」",
    '\\"': '\\"',
    "**": "**",
}
_LONGEST_VALUE = 4_000
# Ends at a space, at text in a script without spaces, or at a quote or tag that closes something.
_UNQUOTED = r"""(?:[!#-&(-;=-\[\]-_a-~¡-ªÀ-ԯ€█…•]++|<(?!/|br)|\\(?![n"])|["'`](?=[A-Za-z0-9]))+"""
# A bare value is read past this length only if it is random, so a text of keywords stays cheap.
_SHORT_VALUE = 100


class ValueInText(NamedTuple):
    """A value that might be a secret, without its quotes, and where it is."""

    text: str
    span: Span
    is_quoted: bool

    @property
    def grade(self) -> Grade:
        """How much the value looks like a secret."""
        return grade(self.text)


def read_value(text: str, start: int, stop_at: str = "") -> ValueInText | None:
    """Read the quoted or bare value at `start`. A bare one also ends at the pattern `stop_at`."""
    for opening, closing in _CLOSING_QUOTES.items():
        if text.startswith(opening, start):
            first = start + len(opening)
            last = _find_closing_quote(text, first, closing)
            if last < 0:
                return _read_bare_value(text, first, stop_at)
            if opening in ("**", "`") and text[first] in "\"'`":
                return _read_bare_value(text, first + 1, stop_at)
            return ValueInText(text[first:last], (first, last), opening != "**")
    return _read_bare_value(text, start, stop_at)


def find_repeats(text: str, values: Iterable[str]) -> Iterator[Span]:
    """Yield each place where one of the values stands, except inside a longer word.

    Values are looked up by their longest run of letters and digits, so the text is read once.
    """
    by_run: dict[str, list[tuple[str, int]]] = {}
    for value in dict.fromkeys(values):
        runs = re.finditer(_ALPHANUMERIC_RUN, value)
        longest = max(runs, key=lambda run: len(run[0]), default=None)
        if longest:
            by_run.setdefault(longest[0], []).append((value, longest.start()))
    if not by_run:
        return
    for run in re.finditer(_ALPHANUMERIC_RUN, text):
        for value, offset in by_run.get(run[0], [])[:_MOST_VALUES_PER_RUN]:
            start = run.start() - offset
            if start >= 0 and text.startswith(value, start):
                yield start, start + len(value)


def _find_closing_quote(text: str, start: int, quote: str) -> int:
    """Return the index of the quote that closes a value on the same line, or -1."""
    # Look far only if the same mark opens and closes. Otherwise a text of many opening marks and
    # no closing one would be searched far for each.
    is_symmetric = quote.isascii() and text[start - 1] == quote[-1]
    end = start + (_LONGEST_VALUE if is_symmetric else _SHORT_VALUE)
    at = text.find(quote, start, end)
    # A backslash escapes a quote, and so does doubling it.
    while at > start and len(quote) == 1 and (text[at - 1] == "\\" or text.startswith("''", at)):
        at = text.find(quote, at + (1 if text[at - 1] == "\\" else 2), end)
    return -1 if at < 0 or text.find("\n", start, at) >= 0 else at


def _read_bare_value(text: str, start: int, stop_at: str) -> ValueInText | None:
    for longest in (_SHORT_VALUE, _LONGEST_VALUE):
        match = re.compile(_UNQUOTED).match(text, start, start + longest)
        value = match[0] if match else ""
        stop = re.search(stop_at, value) if stop_at else None
        if stop:
            value = value[: stop.start()]
        if len(value) < _SHORT_VALUE or not is_random(value):
            break
    value = _strip_punctuation(value)
    return ValueInText(value, (start, start + len(value)), False) if value else None


def _strip_punctuation(value: str) -> str:
    """Drop what ends the sentence, or closes a bracket that opened before the value."""
    if value.isalnum():
        return value
    if value.endswith("**"):
        value = value[:-2]
    unopened = "".join(right for left, right in ("()", "[]", "{}", "<>") if left not in value)
    stripped = value.rstrip(",;:\\" + unopened)
    if not stripped.endswith("..."):
        stripped = stripped.rstrip(".,;:" + unopened)
    if stripped.rstrip("!?*").isalpha():
        return stripped.rstrip("?*")
    return stripped
