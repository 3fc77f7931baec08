"""What search returns."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

_WEAK_BELOW = 0.35


class Ranked(NamedTuple):
    id: int
    # The named amounts that add up to its score.
    parts: Mapping[str, float]
    # From 0 to 1: how much sign there is that the ledger has an answer to the query.
    strength: float = 1.0

    @property
    def weak(self) -> bool:
        return self.strength < _WEAK_BELOW

    @property
    def score(self) -> float:
        return sum(self.parts.values())


def unranked(ids: Iterable[int]) -> list[Ranked]:
    """Ids that no search chose, each once and in the order given."""
    return [Ranked(entry_id, {}) for entry_id in dict.fromkeys(ids)]
