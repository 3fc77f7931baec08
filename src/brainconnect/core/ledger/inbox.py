"""The queue as an outline of ids, and as cards."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from brainconnect.core.ledger import access, advice, candidates, card_decisions, conflicts
from brainconnect.core.ledger.compare import says_the_same
from brainconnect.core.ledger.source_quotes import Quoter
from brainconnect.core.model import refs
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.inbox import Card, Clash, Group, Inbox, Peer
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction

_MOST_TWINS = 50


def select_pending(actor: Actor) -> Selection:
    return Selection(
        statuses=("pending",),
        scopes=actor.visible_scopes,
        kinds=STATEMENT_KINDS,
        with_quarantined=True,
    )


def build_inbox(tx: Transaction, actor: Actor) -> Inbox:
    grouped: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for entry_id, scope, author, source in tx.rows("pending_by_source", select_pending(actor)):
        grouped[scope, source or "", author].append(entry_id)
    contradictions = tx.contradictions(
        "open_contradictions_within", **access.scope_parameters(actor.visible_scopes)
    )
    return Inbox(
        # By name, so that a group keeps its place while its entries are decided.
        groups=tuple(
            Group(scope=scope, source=mask_secrets(source), author=author, entries=tuple(ids))
            for (scope, source, author), ids in sorted(grouped.items())
        ),
        contradictions=tuple(
            Clash(id=one.id, claim_a=one.claim_a, claim_b=one.claim_b) for one in contradictions
        ),
        rechecks=tuple(
            entry_id for entry_id, scope in tx.rows("entries_to_recheck") if actor.sees(scope)
        ),
    )


def build_cards(
    tx: Transaction, searcher: Searcher, actor: Actor, entries: Sequence[Entry]
) -> list[Card]:
    quoter, peers, ids = Quoter(tx, actor), Peers(tx, searcher), [entry.id for entry in entries]
    citations, events = tx.citations(ids), tx.events("events_of_entries", ids=ids)
    contradictions = conflicts.find_open_contradictions(tx, ids)
    repeated = [event.entry_id for event in events if event.action == "repeated"]

    def card(entry: Entry) -> Card:
        shown = candidates.describe_candidate(tx, searcher, actor, entry, for_model=False)
        facts = [
            refs.parse_entry_id(f.id) for f in (*shown.conflicts, *shown.duplicates, *shown.related)
        ]
        twins = tuple(peers.twins(entry))
        others = tx.entries_by_id([*facts, *(twin.id for twin in twins)])
        return Card(
            entry=shown,
            seal=card_decisions.make_seal(tx, entry, others.values()),
            quotes=quoter.quotes(entry, citations[entry.id]),
            twins=twins,
            opponents=tuple(peers.opponents(entry)),
            rulings={
                f"claim_{one.other(entry.id)}": proposal
                for one in access.filter_contradictions(tx, actor, contradictions.get(entry.id, []))
                if (proposal := advice.read_contradiction_advice(tx, one))
            },
            times_proposed=1 + repeated.count(entry.id),
        )

    return [card(entry) for entry in entries]


class Peers:
    """Looks around each entry once, since the cards of one page are often twins of each other."""

    def __init__(self, tx: Transaction, searcher: Searcher) -> None:
        self._tx = tx
        self._searcher = searcher
        self._near: dict[int, list[conflicts.NearbyEntry]] = {}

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

    def _nearby(self, entry: Entry) -> list[conflicts.NearbyEntry]:
        if entry.status == "pending" and entry.id not in self._near:
            self._near[entry.id] = conflicts.find_nearby(
                self._tx, self._searcher, entry, "pending", within=(entry.scope,)
            )
        return self._near.get(entry.id, [])


def _peer(entry: Entry) -> Peer:
    return Peer(
        id=entry.id,
        text=mask_secrets(entry.text),
        author=entry.author,
        proposed_by=mask_secrets(entry.proposed_by),
    )


def _can_fold(entry: Entry) -> bool:
    """What is quarantined, or would retire another entry, needs a look of its own."""
    if entry.replaces or entry.retired or entry.key:
        return False
    screen = Screen("memory_candidate")
    screen.entry(entry, [])
    return not screen.withholds(entry)


def _folds(entry: Entry, other: Entry) -> bool:
    same_terms = all(
        getattr(entry, name) == getattr(other, name)
        for name in ("scope", "kind", "valid_from", "valid_until")
    )
    return same_terms and says_the_same(entry.text, other.text) and _can_fold(other)
