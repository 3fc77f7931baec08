"""Reads a quoted or bare value from text, so that all of it is masked and nothing more."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets.grades import Grade, grade
from brainconnect.core.safety.secrets.randomness import is_random

_RUN = r"[A-Za-z0-9À-ԯ]+"
# Bounds the work when very many values share their longest run.
_VALUES_FOR_A_RUN = 50


class Value(NamedTuple):
    text: str
    span: Span
    is_quoted: bool

    @property
    def grade(self) -> Grade:
        return grade(self.text)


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
_LONGEST = 4_000
# Ends at a space, at text in a script without spaces, or at a quote or tag that closes something.
_UNQUOTED = r"""(?:[!#-&(-;=-\[\]-_a-~¡-ªÀ-ԯ€█…•]++|<(?!/|br)|\\(?![n"])|["'`](?=[A-Za-z0-9]))+"""
# A bare value is read past this length only if it is random, so a text of keywords stays cheap.
_FIRST_LOOK = 100


def read_value(text: str, start: int, stop_at: str = "") -> Value | None:
    """Read the quoted or bare value at `start`. A bare one also ends at the pattern `stop_at`."""
    for opening, closing in _CLOSING_QUOTES.items():
        if text.startswith(opening, start):
            first = start + len(opening)
            last = _find_closing_quote(text, first, closing)
            if last < 0:
                return _read_bare_value(text, first, stop_at)
            if opening in ("**", "`") and text[first] in "\"'`":
                return _read_bare_value(text, first + 1, stop_at)
            return Value(text[first:last], (first, last), opening != "**")
    return _read_bare_value(text, start, stop_at)


def _find_closing_quote(text: str, start: int, quote: str) -> int:
    # Only a quote that also opens is sure to come soon in a text of many openings.
    end = start + (_LONGEST if quote.isascii() and text[start - 1] == quote[-1] else _FIRST_LOOK)
    at = text.find(quote, start, end)
    # A backslash escapes a quote, and so does doubling it.
    while at > start and len(quote) == 1 and (text[at - 1] == "\\" or text.startswith("''", at)):
        at = text.find(quote, at + (1 if text[at - 1] == "\\" else 2), end)
    return -1 if at < 0 or text.find("\n", start, at) >= 0 else at


def _read_bare_value(text: str, start: int, stop_at: str) -> Value | None:
    for longest in (_FIRST_LOOK, _LONGEST):
        match = re.compile(_UNQUOTED).match(text, start, start + longest)
        value = match[0] if match else ""
        if stop_at and (stop := re.search(stop_at, value)):
            value = value[: stop.start()]
        if len(value) < _FIRST_LOOK or not is_random(value):
            break
    value = _strip_punctuation(value)
    return Value(value, (start, start + len(value)), False) if value else None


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


def find_repeats(text: str, values: Iterable[str]) -> Iterator[Span]:
    """Yield each place where one of the values stands, except inside a longer word.

    Values are looked up by their longest run of letters and digits, so the text is read once.
    """
    by_run: dict[str, list[tuple[str, int]]] = {}
    for value in dict.fromkeys(values):
        if run := max(re.finditer(_RUN, value), key=lambda one: len(one[0]), default=None):
            by_run.setdefault(run[0], []).append((value, run.start()))
    if not by_run:
        return
    for run in re.finditer(_RUN, text):
        for value, offset in by_run.get(run[0], [])[:_VALUES_FOR_A_RUN]:
            if run.start() >= offset and text.startswith(value, run.start() - offset):
                yield run.start() - offset, run.start() - offset + len(value)
