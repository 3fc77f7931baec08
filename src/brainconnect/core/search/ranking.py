"""What search returns."""

import math
from collections.abc import Iterable, Mapping
from datetime import date
from typing import NamedTuple

from brainconnect.core.store.transaction import Transaction

_WEAK_BELOW = 0.35
# How many entries beyond the wanted ones could be nudged in among them.
BOOST_SPARE = 8
_TIER = {"hot": 0.02, "warm": 0.0, "cold": -0.02}
_FEEDBACK = 0.01
_RECENCY = 0.005
_HALF_LIFE_DAYS = 180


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


def without_scores(ids: Iterable[int]) -> list[Ranked]:
    """Ids that no search chose, each once and in the order given."""
    return [Ranked(entry_id, {}) for entry_id in dict.fromkeys(ids)]


def apply_boosts(tx: Transaction, ranked: list[Ranked]) -> list[Ranked]:
    rows = {
        row[0]: row[1:] for row in tx.rows("ranking_signals_of", ids=[one.id for one in ranked])
    }
    days = {entry_id: date.fromisoformat(row[1][:10]).toordinal() for entry_id, row in rows.items()}
    newest = max(days.values(), default=0)
    nudged = []
    for one in ranked:
        tier, _, praise, blame = rows[one.id]
        nudges = {
            "tier": _TIER[tier],
            # It levels off, so that an agent gains little by repeating itself.
            "feedback": _FEEDBACK * math.tanh((praise - blame) / 2),
            "recency": _RECENCY * (0.5 ** ((newest - days[one.id]) / _HALF_LIFE_DAYS) - 1),
        }
        nudged.append(one._replace(parts={**one.parts, **{k: v for k, v in nudges.items() if v}}))
    return sorted(nudged, key=lambda one: -one.score)
