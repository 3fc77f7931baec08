"""Checks the text that a caller sends, and converts it to the one form in which it is stored.

In each function, `what` names the value in the error message, as in "The scope is empty".
"""

import re
import unicodedata
from collections.abc import Collection
from itertools import groupby
from typing import Literal, TypeVar

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest

Choice = TypeVar("Choice", bound=str)
Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

_LINE_END = re.compile(r"\r\n?")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Letters and marks that draw nothing, though Unicode does not class them as format characters.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\ufe00-\ufe0d"
    "\U000e0000-\U000e0fff]"
)
# Combining marks are not word characters. The two half-width kana signs are, but become marks.
_LONG_RUN_OF_MARKS = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){64,}"


def clean_text(value: object, what: str, limit: int) -> str:
    """Return a text with its accents, line ends and spaces normalised, and its ends stripped.

    Raise `InvalidRequest` if it is not valid text, or is over `limit` bytes.
    """
    if not isinstance(value, str):
        raise InvalidRequest(f"The {what} must be text, not {type(value).__name__}.")
    size = len(value.encode(errors="surrogatepass"))
    if size > limit:
        raise InvalidRequest(
            f"The {what} is {size:,} bytes, over the limit of {limits.format_size(limit)}; "
            "shorten it or split it."
        )
    if "\0" in value:
        raise InvalidRequest(f"The {what} holds a NUL character; remove it and try again.")
    if _SURROGATE.search(value):
        raise InvalidRequest(
            f"The {what} is not valid Unicode (it holds a lone surrogate); send it as UTF-8."
        )
    return normalize_unicode("NFC", _LINE_END.sub("\n", value)).replace("\xa0", " ").strip()


def require_text(value: object, what: str, limit: int) -> str:
    """Like `clean_text`, but also refuse a text with no visible character."""
    text = clean_text(value, what, limit)
    if all(char.isspace() or is_invisible(char) for char in text):
        raise InvalidRequest(f"The {what} is empty; give at least one word.")
    return text


def parse_label(value: object, what: str) -> str | None:
    """Return a short value on one line, or None if it is absent or blank."""
    if value is None:
        return None
    return " ".join(clean_text(value, what, limits.LABEL_BYTES).split()) or None


def parse_choice(value: object, what: str, allowed: Collection[Choice]) -> Choice:
    """Return the allowed word that `value` matches in any case, or raise `InvalidRequest`."""
    word = (parse_label(value, what) or "").lower()
    for candidate in allowed:
        if candidate == word:
            return candidate
    raise InvalidRequest(f"Unknown {what} {quote_start(word)}; use one of: {', '.join(allowed)}.")


def quote_start(value: str) -> str:
    """Quote a value for an error message. A long one is cut short, since it may be a secret."""
    return repr(value if len(value) <= 24 else value[:12] + "…")


def sha256(text: str) -> str:
    """Return a text's SHA-256 in hexadecimal."""
    # Imported here because it loads OpenSSL, which would slow the statusline down.
    import hashlib

    return hashlib.sha256(text.encode()).hexdigest()


def is_invisible(char: str) -> bool:
    """Return whether a character is a control character, or otherwise draws nothing."""
    return unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") or bool(_BLANK.match(char))


def normalize_unicode(form: Form, text: str) -> str:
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
