"""A word as keyword search knows it."""

from collections.abc import Container
from typing import NamedTuple


class Word(NamedTuple):
    """A stemmed word. A text matches an identifier by its `whole`, or by all of its `parts`."""

    whole: str
    parts: tuple[str, ...] = ()
    stop: bool = False

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.whole, *self.parts)

    def is_among(self, terms: Container[str]) -> bool:
        """Return whether a text with these terms matches the word."""
        return self.whole in terms or (bool(self.parts) and all(p in terms for p in self.parts))
