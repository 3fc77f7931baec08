"""Lists the pairs of rivals that wait for a person, and carries out the person's answer.

"Both hold" is stored as a contradiction that was dismissed at once. So it has its event, can be
undone, and travels wherever the ledger's history does.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

from brainconnect.core.ledger import access, review, state, verdicts
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.verdicts import Suspicion
from brainconnect.core.model import times
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.rivals import Rival, RivalPair
from brainconnect.core.model.scope import describe_scope_change
from brainconnect.core.safety.screen import screen_text_for_reader
from brainconnect.core.store.transaction import Transaction


class OpenPair(NamedTuple):
    """Two trusted rivals, as they are stored."""

    older: Entry
    newer: Entry
    suspicion: Suspicion


def read_open_suspicions(tx: Transaction, scopes: tuple[str, ...] | None) -> list[Suspicion]:
    """Return one verdict for each pair that waits with both sides in these scopes."""
    rows = tx.rows("open_rivals", now=times.now(), **access.scope_parameters(scopes))
    return [Suspicion._make(row) for row in rows]


def load_pairs(tx: Transaction, suspicions: Sequence[Suspicion]) -> list[OpenPair]:
    """Return each verdict with its two entries, the older first."""
    if not suspicions:
        return []
    sides = tx.entries_by_id({side for each in suspicions for side in each[:2]})
    ages = verdicts.read_ages(tx, sides)
    pairs = []
    for each in suspicions:
        older_id, newer_id = sorted((each.entry_id, each.other_id), key=ages.__getitem__)
        pairs.append(OpenPair(sides[older_id], sides[newer_id], each))
    return pairs


def describe_pair(tx: Transaction, pair: OpenPair) -> RivalPair:
    """Describe a pair for a reviewer who may see both sides."""
    older, newer, suspicion = pair
    ages = verdicts.read_ages(tx, {older.id: older, newer.id: newer})

    def describe(side: Entry) -> Rival:
        date = times.format_day(ages[side.id][0])
        return Rival(id=side.ref, text=screen_text_for_reader(side), scope=side.scope, date=date)

    return RivalPair(
        older=describe(older),
        newer=describe(newer),
        reason=suspicion.explain(older, newer),
        scope_warning=describe_scope_change(older.ref, older.scope, newer.scope),
    )


def get_pair(tx: Transaction, first: Entry, second: Entry) -> OpenPair:
    """Return the open pair of these two entries, or raise StateConflict if they are none."""
    open_ones = read_open_suspicions(tx, (first.scope, second.scope))
    matching = [each for each in open_ones if set(each[:2]) == {first.id, second.id}]
    if not matching:
        raise StateConflict(
            f"{first.ref} and {second.ref} are not rivals, or are settled already; "
            "see `brainconnect rivals list`."
        )
    return load_pairs(tx, matching)[0]


def settle(journal: Journal, pair: OpenPair, keep: int | None) -> None:
    """Keep one of two rivals, or with None both.

    The older is superseded if it goes. The newer is rejected, since then it never held.
    """
    older, newer, _ = pair
    if keep == newer.id:
        review.supersede(journal, older, newer)
    elif keep == older.id:
        review.reject(journal, newer, note=journal.note or f"kept {older.ref}")
    elif keep is None:
        dismissed = state.add_contradiction(journal, older, newer, "false_positive")
        access.require_may_resolve(journal.tx, journal.actor, dismissed)
    else:
        raise InvalidRequest(
            f"Entry {keep} is not one of the two; keep {older.ref} or {newer.ref}."
        )


def dismiss_suspicions(journal: Journal, entry: Entry, only: Container[int] | None = None) -> None:
    """Record that a fact holds together with the facts that it is suspected of differing from."""
    for suspicion in verdicts.read_suspicions(journal.tx, [entry.id]):
        if suspicion.outcome != "outdates" or not (only is None or suspicion.other_id in only):
            continue
        other = journal.tx.entry(suspicion.other_id)
        if entry.status == other.status == "promoted" and journal.actor.sees(other.scope):
            state.add_contradiction(journal, other, entry, "false_positive")
