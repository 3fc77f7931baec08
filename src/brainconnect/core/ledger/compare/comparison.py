"""The result of comparing two texts."""

from typing import Literal, NamedTuple

# How the reason begins when two texts would be duplicates but for one small thing.
LOOK_ALIKE = "nearly the same, but for"


class Comparison(NamedTuple):
    """A verdict on two texts, with a reason that a reviewer can read."""

    verdict: Literal["conflict", "duplicate", "related"]
    reason: str | None = None

    @property
    def is_rival(self) -> bool:
        """Whether the two conflict, or look so alike that a reviewer should see both."""
        return self.verdict == "conflict" or (self.reason or "").startswith(LOOK_ALIKE)


RELATED = Comparison("related")
