"""Finds the other places where a text repeats a value that is known to be a secret."""

import re
from collections.abc import Iterable, Iterator

from brainconnect.core.safety.rule import Span

_RUN = r"[A-Za-z0-9À-ԯ]+"
# Bounds the work when very many values share their longest run.
_VALUES_FOR_A_RUN = 50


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
