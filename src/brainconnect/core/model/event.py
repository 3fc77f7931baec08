"""`Event`, one line of the ledger's history.

Each event's hash covers the one before it, so a change to history can be detected. Events hold no
entry text, so that text can be erased without breaking that chain.
"""

import json
from typing import Any, NamedTuple

from brainconnect.core.model.text import sha256
from brainconnect.core.model.times import restore_end


class Event(NamedTuple):
    """One thing that happened in the ledger. `seq` numbers the events in order."""

    seq: int
    at: str
    actor: str
    action: str
    # Events with the same `decision` are undone together. `subject` is the entry that the decision
    # was about.
    decision: int | None
    subject: int | None
    entry_id: int | None
    contradiction_id: int | None
    # The `seq` of the event that this one reverses.
    undoes: int | None
    # JSON, kept as the exact text that was hashed. A change of state has `before` and `after`.
    detail: str
    hash: str = ""
    note: str | None = None

    @property
    def details(self) -> dict[str, Any]:
        """`detail` as a dictionary."""
        details: dict[str, Any] = json.loads(self.detail)
        # The stored text is hashed and cannot be corrected, so it is corrected on each read.
        for state in (details.get("before"), details.get("after")):
            if state and "valid_until" in state:
                state["valid_until"] = restore_end(state["valid_until"])
        return details

    @property
    def credited(self) -> str:
        """The name that the caller asked to credit, or else the caller's own."""
        return str(self.details.get("by", self.actor))

    def compute_hash(self, previous_hash: str) -> str:
        """Return the hash of the previous event's hash and this one's fields up to `detail`."""
        return sha256(json.dumps([previous_hash, *self[:-2]]))


def drop_undone(events: list[Event]) -> list[Event]:
    """Return the events that no other event in the list has undone."""
    undone = {event.undoes for event in events}
    return [event for event in events if event.seq not in undone]


def hash_entry_text(salt: str, text: str) -> str:
    """Return the salted hash that history keeps in place of an entry's text."""
    return sha256(f"{salt}:{text}")[:32]
