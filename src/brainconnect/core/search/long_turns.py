"""Lets a large import embed only the opening of each long turn of a conversation.

The rest is most of the work. The process in `reembedding.py` embeds it afterwards, and until then
it matches by its words.
"""

import json
import re
from collections.abc import Iterable

from brainconnect.core.store.transaction import Transaction

# The row of `meta` that lists the turns whose rest still waits.
_WAITING_ROW = "long_turns_waiting"
# Up to this many take only seconds to embed whole.
_MANY_TURNS = 200
# Ledgers hold openings that were cut by these rules, so a change would skip or repeat some text.
_OPENING_CHARACTERS = 500
# An assistant opens by naming the subject, and the turn before it has the question.
_REPLY_OPENING_CHARACTERS = 250
_REPLY = re.compile(r"(?i)\W{0,2}assistant\b")


def are_many_queued(tx: Transaction) -> bool:
    """Return whether so many long turns lack vectors that their openings should go first."""
    return bool(tx.value("any_long_turn_queued", length=_OPENING_CHARACTERS, beyond=_MANY_TURNS))


def find_among(tx: Transaction, ids: Iterable[int]) -> list[int]:
    """Return those of these entries that are long turns."""
    return [
        row[0] for row in tx.rows("long_turns_among", ids=list(ids), length=_OPENING_CHARACTERS)
    ]


def split_opening(text: str) -> tuple[str, str]:
    """Return a long turn's opening and its rest, cut between two words if it has spaces."""
    longest = _REPLY_OPENING_CHARACTERS if _REPLY.match(text) else _OPENING_CHARACTERS
    space = text.rfind(" ", longest // 2, longest)
    cut = space if space > 0 else longest
    return text[:cut], text[cut:]


def read_waiting(tx: Transaction) -> set[int]:
    """Return the turns that have vectors for their opening only."""
    return set(json.loads(tx.value("get_meta", name=_WAITING_ROW) or "[]"))


def write_waiting(tx: Transaction, ids: Iterable[int]) -> None:
    """Replace the list that `read_waiting` gives."""
    if in_order := sorted(ids):
        tx.run("set_meta", name=_WAITING_ROW, value=json.dumps(in_order))
    else:
        tx.run("drop_meta", name=_WAITING_ROW)
