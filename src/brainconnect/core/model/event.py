"""History's record. Events hold no entry text, so text can be erased and the chain still holds."""

import json
from typing import Any, NamedTuple

from brainconnect.core.model.text import sha256
from brainconnect.core.model.times import restore_end


class Event(NamedTuple):
    seq: int
    at: str
    actor: str
    action: str
    decision: int | None
    subject: int | None
    entry_id: int | None
    contradiction_id: int | None
    undoes: int | None
    # JSON, kept as the text that was hashed. A change of state has `before` and `after`.
    detail: str
    hash: str = ""
    note: str | None = None

    @property
    def details(self) -> dict[str, Any]:
        details: dict[str, Any] = json.loads(self.detail)
        # The text is hashed and cannot be mended, so it is mended each time that it is read.
        for state in (details.get("before"), details.get("after")):
            if state and "valid_until" in state:
                state["valid_until"] = restore_end(state["valid_until"])
        return details

    @property
    def credited(self) -> str:
        """The name that the caller asked to credit, else the caller's own."""
        return str(self.details.get("by", self.actor))

    def compute_hash(self, previous_hash: str) -> str:
        """The hash this event must have: of the one before, and its own fields up to `detail`."""
        return sha256(json.dumps([previous_hash, *self[:-2]]))


def drop_undone(events: list[Event]) -> list[Event]:
    undone = {event.undoes for event in events}
    return [event for event in events if event.seq not in undone]


def hash_entry_text(salt: str, text: str) -> str:
    return sha256(f"{salt}:{text}")[:32]
