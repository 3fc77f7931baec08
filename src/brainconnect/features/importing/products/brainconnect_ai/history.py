"""Tells what happened to a claim or a candidate, from the dates and names in its rows."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger.propose import make_opening_details
from brainconnect.core.model.entry import ContradictionStatus, Entry
from brainconnect.core.safety.screen import screen_source
from brainconnect.features.exchange.records import ExportedContradiction, ExportedEvent
from brainconnect.features.importing.products.brainconnect_ai.database import Row
from brainconnect.features.importing.products.fields import read_label, read_text_field, read_time

# Stands for the gate, and for a reviewer whose name was not recorded.
UNKNOWN_ACTOR = "brainconnect-ai"
_UNDATED = "1970-01-01T00:00:00Z"
_CLOSED_STATUSES: tuple[ContradictionStatus, ...] = ("resolved", "false_positive")


class HistoryBuilder:
    """An entry, and the events that lead to its state."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.events: list[ExportedEvent] = []
        self._tell("proposed", entry.recorded_at, entry.proposed_by, make_opening_details(entry))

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
        signed = {"reviewed_at": at or self.entry.recorded_at, "reviewed_by": by or UNKNOWN_ACTOR}
        self.change(status, at, by, note, status=status, **signed, **after)

    def hear(self, feedback: Row) -> None:
        details = {
            "feedback": read_label(feedback, "feedback"),
            "type": read_label(feedback, "actor_type"),
            "task": read_label(feedback, "task_id"),
        }
        given = {name: value for name, value in details.items() if value}
        at, by = read_time(feedback, "created_at"), read_label(feedback, "actor_id")
        self._tell("feedback", at, by, given, read_text_field(feedback, "note"))

    def history(self) -> tuple[ExportedEvent, ...]:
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
            ExportedEvent(
                seq=len(self.events) + 1,
                at=at or self.entry.recorded_at,
                actor=by or UNKNOWN_ACTOR,
                action=action,
                details=details,
                note=note or None,
            )
        )


def read_created_at(row: Row) -> str:
    return read_time(row, "created_at") or _UNDATED


class ContradictionConverter:
    def __init__(self, rows: list[Row], claims: dict[Any, Row]) -> None:
        self._claims = claims
        self._rows: defaultdict[Any, list[Row]] = defaultdict(list)
        for row in rows:
            for side in _sides(row):
                self._rows[side].append(row)
        # Here a contradiction needs two promoted entries. Without one, these would be trusted.
        self.held: set[Any] = set()
        waiting = [side for side in self._rows if not self._is_promotable(side)]
        while waiting:
            rivals = {s for row in self._rows[waiting.pop()] if _is_open(row) for s in _sides(row)}
            found = {one for one in rivals - self.held if self._is_promoted(one)}
            self.held |= found
            waiting += found

    def of(self, number: int) -> tuple[ExportedContradiction, ...]:
        return tuple(self._converted(row) for row in self._rows[number] if self._carries(row))

    def _carries(self, row: Row) -> bool:
        sides = _sides(row)
        is_live = all(self._is_promoted(side) and side not in self.held for side in sides)
        is_whole = len(sides) == 2 and sides <= self._claims.keys()
        return is_whole and (is_live or not _is_open(row))

    def _is_promoted(self, number: object) -> bool:
        return self._claims.get(number, {}).get("status") == "promoted"

    def _is_promotable(self, number: object) -> bool:
        is_promoted = self._is_promoted(number)
        return is_promoted and not screen_source(str(self._claims[number].get("text")))[1]

    def _converted(self, row: Row) -> ExportedContradiction:
        opened_at = read_created_at(self._claims[row["claim_b"]])
        history = [
            ExportedEvent(seq=1, at=opened_at, actor=UNKNOWN_ACTOR, action="contradiction_open")
        ]
        if not _is_open(row):
            history.append(
                ExportedEvent(
                    seq=2,
                    at=read_time(row, "resolved_at") or opened_at,
                    actor=read_label(row, "resolved_by") or UNKNOWN_ACTOR,
                    action=f"contradiction_{row['status']}",
                    note=read_text_field(row, "resolution") or None,
                )
            )
        return ExportedContradiction(
            id=row["id"],
            claim_a=row["claim_a"],
            claim_b=row["claim_b"],
            status="open" if _is_open(row) else row["status"],
            history=tuple(history),
        )


def _sides(row: Row) -> set[Any]:
    return {row.get("claim_a"), row.get("claim_b")}


def _is_open(row: Row) -> bool:
    return row.get("status") not in _CLOSED_STATUSES
