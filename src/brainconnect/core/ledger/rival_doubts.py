"""Words the doubts with which two rivals point to each other.

The older one's doubt holds the newer one's text. So no limit, budget or filter can part the two,
on any path that shows doubts.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from brainconnect.core.ledger import verdicts
from brainconnect.core.ledger.conflicts import find_open_contradictions
from brainconnect.core.ledger.verdicts import Suspicion
from brainconnect.core.model import times
from brainconnect.core.model.entry import KINDS, Entry
from brainconnect.core.model.rivals import MAY_REPLACE, OUTDATED_BY, SEE_NEWER, format_pointer
from brainconnect.core.model.scope import covers_all_people, is_personal
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen
from brainconnect.core.search.excerpts import pick_excerpt
from brainconnect.core.store.transaction import Transaction

# These keep a fact with its rivals within a hook's budget. Beyond the quoted, only ids are given.
_QUOTE_BYTES = 320
_MOST_QUOTED = 2
_MOST_NAMED = 4


def describe_rivals(
    tx: Transaction, entries: Sequence[Entry], selection: Selection
) -> dict[int, tuple[str, ...]]:
    """Return, by id, the doubts that name each entry's rivals among what the reader may have."""
    statements = [entry for entry in entries if KINDS[entry.kind].statement]
    suspicions = verdicts.read_suspicions(tx, (e.id for e in statements)) if statements else []
    if not suspicions:
        return {}
    finder = _RivalFinder(tx, selection)
    finder.add(suspicions)
    # A newer fact may be outdated in its turn, and must not be given alone either.
    further_ids = {each.other_id for each in suspicions} - {entry.id for entry in statements}
    finder.add(verdicts.read_suspicions(tx, further_ids))
    described = {entry.id: tuple(finder.describe(entry)) for entry in statements}
    return {entry_id: doubts for entry_id, doubts in described.items() if doubts}


class _RivalFinder:
    """Holds the suspicions about some entries, with the other sides that a reader may have."""

    def __init__(self, tx: Transaction, selection: Selection) -> None:
        self._tx = tx
        self._selection = selection
        # A rival is given whatever its kind, tags or confidence, which are only about relevance.
        self._reviewed = Selection(
            statuses=("promoted", "superseded"),
            scopes=selection.scopes,
            valid_at=selection.valid_at or times.now(),
        )
        self._suspicions: dict[int, list[Suspicion]] = defaultdict(list)
        self._ages: dict[int, tuple[str, int]] = {}
        # With their secrets masked.
        self._readable: dict[int, Entry] = {}

    def add(self, suspicions: Sequence[Suspicion]) -> None:
        """Take in more suspicions, and read their other sides."""
        if not suspicions:
            return
        tx = self._tx
        ids = {side for each in suspicions for side in (each.entry_id, each.other_id)}
        sides = tx.entries_by_id(ids - self._ages.keys())
        self._ages |= verdicts.read_ages(tx, sides)
        pending_ids = [side.id for side in sides.values() if side.status == "pending"]
        admitted = tx.admitted_entries(pending_ids, self._selection)
        admitted |= {side.id: side for side in sides.values() if self._reviewed.admits(side)}
        disputed = find_open_contradictions(tx, list(admitted))
        for side in admitted.values():
            screen = Screen("memory_recall")
            masked, _ = screen.entry(side, [])
            if not (side.id in disputed or screen.withholds(masked) or self._came_later(side)):
                self._readable[side.id] = masked
        for each in suspicions:
            self._suspicions[each.entry_id].append(each)

    def describe(self, entry: Entry) -> Iterator[str]:
        """Yield an entry's doubts: the newer facts with their text, and then the older by id."""
        direct = self._find(entry, "outdates", newer=True)
        further = [
            latest
            for newer in direct
            for latest in self._find(newer, "outdates", newer=True)
            if self._may_name(entry, latest)
        ]
        successors = list({newer.id: newer for newer in (*direct, *further)}.values())
        for index, newer in enumerate(successors[:_MOST_NAMED]):
            yield self._point(OUTDATED_BY, entry, newer, with_text=index < _MOST_QUOTED)
        unsure = [
            each for each in self._find(entry, "unsure", newer=True) if each not in successors
        ]
        for newer in unsure[: max(0, _MOST_QUOTED - len(successors))]:
            yield self._point(SEE_NEWER, entry, newer, with_text=True)
        if older := self._find(entry, "outdates", newer=False):
            yield MAY_REPLACE + ", ".join(old.ref for old in older[:_MOST_NAMED])

    def _find(self, entry: Entry, outcome: verdicts.Outcome, *, newer: bool) -> list[Entry]:
        """Return the readable entries, newer or older, with which this one had that outcome."""
        return [
            other
            for each in self._suspicions[entry.id]
            if each.outcome == outcome
            and (other := self._readable.get(each.other_id))
            and (self._ages[other.id] > self._ages[entry.id]) == newer
            and self._may_name(entry, other)
        ]

    def _may_name(self, entry: Entry, other: Entry) -> bool:
        """Return whether an entry's doubts may name another that the selection admits."""
        # A reviewed fact never quotes a proposal. It is marked as challenged instead.
        if other.status == "pending" and entry.status != "pending":
            return False
        # With no scopes there is no one reader, as in the wiki, so a personal fact stays apart.
        is_private = is_personal(other.scope) and other.scope != entry.scope
        return not (is_private and covers_all_people(self._selection.scopes))

    def _came_later(self, entry: Entry) -> bool:
        """Return whether an entry was stated after the time that the reader is asking about."""
        as_of = self._selection.valid_at if "superseded" in self._selection.statuses else None
        return as_of is not None and self._ages[entry.id][0] > as_of

    def _point(self, opening: str, entry: Entry, newer: Entry, *, with_text: bool) -> str:
        text = None
        if with_text:
            part = pick_excerpt(newer.text, entry.text[:_QUOTE_BYTES], _QUOTE_BYTES, _count_bytes)
            text = " ".join(part.split())
        label = "the unreviewed " if newer.status == "pending" and opening == OUTDATED_BY else ""
        date = times.format_day(self._ages[newer.id][0])
        return format_pointer(opening + label, newer.ref, date, text)


def _count_bytes(text: str) -> int:
    return len(text.encode())
