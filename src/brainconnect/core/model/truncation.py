"""Shortens a text without cutting a word in two."""

import re

# A longer run without a space is a key, a URL or a script that has none, and is cut where it must.
_LONGEST_WORD = 60
_LAST_SPACE = re.compile(r"\s\S*\Z")


def take_start(text: str, most: int) -> str:
    """Return the whole words that fit in the first `most` characters."""
    if len(text) <= most:
        return text
    space = _LAST_SPACE.search(text, max(0, most - _LONGEST_WORD), most + 1)
    return (space and text[: space.start()].rstrip()) or text[: max(0, most)]


def take_end(text: str, most: int) -> str:
    """Return the whole words that fit in the last `most` characters."""
    return take_start(text[::-1], most)[::-1]


def take_start_bytes(text: str, size: int) -> str:
    """Return the whole words that fit in the first `size` bytes of UTF-8."""
    return take_start(text, len(text.encode()[: max(0, size)].decode(errors="ignore")))


def shortened(text: str, most: int) -> str:
    """Whole words of at most `most` characters, the ellipsis among them."""
    return text if len(text) <= most else take_start(text, most - 1) + "…"


def between_words(text: str, most: int) -> str:
    """The whole words among the first `most` characters, and then the ellipsis."""
    return text if len(text) <= most else take_start(text, most) + "…"
