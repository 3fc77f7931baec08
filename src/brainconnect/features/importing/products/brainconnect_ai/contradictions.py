"""A wiki.db's contradictions. There, even a pending rival kept a claim from being trusted."""

from collections import defaultdict
from typing import Any

from brainconnect.core.model.entry import ContradictionStatus
from brainconnect.core.safety.screen import screened_source
from brainconnect.features.exchange.records import Dispute, Happening
from brainconnect.features.importing.products.brainconnect_ai.database import Row
from brainconnect.features.importing.products.brainconnect_ai.history import NOBODY, created
from brainconnect.features.importing.products.reading import label, moment, prose

_CLOSED: tuple[ContradictionStatus, ...] = ("resolved", "false_positive")


class Contradictions:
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

    def of(self, number: int) -> tuple[Dispute, ...]:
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
        return is_promoted and not screened_source(str(self._claims[number].get("text")))[1]

    def _converted(self, row: Row) -> Dispute:
        opened_at = created(self._claims[row["claim_b"]])
        history = [Happening(seq=1, at=opened_at, actor=NOBODY, action="contradiction_open")]
        if not _is_open(row):
            history.append(
                Happening(
                    seq=2,
                    at=moment(row, "resolved_at") or opened_at,
                    actor=label(row, "resolved_by") or NOBODY,
                    action=f"contradiction_{row['status']}",
                    note=prose(row, "resolution") or None,
                )
            )
        return Dispute(
            id=row["id"],
            claim_a=row["claim_a"],
            claim_b=row["claim_b"],
            status="open" if _is_open(row) else row["status"],
            history=tuple(history),
        )


def _sides(row: Row) -> set[Any]:
    return {row.get("claim_a"), row.get("claim_b")}


def _is_open(row: Row) -> bool:
    return row.get("status") not in _CLOSED
