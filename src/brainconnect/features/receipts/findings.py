"""Finds the four things that earn a receipt in the log. Whether an entry is trusted comes later."""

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
# A recall just after midnight is not "a later day" for a correction that was made just before.
_MIN_DELAY_TO_RECALL = timedelta(hours=1)
_OUTCOME_FOR_STATUS = {
    "pending": "waits for review",
    "rejected": "was rejected",
    "archived": "was set aside",
    "erased": "was erased",
}


class ReceiptFinding(NamedTuple):
    """Something that happened to an entry `occasions` times, the last time being `at`."""

    entry_id: int
    occasions: int
    at: str
    # How a conflict ended, or what a correction replaced.
    outcome: str = ""


class _EntryState(NamedTuple):
    id: int
    scope: str
    status: str
    superseded_by: int | None


class _Correction(NamedTuple):
    replaced_id: int
    at: str
    is_undone: bool


class ReceiptFinder:
    """Searches the records since a moment, as far as one caller may see them.

    `undone` and `false_alarms` count what the searches left out, and are complete only once those
    have been read to their ends.
    """

    def __init__(
        self, tx: Transaction, actor: Actor, scopes: tuple[str, ...] | None, since: str
    ) -> None:
        self._tx = tx
        self._actor = actor
        self._scopes = scopes
        self._since = since
        self.undone = 0
        self.false_alarms = 0

    def query(self, name: str, **values: Any) -> list[tuple[Any, ...]]:
        """Run one of this feature's statements, with the parameters that they all share."""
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

    def find_conflicts(self) -> Iterator[ReceiptFinding]:
        """Yield a finding for each pair of entries that disagreed, about the side that stands.

        A pair counts once, though it may have been a challenge and then a contradiction.
        """
        caught_at = {(old_id, new_id): at for old_id, new_id, at in self.query("challenges_since")}
        challenged = set(caught_at)
        contradiction_statuses = {}
        for old_id, new_id, status, at in self.query("contradictions_since"):
            pair = (new_id, old_id) if (new_id, old_id) in caught_at else (old_id, new_id)
            caught_at.setdefault(pair, at)
            contradiction_statuses[pair] = status
        states = self._read_states({entry_id for pair in caught_at for entry_id in pair})
        for pair, at in caught_at.items():
            old, new = states[pair[0]], states[pair[1]]
            has_new_won = old.superseded_by == new.id or (
                new.status == "promoted" and old.status != "promoted"
            )
            cited, other = (new, old) if has_new_won else (old, new)
            if not (is_in_scopes(cited.scope, self._scopes) and self._actor.sees(other.scope)):
                continue
            status = contradiction_statuses.get(pair)
            has_winner = has_new_won or new.superseded_by == old.id
            are_both_promoted = old.status == new.status == "promoted"
            are_both_kept = are_both_promoted and not has_winner and status != "open"
            if status == "withdrawn" and pair not in challenged:
                self.undone += 1
            elif status == "false_positive" or are_both_kept:
                self.false_alarms += 1
            elif has_new_won:
                outcome = f"it disagreed with claim_{old.id}, and prevailed"
                yield ReceiptFinding(cited.id, 1, at, outcome)
            else:
                fate = _OUTCOME_FOR_STATUS.get(other.status, "gave way")
                yield ReceiptFinding(cited.id, 1, at, f"a proposal that disagreed with it {fate}")

    def find_repeats(self) -> Iterator[ReceiptFinding]:
        """Yield the entries that were captured again, so that nobody had to review a repeat.

        Imports, extraction, scans and episodes do not count. History does not record whether a
        repeat came by capture or from a file, so for an entry that also cites a file, a repeat
        counts only if its proposer is the client that captured it.
        """
        bulk = [
            json.dumps({"proposed_by": name}, separators=(",", ":")) for name in _BULK_PROPOSERS
        ]
        return (ReceiptFinding(*row) for row in self.query("captured_repeats_since", bulk=bulk))

    def find_useful(self) -> Iterator[ReceiptFinding]:
        """Yield the entries that were marked useful by someone who had been given them before."""
        return (ReceiptFinding(*row) for row in self.query("useful_since"))

    def find_corrections(self) -> Iterator[ReceiptFinding]:
        """Yield each entry that replaced another, with how many later days it was recalled on."""
        corrections = self._read_corrections()
        later_days: Counter[int] = Counter()
        last_recalled: dict[int, str] = {}
        recalls = self.query("recalls_of_corrections", ids=list(corrections), scanner=SCANNER)
        for entry_id, day, at in recalls:
            corrected_at = corrections[entry_id].at
            if day > corrected_at[:10] and at >= _add_min_delay(corrected_at):
                later_days[entry_id] += 1
                last_recalled[entry_id] = max(at, last_recalled.get(entry_id, ""))
        replaced = self._read_states({corrections[entry_id].replaced_id for entry_id in later_days})
        for entry_id, days in later_days.items():
            correction = corrections[entry_id]
            if correction.is_undone:
                self.undone += 1
                continue
            old = replaced[correction.replaced_id]
            old_name = f"claim_{old.id}" if self._actor.sees(old.scope) else "an entry"
            outcome = f"replaced {old_name} on {correction.at[:10]}"
            yield ReceiptFinding(entry_id, days, last_recalled[entry_id], outcome)

    def _read_corrections(self) -> dict[int, _Correction]:
        """Return the latest correction that each entry made, preferring one that was not undone."""
        corrections: dict[int, _Correction] = {}
        for old_id, at, detail, is_undone in self.query("supersessions"):
            new_id = json.loads(detail).get("after", {}).get("superseded_by")
            if not new_id:
                continue
            earlier = corrections.get(new_id)
            if earlier is None or earlier.is_undone or not is_undone:
                corrections[new_id] = _Correction(old_id, at, bool(is_undone))
        return corrections

    def _read_states(self, ids: set[int]) -> dict[int, _EntryState]:
        return {row[0]: _EntryState(*row) for row in self.query("standing_of_sides", ids=list(ids))}


def _add_min_delay(moment: str) -> str:
    return times.to_timestamp(datetime.fromisoformat(moment) + _MIN_DELAY_TO_RECALL)
