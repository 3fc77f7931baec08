"""Decides where relevance falls off in a ranking, for a recall that names no limit.

It compares scores only as shares of the best, so it does not depend on their scale. It does take
`strength` for a probability. `python -m benchmarks.replies` shows what a change here costs.
"""

from collections.abc import Sequence

from brainconnect.core.search.ranking import Ranked

# The share of the best score that a result needs. By meaning, even an unrelated entry scores
# something, while by keyword each result has a word of the query.
_SHARE_BY_MEANING = 0.74
_SHARE_BY_KEYWORD = 0.35
# Below this strength the best result may well not be the answer, so the share shrinks with it.
_EVEN_ODDS = 0.5
# A ranking that probably holds no answer is flat, and would never fall off.
_MOST_WEAK_RESULTS = 4


def falls_off(kept: Sequence[Ranked], result: Ranked, *, by_meaning: bool) -> bool:
    """Return whether to stop before a result, given the better ones. The best is always kept."""
    if not kept:
        return False
    best = kept[0]
    if best.weak and len(kept) >= _MOST_WEAK_RESULTS:
        return True
    if by_meaning:
        share = _SHARE_BY_MEANING * min(1.0, best.strength / _EVEN_ODDS)
    else:
        share = _SHARE_BY_KEYWORD
    return result.score < share * best.score
