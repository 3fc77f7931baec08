"""A word as keyword search knows it."""

from typing import NamedTuple


class Word(NamedTuple):
    """A stemmed word. A text matches an identifier by its `whole`, or by all of its `parts`."""

    whole: str
    parts: tuple[str, ...] = ()
    stop: bool = False

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.whole, *self.parts)
