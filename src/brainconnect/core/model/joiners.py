"""Zero-width joiners, which draw nothing but are part of Persian, Indic and emoji spelling."""

import re

from brainconnect.core.model.text import visible

_JOINER = re.compile("(?<=[^\0-\x7f])([\u200c\u200d])(?=[^\0-\x7f])")


def legible(text: str) -> str:
    """Like `visible`, for a file that people read: a joiner within a word stays."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        piece if number % 2 else visible(piece) for number, piece in enumerate(_JOINER.split(text))
    )
