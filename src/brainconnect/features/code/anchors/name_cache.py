"""A checkout's files and symbols, for suggesting anchors on one card after another."""

from contextlib import suppress

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.code.anchors.files import Checkout, digest
from brainconnect.features.code.anchors.suggest import OnDisk

_MOST_FILES = 5_000
# By path and content, so that an edited file is parsed again.
_symbols: dict[tuple[str, str], list[str]] = {}


class CheckoutNames(OnDisk):
    """One name may be in dozens of files, and the next card's names are often in the same ones.

    Make one for each request: it does not notice that a file has gained or lost a word.
    """

    def __init__(self, checkout: Checkout) -> None:
        super().__init__(checkout)
        self._holding: dict[str, list[str]] = {}

    def symbols(self, path: str) -> list[str]:
        with suppress(InvalidRequest):
            key = path, digest(self._checkout.read(path))
            if (found := _symbols.get(key)) is None:
                if len(_symbols) >= _MOST_FILES:
                    _symbols.clear()
                found = _symbols[key] = super().symbols(path)
            return found
        return []

    def holding(self, word: str) -> list[str]:
        if word not in self._holding:
            self._holding[word] = super().holding(word)
        return self._holding[word]
