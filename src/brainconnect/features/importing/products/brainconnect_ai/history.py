"""Tells what happened to a claim or a candidate, from the dates and names in its rows."""

from dataclasses import replace
from typing import Any

from brainconnect.core.ledger.propose import opening_details
from brainconnect.core.model.entry import Entry
from brainconnect.features.exchange.records import Happening
from brainconnect.features.importing.products.brainconnect_ai.database import Row
from brainconnect.features.importing.products.reading import label, moment, prose

# Stands for the gate, and for a reviewer whose name was not recorded.
NOBODY = "brainconnect-ai"
_UNDATED = "1970-01-01T00:00:00Z"


class Life:
    """An entry, and the events that lead to its state."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.events: list[Happening] = []
        self._tell("proposed", entry.recorded_at, entry.proposed_by, opening_details(entry))

    def change(
        self, action: str, at: str | None, by: str | None, note: str = "", **after: Any
    ) -> None:
        self._tell(action, at, by, {"after": after}, note)
        self.entry = replace(self.entry, **after)

    def review(
        self, status: str, at: str | None, by: str | None, note: str = "", **after: Any
    ) -> None:
        if status == "promoted":
            after["verified_seq"] = len(self.events) + 1
        signed = {"reviewed_at": at or self.entry.recorded_at, "reviewed_by": by or NOBODY}
        self.change(status, at, by, note, status=status, **signed, **after)

    def hear(self, feedback: Row) -> None:
        details = {
            "feedback": label(feedback, "feedback"),
            "type": label(feedback, "actor_type"),
            "task": label(feedback, "task_id"),
        }
        given = {name: value for name, value in details.items() if value}
        at, by = moment(feedback, "created_at"), label(feedback, "actor_id")
        self._tell("feedback", at, by, given, prose(feedback, "note"))

    def history(self) -> tuple[Happening, ...]:
        """Feedback takes its place in time among the decisions, whose order stays as it is."""
        told = [one for one in self.events if one.action != "feedback"]
        for one in (one for one in self.events if one.action == "feedback"):
            later = (n for n, other in enumerate(told) if n > 1 and other.at > one.at)
            told.insert(next(later, len(told)), one)
        return tuple(told)

    def _tell(
        self, action: str, at: str | None, by: str | None, details: dict[str, Any], note: str = ""
    ) -> None:
        self.events.append(
            Happening(
                seq=len(self.events) + 1,
                at=at or self.entry.recorded_at,
                actor=by or NOBODY,
                action=action,
                details=details,
                note=note or None,
            )
        )


def created(row: Row) -> str:
    return moment(row, "created_at") or _UNDATED
