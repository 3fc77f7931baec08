"""What ties an application to its preview. A plan's name is no credential."""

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

_NAME = re.compile(r"([mw])([0-6])[0-9a-f]{10}")


@dataclass(frozen=True)
class PlanInputs:
    """All that a plan depends on, besides the ledger. Ages are counted in whole UTC days."""

    scopes: tuple[str, ...] | None
    limit: int
    day: date
    compared_by: ComparedBy = "words"
    pending_author: str | None = None
    conversations_of: tuple[str, ...] | None = None

    def days_back(self, days: int) -> str:
        return (self.day - timedelta(days=days)).isoformat()

    def current(self, kinds: tuple[str, ...] | None, *statuses: Status) -> Selection:
        end_of_day = f"{self.day}T23:59:59Z"
        return Selection(
            statuses=statuses,
            scopes=self.scopes,
            kinds=kinds,
            valid_at=end_of_day,
            pending_author=self.pending_author,
            conversations_of=self.conversations_of,
        )

    def name_for(self, changes: object) -> str:
        digest = hashlib.sha256(json.dumps(changes).encode()).hexdigest()[:10]
        return f"{self.compared_by[0]}{self.day.weekday()}{digest}"

    def as_previewed(self, name: str) -> "PlanInputs":
        """Reckon as the preview did, though midnight has passed or the model has loaded since."""
        parts = _NAME.fullmatch(name) if isinstance(name, str) else None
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
    name: str
    preview: R
    # The entries that it changes or relies on.
    involved: list[int]


def take_first(found: Iterable[T], limit: int) -> tuple[list[T], bool]:
    """The first few, and whether there are more."""
    taken = list(islice(found, limit + 1))
    return taken[:limit], len(taken) > limit


def make_entry_reader(tx: Transaction) -> Callable[[int], Entry | None]:
    """Returns what reads an entry, masked, unless it is disputed or in quarantine."""
    disputed = {side for one in list_open_contradictions(tx) for side in (one.claim_a, one.claim_b)}
    return lambda entry_id: None if entry_id in disputed else screen_for_reader(tx.entry(entry_id))


def read_last_event(tx: Transaction) -> int:
    return int(tx.value("last_event") or 0)


def require_same(plan: CurationPlan[R], given: str) -> None:
    if plan.name != given:
        raise _outdated()


def require_untouched(tx: Transaction, plan: CurationPlan[R], since: int) -> None:
    """A plan is worked out before the write lock is taken, so a decision may have come between."""
    ids = plan.involved
    if ids and (
        tx.value("any_event_since", after=since, ids=ids) or find_open_contradictions(tx, ids)
    ):
        raise _outdated()


def _outdated() -> StateConflict:
    return StateConflict(
        "That plan is not what would happen now: it was applied already, the ledger has changed, "
        "or the options differ. Look at the preview again, and apply the plan it names."
    )


def read_consolidations(tx: Transaction) -> dict[int, int]:
    """The proposal that each episode went into."""
    return {
        episode: proposal
        for proposal, detail in tx.rows("standing_consolidations")
        for episode in json.loads(detail)["episodes"]
    }
