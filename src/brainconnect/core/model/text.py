"""The one form in which text is stored, compared and shown."""

import re
import unicodedata
from collections.abc import Collection
from typing import TypeVar

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.truncation import shortened
from brainconnect.core.model.unicode import normalize

Choice = TypeVar("Choice", bound=str)

_LINE_END = re.compile(r"\r\n?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PLAIN_WORD = re.compile(r"""["'(]?[^\W\d_]+(?:['-][^\W\d_]+)*["'),.:;!?]*""")
_MAYBE_INVISIBLE = re.compile(r"[^\t\n -~]")
# Letters and marks that draw nothing, though Unicode does not class them as format characters.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\ufe00-\ufe0d"
    "\U000e0000-\U000e0fff]"
)


def clean(value: object, what: str, limit: int) -> str:
    """Return text with one spelling for accents, line ends and spaces, or refuse it."""
    if not isinstance(value, str):
        raise InvalidRequest(f"The {what} must be text, not {type(value).__name__}.")
    size = len(value.encode(errors="surrogatepass"))
    if size > limit:
        raise InvalidRequest(
            f"The {what} is {size:,} bytes, over the limit of {limits.size_in_words(limit)}; "
            "shorten it or split it."
        )
    if "\0" in value:
        raise InvalidRequest(f"The {what} holds a NUL character; remove it and try again.")
    if _SURROGATE.search(value):
        raise InvalidRequest(
            f"The {what} is not valid Unicode (it holds a lone surrogate); send it as UTF-8."
        )
    return normalize("NFC", _LINE_END.sub("\n", value)).replace("\xa0", " ").strip()


def required(value: object, what: str, limit: int) -> str:
    """Like `clean`, and refuse text in which nothing can be seen."""
    text = clean(value, what, limit)
    if all(char.isspace() or _is_invisible(char) for char in text):
        raise InvalidRequest(f"The {what} is empty; give at least one word.")
    return text


def label(value: object, what: str) -> str | None:
    """Return a short one-line value, or None for an absent or blank one."""
    if value is None:
        return None
    return " ".join(clean(value, what, limits.LABEL_BYTES).split()) or None


def choice(value: object, what: str, allowed: Collection[Choice]) -> Choice:
    """Return the allowed word that `value` spells in any case, or refuse it."""
    word = (label(value, what) or "").lower()
    for candidate in allowed:
        if candidate == word:
            return candidate
    raise InvalidRequest(f"Unknown {what} {quoted(word)}; use one of: {', '.join(allowed)}.")


def quoted(value: str) -> str:
    """Quote the start of a value for a message: too little of it to give away a key."""
    return repr(value if len(value) <= 24 else value[:12] + "…")


def fingerprint(text: str) -> str:
    """Return the key under which possible repeats are looked up; `is_repeat` then decides.

    Spacing, the closing full stop and the case of plain words don't count. Ledgers store this key,
    so it must not change.
    """
    words = text.replace("’", "'").rstrip(".!。 ").split()
    folded = (word.casefold() if _PLAIN_WORD.fullmatch(word) else word for word in words)
    return sha256(" ".join(folded))[:32]


def sha256(text: str) -> str:
    # This loads OpenSSL, for which the statusline has no time.
    import hashlib

    return hashlib.sha256(text.encode()).hexdigest()


def visible(text: str) -> str:
    """Spell out characters that draw nothing or steer a terminal, as `<U+200B>`."""
    return _MAYBE_INVISIBLE.sub(
        lambda match: f"<U+{ord(match[0]):04X}>" if _is_invisible(match[0]) else match[0], text
    )


def one_line(text: str, width: int = 100) -> str:
    flat = " ".join(visible(text).split())
    return shortened(flat, width)


def _is_invisible(char: str) -> bool:
    return unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") or bool(_BLANK.match(char))
