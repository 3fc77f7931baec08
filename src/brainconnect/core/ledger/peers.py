"""Other proposals that say the same as one does, or the opposite."""

from collections.abc import Iterator

from brainconnect.core.ledger import conflicts
from brainconnect.core.ledger.compare import says_the_same
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.inbox import Peer
from brainconnect.core.safety.screen import Screen, masked
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction

_MOST_TWINS = 50


class Peers:
    """Looks around each entry once, since the cards of one page are often twins of each other."""

    def __init__(self, tx: Transaction, searcher: Searcher) -> None:
        self._tx = tx
        self._searcher = searcher
        self._near: dict[int, list[conflicts.Nearby]] = {}

    def opponents(self, entry: Entry) -> Iterator[Peer]:
        return (_peer(other) for other, said in self._nearby(entry) if said.is_rival)

    def twins(self, entry: Entry) -> Iterator[Peer]:
        """Follows twins of twins, since one look-up gives only the nearest few."""
        found, unsearched = {entry.id}, [entry] if _can_fold(entry) else []
        while unsearched:
            for other, _ in self._nearby(unsearched.pop(0)):
                if other.id not in found and len(found) <= _MOST_TWINS and _folds(entry, other):
                    found.add(other.id)
                    unsearched.append(other)
                    yield _peer(other)

    def _nearby(self, entry: Entry) -> list[conflicts.Nearby]:
        if entry.status == "pending" and entry.id not in self._near:
            self._near[entry.id] = conflicts.nearby(
                self._tx, self._searcher, entry, "pending", within=(entry.scope,)
            )
        return self._near.get(entry.id, [])


def _peer(entry: Entry) -> Peer:
    return Peer(
        id=entry.id,
        text=masked(entry.text),
        author=entry.author,
        proposed_by=masked(entry.proposed_by),
    )


def _can_fold(entry: Entry) -> bool:
    """What is quarantined, or would retire another entry, needs a look of its own."""
    if entry.replaces or entry.retired or entry.key:
        return False
    screen = Screen("memory_candidate")
    screen.entry(entry, [])
    return not screen.holds_back(entry)


def _folds(entry: Entry, other: Entry) -> bool:
    same_terms = all(
        getattr(entry, name) == getattr(other, name)
        for name in ("scope", "kind", "valid_from", "valid_until")
    )
    return same_terms and says_the_same(entry.text, other.text) and _can_fold(other)
