"""Rebuilds the events and contradictions of a wiki.db from the dates and names in its rows."""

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
        self._add_event(
            "proposed", entry.recorded_at, entry.proposed_by, make_opening_details(entry)
        )

    def change(
        self, action: str, at: str | None, by: str | None, note: str = "", **after: Any
    ) -> None:
        """Add an event that sets these fields, and apply it to the entry."""
        self._add_event(action, at, by, {"after": after}, note)
        self.entry = replace(self.entry, **after)

    def review(
        self, status: str, at: str | None, by: str | None, note: str = "", **after: Any
    ) -> None:
        """Add a review that gives the entry this status."""
        if status == "promoted":
            after["verified_seq"] = len(self.events) + 1
        review_fields = {
            "reviewed_at": at or self.entry.recorded_at,
            "reviewed_by": by or UNKNOWN_ACTOR,
        }
        self.change(status, at, by, note, status=status, **review_fields, **after)

    def add_feedback(self, feedback: Row) -> None:
        """Add an event for a row of `recall_feedback`."""
        details = {
            "feedback": read_label(feedback, "feedback"),
            "type": read_label(feedback, "actor_type"),
            "task": read_label(feedback, "task_id"),
        }
        details = {name: value for name, value in details.items() if value}
        at = read_time(feedback, "created_at")
        by = read_label(feedback, "actor_id")
        self._add_event("feedback", at, by, details, read_text_field(feedback, "note"))

    def history(self) -> tuple[ExportedEvent, ...]:
        """Return the events: the decisions in their order, and feedback among them by time."""
        history = [event for event in self.events if event.action != "feedback"]
        for feedback in self.events:
            if feedback.action == "feedback":
                # It comes after the first two events, which are the proposal and the promotion.
                later = (
                    index for index in range(2, len(history)) if history[index].at > feedback.at
                )
                history.insert(next(later, len(history)), feedback)
        return tuple(history)

    def _add_event(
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


class ContradictionConverter:
    """Converts contradictions, and finds the promoted claims that have to stay pending.

    In brainconnect-ai, even a pending rival kept a claim from being trusted. Here a contradiction
    needs two promoted entries, so such a claim would become trusted if it were promoted.
    """

    def __init__(self, rows: list[Row], claims: dict[Any, Row]) -> None:
        self._claims = claims
        # The contradictions of each claim.
        self._rows: defaultdict[Any, list[Row]] = defaultdict(list)
        for row in rows:
            for side in _sides(row):
                self._rows[side].append(row)
        # The claims that stay pending. Each one that does keeps its own rivals pending too.
        self.disputed_ids: set[Any] = set()
        unvisited = [side for side in self._rows if not self._is_promotable(side)]
        while unvisited:
            open_rows = filter(_is_open, self._rows[unvisited.pop()])
            sides = {side for row in open_rows for side in _sides(row)}
            newly_disputed = {side for side in sides - self.disputed_ids if self._is_promoted(side)}
            self.disputed_ids |= newly_disputed
            unvisited += newly_disputed

    def convert_for(self, claim_id: int) -> tuple[ExportedContradiction, ...]:
        """Return those of a claim's contradictions that can be imported."""
        return tuple(self._convert(row) for row in self._rows[claim_id] if self._can_import(row))

    def _can_import(self, row: Row) -> bool:
        sides = _sides(row)
        both_stay_promoted = all(
            self._is_promoted(side) and side not in self.disputed_ids for side in sides
        )
        has_both_claims = len(sides) == 2 and sides <= self._claims.keys()
        return has_both_claims and (both_stay_promoted or not _is_open(row))

    def _is_promoted(self, claim_id: object) -> bool:
        return self._claims.get(claim_id, {}).get("status") == "promoted"

    def _is_promotable(self, claim_id: object) -> bool:
        """Return whether a claim was promoted, and passes our safety scan."""
        if not self._is_promoted(claim_id):
            return False
        _, withheld_spans, _ = screen_source(str(self._claims[claim_id].get("text")))
        return not withheld_spans

    def _convert(self, row: Row) -> ExportedContradiction:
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


def read_created_at(row: Row) -> str:
    """Return when a row was created, or the start of 1970 if it does not say."""
    return read_time(row, "created_at") or _UNDATED


def _sides(row: Row) -> set[Any]:
    return {row.get("claim_a"), row.get("claim_b")}


def _is_open(row: Row) -> bool:
    return row.get("status") not in _CLOSED_STATUSES
