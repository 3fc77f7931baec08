"""Whether two statements disagree, say the same, or merely sit close. No model is involved.

Each is read into a subject and what is said of it, and the two are aligned. They conflict when
the subject is the same and a value differs. A false alarm takes two facts out of recall, so
whatever is unsure is `related`.
"""

from typing import Literal, NamedTuple

# How the reason begins when two texts would be duplicates but for one small thing.
LOOK_ALIKE = "nearly the same, but for"


class Comparison(NamedTuple):
    verdict: Literal["conflict", "duplicate", "related"]
    reason: str | None = None

    @property
    def is_rival(self) -> bool:
        """Whether the two conflict, or look so alike that a reviewer should see both."""
        return self.verdict == "conflict" or (self.reason or "").startswith(LOOK_ALIKE)


RELATED = Comparison("related")


def says_the_same(one: str, other: str) -> bool:
    """Return whether one text can be dropped for the other. A `duplicate` is only likely to."""
    from brainconnect.core.ledger.compare.sameness import is_certainly_same

    return is_certainly_same(one, other)


def compare(old: str, new: str) -> Comparison:
    # The word lists take a moment to load, and most commands compare nothing.
    from brainconnect.core.ledger.compare.texts import compare_passages

    return compare_passages(old, new)
