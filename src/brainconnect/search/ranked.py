"""What search returns."""

from collections.abc import Mapping
from typing import NamedTuple


class Ranked(NamedTuple):
    id: int
    # The named amounts that add up to its score.
    parts: Mapping[str, float]
    # The entry is the best there is, perhaps, but shows little sign of answering the query.
    weak: bool = False

    @property
    def score(self) -> float:
        return sum(self.parts.values())
