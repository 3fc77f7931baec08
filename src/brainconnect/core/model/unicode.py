"""Unicode normalisation that stays fast on any text."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

# Combining marks are not word characters. The two half-width kana signs are, but become marks.
_LONG_RUN_OF_MARKS = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){64,}"


def normalize(form: Form, text: str) -> str:
    """Return what `unicodedata.normalize` does, without its worst case.

    Python puts combining marks in order with an insertion sort, which takes seconds on 100 kB of
    them and holds up every other thread. So long runs are sorted here first.
    """
    if text.isascii():
        return text
    decomposed: Form = "NFKD" if "K" in form else "NFD"
    ordered = re.sub(_LONG_RUN_OF_MARKS, lambda run: _sort_marks(decomposed, run[0]), text)
    return unicodedata.normalize(form, ordered)


def _sort_marks(form: Form, run: str) -> str:
    """Decompose each character, and put each stretch of marks in canonical order."""
    chars = "".join(unicodedata.normalize(form, char) for char in run)
    stretches = groupby(chars, key=lambda char: unicodedata.combining(char) > 0)
    return "".join("".join(sorted(part, key=unicodedata.combining)) for _, part in stretches)
