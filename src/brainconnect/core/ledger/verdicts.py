"""Stores and reads the judge's verdicts, and keeps the queue of the statements that wait for it.

A verdict is about a pair, in no order. Which of the two is the newer is worked out on each read,
since a person can make an old wish the latest by typing it again.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from brainconnect.core.ledger.wishes import TYPED_ORIGIN
from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.entry import KINDS, STATEMENT_KINDS, Entry
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction

Outcome = Literal["outdates", "unsure", "compatible"]
# Stands in for a judge's version where the ledger itself knows that two facts are rivals.
CERTAIN = "certain"
_CLAUSE_CHARACTERS = 160


class Suspicion(NamedTuple):
    """A verdict that did not clear a pair, seen from the side of `entry_id`."""

    entry_id: int
    other_id: int
    outcome: Outcome
    # The judge's probability, in thousandths.
    score: int
    # The clause that differs, as a range of characters in one of the two. It may be empty.
    clause_of: int
    clause_start: int = 0
    clause_end: int = 0

    def explain(self, *sides: Entry) -> str | None:
        """Return a reason that quotes the clause, given the two entries as they are stored."""
        text = next(side.text for side in sides if side.id == self.clause_of)
        clause = text[self.clause_start : self.clause_end].strip()
        # A clause may hold a piece of a secret that only the whole text gives away.
        if not clause or clause not in mask_secrets(text):
            return None
        return f"they seem to differ on “{to_one_line(clause, _CLAUSE_CHARACTERS)}”"


def queue_if_changed(tx: Transaction, before: Entry | None, after: Entry) -> None:
    """Queue a statement that is new, or that has new neighbours by its status or its scope."""
    has_changed = before is None or (before.status, before.scope) != (after.status, after.scope)
    if has_changed and KINDS[after.kind].statement and after.status in ("pending", "promoted"):
        tx.run("queue_for_judge", id=after.id)


def queue_everything(tx: Transaction) -> None:
    """Queue every statement behind those that wait. A pair that has a verdict keeps it."""
    tx.run("queue_all_for_judge", kinds=STATEMENT_KINDS)


def put_verdict(tx: Transaction, judge: str, verdict: Suspicion) -> None:
    """Store a pair's verdict, in place of any earlier one."""
    first_id, second_id = sorted((verdict.entry_id, verdict.other_id))
    tx.run("put_verdict", **verdict._asdict(), first_id=first_id, second_id=second_id, judge=judge)


def make_certain(first_id: int, second_id: int) -> Suspicion:
    """Return the verdict on two facts that are known to be rivals without the judge."""
    return Suspicion(first_id, second_id, "outdates", 1_000, first_id)


def mark_as_rivals(tx: Transaction, first_id: int, second_id: int) -> None:
    """Record that two facts are rivals for certain."""
    put_verdict(tx, CERTAIN, make_certain(first_id, second_id))


def read_suspicions(tx: Transaction, ids: Iterable[int]) -> list[Suspicion]:
    """Return what is suspected about these entries, the likeliest first.

    Left out are the pairs that a person has dismissed, that are in an open contradiction, or that
    no reader could be given together. The other side may have any status, and any scope.
    """
    return [Suspicion._make(row) for row in tx.rows("suspicions_about", ids=list(ids))]


def read_ages(tx: Transaction, entries: Mapping[int, Entry]) -> dict[int, tuple[str, int]]:
    """Return for each entry when it was stated, and its id to break a tie. The newer is greater.

    That is when it began to hold, or else when it was said or last typed, or else recorded.
    """
    typed_at: dict[int, str] = dict(tx.rows("last_typed", ids=list(entries), origin=TYPED_ORIGIN))
    ages = {}
    for entry in entries.values():
        # A promotion that supersedes sets a start, which tells only when the person got to it.
        start = None if entry.valid_from == entry.reviewed_at else entry.valid_from
        moment = start or typed_at.get(entry.id) or entry.occurred_at or entry.recorded_at
        ages[entry.id] = (moment, entry.id)
    return ages
