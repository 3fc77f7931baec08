"""The four things that earn a receipt, found in the log. Trust is checked afterwards."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from brainconnect.core.ledger import access
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.scope import is_in_scopes
from brainconnect.core.model.selection import LISTING_CLIENT
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.projects.records import SCANNER

_BULK_PROPOSERS = ("import", "consolidate", SCANNER)
# A sitting that runs past midnight is still one occasion.
_ANOTHER_OCCASION = timedelta(hours=1)
_FATES = {
    "pending": "waits for review",
    "rejected": "was rejected",
    "archived": "was set aside",
    "erased": "was erased",
}


class ReceiptFinding(NamedTuple):
    entry_id: int
    occasions: int
    at: str
    # How a conflict ended, or what a correction replaced.
    outcome: str = ""


class _Side(NamedTuple):
    id: int
    scope: str
    status: str
    superseded_by: int | None


class ReceiptFinder:
    """One caller's view of the records since a moment."""

    def __init__(
        self, tx: Transaction, actor: Actor, scopes: tuple[str, ...] | None, since: str
    ) -> None:
        self._tx = tx
        self._actor = actor
        self._scopes = scopes
        self._since = since
        self.undone = 0
        self.false_alarms = 0

    def rows(self, name: str, **values: Any) -> list[tuple[Any, ...]]:
        return self._tx.rows(
            name,
            **access.scope_parameters(self._scopes),
            since=self._since,
            first_day=self._since[:10],
            is_reviewer=int(self._actor.may("review")),
            author=self._actor.name,
            listing=LISTING_CLIENT,
            kinds=STATEMENT_KINDS,
            **values,
        )

    def conflicts(self) -> Iterator[ReceiptFinding]:
        """One for each pair, though it may have been a challenge and then a contradiction."""
        caught = {(old, new): at for old, new, at in self.rows("challenges_since")}
        challenged, rulings = set(caught), {}
        for old, new, status, at in self.rows("contradictions_since"):
            pair = (new, old) if (new, old) in caught else (old, new)
            caught.setdefault(pair, at)
            rulings[pair] = status
        sides = self._sides({side for pair in caught for side in pair})
        for pair, at in caught.items():
            old, new = sides[pair[0]], sides[pair[1]]
            has_won = old.superseded_by == new.id or (
                new.status == "promoted" and old.status != "promoted"
            )
            cited, other = (new, old) if has_won else (old, new)
            if not (self._covers(cited.scope) and self._actor.sees(other.scope)):
                continue
            ruling = rulings.get(pair)
            are_both_kept = old.status == new.status == "promoted" and not (
                has_won or ruling == "open" or new.superseded_by == old.id
            )
            if ruling == "withdrawn" and pair not in challenged:
                self.undone += 1
            elif ruling == "false_positive" or are_both_kept:
                self.false_alarms += 1
            elif has_won:
                yield ReceiptFinding(
                    cited.id, 1, at, f"it disagreed with claim_{old.id}, and prevailed"
                )
            else:
                fate = _FATES.get(other.status, "gave way")
                yield ReceiptFinding(cited.id, 1, at, f"a proposal that disagreed with it {fate}")

    def repeats(self) -> Iterator[ReceiptFinding]:
        bulk = [json.dumps({"proposed_by": one}, separators=(",", ":")) for one in _BULK_PROPOSERS]
        return (ReceiptFinding(*row) for row in self.rows("captured_repeats_since", bulk=bulk))

    def useful(self) -> Iterator[ReceiptFinding]:
        return (ReceiptFinding(*row) for row in self.rows("useful_since"))

    def corrections(self) -> Iterator[ReceiptFinding]:
        """Each entry that took over from another, with the later days on which it was recalled."""
        made: dict[int, tuple[int, str, bool]] = {}
        for old_id, at, detail, is_undone in self.rows("supersessions"):
            new_id = json.loads(detail).get("after", {}).get("superseded_by")
            if new_id and not (is_undone and new_id in made and not made[new_id][2]):
                made[new_id] = old_id, at, bool(is_undone)
        days, last = Counter[int](), dict[int, str]()
        for new_id, day, at in self.rows("recalls_of_corrections", ids=list(made), scanner=SCANNER):
            made_at = made[new_id][1]
            if day > made_at[:10] and at >= _later(made_at):
                days[new_id] += 1
                last[new_id] = max(at, last.get(new_id, ""))
        replaced = self._sides({made[new_id][0] for new_id in days})
        for new_id, count in days.items():
            old_id, at, is_undone = made[new_id]
            if is_undone:
                self.undone += 1
            else:
                old = f"claim_{old_id}" if self._actor.sees(replaced[old_id].scope) else "an entry"
                yield ReceiptFinding(new_id, count, last[new_id], f"replaced {old} on {at[:10]}")

    def _covers(self, scope: str) -> bool:
        return is_in_scopes(scope, self._scopes)

    def _sides(self, ids: set[int]) -> dict[int, _Side]:
        return {row[0]: _Side(*row) for row in self.rows("standing_of_sides", ids=list(ids))}


def _later(moment: str) -> str:
    return times.to_timestamp(datetime.fromisoformat(moment) + _ANOTHER_OCCASION)
