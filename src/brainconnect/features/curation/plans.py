"""Ties the applying of a plan to the preview that showed it.

A plan is not stored. Its name holds a hash of its changes, and to apply it they are worked out
again and compared. The name is no credential.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import islice
from typing import Generic, TypeVar

from brainconnect.core.ledger.conflicts import find_open_contradictions, list_open_contradictions
from brainconnect.core.model.entry import Entry, Status
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import screen_for_reader
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation.records import ComparedBy

T = TypeVar("T")
R = TypeVar("R")

# Whether it compared by meaning or by words, the day of the week, and the hash of its changes.
_PLAN_NAME = re.compile(r"([mw])([0-6])[0-9a-f]{10}")


@dataclass(frozen=True)
class PlanInputs:
    """All that a plan depends on, besides the ledger. Ages are counted in whole UTC days."""

    scopes: tuple[str, ...] | None
    limit: int
    day: date
    compared_by: ComparedBy = "words"
    pending_author: str | None = None
    conversations_of: tuple[str, ...] | None = None

    def date_days_ago(self, days: int) -> str:
        """Return the date that is this many days before the plan's day."""
        return (self.day - timedelta(days=days)).isoformat()

    def select_current(self, kinds: tuple[str, ...] | None, *statuses: Status) -> Selection:
        """Select the entries of these kinds and statuses that are valid at the end of the day."""
        end_of_day = f"{self.day}T23:59:59Z"
        return Selection(
            statuses=statuses,
            scopes=self.scopes,
            kinds=kinds,
            valid_at=end_of_day,
            pending_author=self.pending_author,
            conversations_of=self.conversations_of,
        )

    def name_plan(self, changes: object) -> str:
        """Return the name of the plan that makes these changes."""
        digest = hashlib.sha256(json.dumps(changes).encode()).hexdigest()[:10]
        return f"{self.compared_by[0]}{self.day.weekday()}{digest}"

    def as_previewed(self, name: str) -> "PlanInputs":
        """Return the inputs that the preview of the named plan had.

        Midnight may have passed since, or the embedding model may have loaded.
        """
        parts = _PLAN_NAME.fullmatch(name) if isinstance(name, str) else None
        if parts is None:
            raise InvalidRequest("That is not a plan; run the preview, and give the plan it names.")
        yesterday = self.day - timedelta(days=1)
        return replace(
            self,
            day=yesterday if int(parts[2]) == yesterday.weekday() else self.day,
            compared_by="meaning" if parts[1] == "m" else "words",
        )


@dataclass(frozen=True)
class CurationPlan(Generic[R]):
    """A preview, with what is needed to check that it still holds."""

    name: str
    preview: R
    # The entries that it changes or relies on.
    involved: list[int]


def take_first(items: Iterable[T], limit: int) -> tuple[list[T], bool]:
    """Return up to `limit` items, and whether there are more."""
    taken = list(islice(items, limit + 1))
    return taken[:limit], len(taken) > limit


def make_entry_reader(tx: Transaction) -> Callable[[int], Entry | None]:
    """Return a function that reads an entry, masked, or None if it is disputed or quarantined."""
    contradictions = list_open_contradictions(tx)
    disputed = {side for row in contradictions for side in (row.claim_a, row.claim_b)}

    def read_entry(entry_id: int) -> Entry | None:
        return None if entry_id in disputed else screen_for_reader(tx.entry(entry_id))

    return read_entry


def read_last_event(tx: Transaction) -> int:
    """Return the number of the latest event, or 0 in an empty ledger."""
    return int(tx.value("last_event") or 0)


def require_same(plan: CurationPlan[R], name: str) -> None:
    """Refuse if the plan that was just worked out is not the one that the caller named."""
    if plan.name != name:
        raise _build_outdated_error()


def require_untouched(tx: Transaction, plan: CurationPlan[R], since: int) -> None:
    """Refuse if any of a plan's entries has a later event than `since`, or is disputed.

    A plan is worked out before the write lock is taken, so a decision may have come between.
    """
    ids = plan.involved
    if not ids:
        return
    if tx.value("any_event_since", after=since, ids=ids) or find_open_contradictions(tx, ids):
        raise _build_outdated_error()


def read_consolidations(tx: Transaction) -> dict[int, int]:
    """Return, for each episode that was consolidated, the id of the proposal that it went into."""
    return {
        episode: proposal
        for proposal, detail in tx.rows("standing_consolidations")
        for episode in json.loads(detail)["episodes"]
    }


def _build_outdated_error() -> StateConflict:
    return StateConflict(
        "That plan is not what would happen now: it was applied already, the ledger has changed, "
        "or the options differ. Look at the preview again, and apply the plan it names."
    )
