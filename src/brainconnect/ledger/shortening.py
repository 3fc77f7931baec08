"""Cuts text down for showing. An ellipsis marks the cut."""


def shortened(text: str, most: int) -> str:
    """At most `most` characters, the ellipsis among them."""
    return text if len(text) <= most else text[: most - 1] + "…"


def between_words(text: str, most: int) -> str:
    """The whole words among the first `most` characters, and then the ellipsis."""
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0] + "…"
