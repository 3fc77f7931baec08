"""`Ranked`, a search result, and the small boosts for tier, feedback and recency.

Together the boosts move a score by less than 0.04, so they only settle near ties.
"""

import math
from collections.abc import Iterable, Mapping
from datetime import date
from typing import NamedTuple

from brainconnect.core.store.transaction import Transaction

_WEAK_BELOW = 0.35
# How many extra entries to rank, since a boost may lift one of them among those that are wanted.
BOOST_SPARE = 8
_TIER_BOOSTS = {"hot": 0.02, "warm": 0.0, "cold": -0.02}
_FEEDBACK_WEIGHT = 0.01
_RECENCY_WEIGHT = 0.005
_HALF_LIFE_DAYS = 180
# The most that they can add to a score. Recency only subtracts.
GREATEST_BOOST = max(_TIER_BOOSTS.values()) + _FEEDBACK_WEIGHT


class Ranked(NamedTuple):
    """An entry's id, with its score."""

    id: int
    # The named amounts that add up to its score.
    parts: Mapping[str, float]
    # From 0 to 1: how likely it is that the ledger has an answer to the query.
    strength: float = 1.0

    @property
    def weak(self) -> bool:
        """Whether the ledger probably has no answer."""
        return self.strength < _WEAK_BELOW

    @property
    def score(self) -> float:
        """The sum of its parts."""
        return sum(self.parts.values())


def without_scores(ids: Iterable[int]) -> list[Ranked]:
    """Wrap ids that no search chose as results, each once and in the order given."""
    return [Ranked(entry_id, {}) for entry_id in dict.fromkeys(ids)]


def apply_boosts(tx: Transaction, ranked: list[Ranked]) -> list[Ranked]:
    """Add each result's boosts to its score, and return the results best first."""
    rows = tx.rows("ranking_signals_of", ids=[result.id for result in ranked])
    signals = {row[0]: row[1:] for row in rows}
    days = {entry_id: date.fromisoformat(at[:10]).toordinal() for entry_id, _, at, _, _ in rows}
    newest_day = max(days.values(), default=0)
    boosted = []
    for result in ranked:
        tier, _, useful_count, complaint_count = signals[result.id]
        age_in_days = newest_day - days[result.id]
        boosts = {
            "tier": _TIER_BOOSTS[tier],
            # This levels off, so that an agent gains little by repeating its feedback.
            "feedback": _FEEDBACK_WEIGHT * math.tanh((useful_count - complaint_count) / 2),
            "recency": _RECENCY_WEIGHT * (0.5 ** (age_in_days / _HALF_LIFE_DAYS) - 1),
        }
        nonzero = {name: amount for name, amount in boosts.items() if amount}
        boosted.append(result._replace(parts={**result.parts, **nonzero}))
    return sorted(boosted, key=lambda result: -result.score)
