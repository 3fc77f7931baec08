"""Whether two statements disagree, say the same, or merely sit close. No model is involved.

Each is read into a subject and what is said of it, and the two are aligned. They conflict when
the subject is the same and a value differs. A false alarm takes two facts out of recall, so
whatever is unsure is `related`.
"""

from typing import Literal, NamedTuple


class Comparison(NamedTuple):
    verdict: Literal["conflict", "duplicate", "related"]
    reason: str | None = None


RELATED = Comparison("related")


def compare(old: str, new: str) -> Comparison:
    # The word lists take a moment to load, and most commands compare nothing.
    from brainconnect.ledger.compare.passages import compare_passages

    return compare_passages(old, new)
