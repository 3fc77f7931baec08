"""Tier, feedback and recency. Together they move a score by less than 0.04, to settle near ties."""

import math
from datetime import date

from brainconnect.core.search.ranked import Ranked
from brainconnect.core.store.transaction import Transaction

# How many entries beyond the wanted ones could be nudged in among them.
SPARE = 8

_TIER = {"hot": 0.02, "warm": 0.0, "cold": -0.02}
_FEEDBACK = 0.01
_RECENCY = 0.005
_HALF_LIFE_DAYS = 180


def applied(tx: Transaction, ranked: list[Ranked]) -> list[Ranked]:
    rows = {row[0]: row[1:] for row in tx.rows("standing_of", ids=[one.id for one in ranked])}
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
