"""Cuts text down for showing. An ellipsis marks the cut."""

from brainconnect.domain.cutting import take_start


def shortened(text: str, most: int) -> str:
    """Whole words of at most `most` characters, the ellipsis among them."""
    return text if len(text) <= most else take_start(text, most - 1) + "…"


def between_words(text: str, most: int) -> str:
    """The whole words among the first `most` characters, and then the ellipsis."""
    return text if len(text) <= most else take_start(text, most) + "…"
