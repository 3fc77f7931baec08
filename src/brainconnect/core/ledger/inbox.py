"""Builds the review page's inbox: an outline of what waits, and a card for each entry."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from brainconnect.core.ledger import (
    access,
    advice,
    candidates,
    card_decisions,
    conflicts,
    doubts,
    needs,
    rivals,
    splitting,
    uncertain,
)
from brainconnect.core.ledger.compare import says_the_same
from brainconnect.core.ledger.source_quotes import SourceQuoter
from brainconnect.core.model import refs
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.inbox import Card, Clash, Group, Inbox, Peer, RivalIds
from brainconnect.core.model.rivals import is_doubted
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction

_MOST_TWINS = 50


def select_pending(actor: Actor) -> Selection:
    """Select the statements that wait for review in the caller's scopes, quarantined or not."""
    return Selection(
        statuses=("pending",),
        scopes=actor.visible_scopes,
        kinds=STATEMENT_KINDS,
        with_quarantined=True,
    )


def build_inbox(tx: Transaction, actor: Actor) -> Inbox:
    """Return the ids of what waits: proposals in groups, contradictions, rivals and re-checks."""
    grouped: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for entry_id, scope, author, source in tx.rows("pending_by_source", select_pending(actor)):
        grouped[scope, source or "", author].append(entry_id)
    need_by_id = needs.read_needs(tx, actor)
    contradictions = tx.contradictions(
        "open_contradictions_within", **access.scope_parameters(actor.visible_scopes)
    )
    pairs = rivals.load_pairs(tx, rivals.read_open_suspicions(tx, actor.visible_scopes))
    return Inbox(
        # Sorted by name, so that a group keeps its place while its entries are decided.
        groups=tuple(
            Group(
                scope=scope,
                source=mask_secrets(source),
                author=author,
                entries=tuple(needs.sort_by_need(ids, need_by_id)),
            )
            for (scope, source, author), ids in sorted(grouped.items())
        ),
        contradictions=tuple(
            Clash(id=pair.id, claim_a=pair.claim_a, claim_b=pair.claim_b) for pair in contradictions
        ),
        rechecks=tuple(
            entry_id for entry_id, scope in tx.rows("entries_to_recheck") if actor.lists(scope)
        ),
        needed=tuple(needs.sort_by_need(need_by_id, need_by_id)),
        rivals=tuple(RivalIds(older=older.id, newer=newer.id) for older, newer, _ in pairs),
    )


def build_cards(
    tx: Transaction, searcher: Searcher, actor: Actor, entries: Sequence[Entry]
) -> list[Card]:
    """Return a card for each entry: its description, evidence, similar proposals and seal."""
    quoter = SourceQuoter(tx, actor)
    peers = _PeerFinder(tx, searcher)
    ids = [entry.id for entry in entries]
    citations = tx.citations(ids)
    events = tx.events("events_of_entries", ids=ids)
    contradictions = conflicts.find_open_contradictions(tx, ids)
    repeated_ids = [event.entry_id for event in events if event.action == "repeated"]
    facts = [entry for entry in entries if entry.status == "promoted"]
    trusted = Selection(statuses=("promoted",), scopes=actor.visible_scopes)
    doubts_by_id = doubts.find_doubts(tx, facts, trusted)

    cards = []
    for entry in entries:
        candidate = candidates.describe_candidate(tx, searcher, actor, entry, for_model=False)
        neighbours = (*candidate.conflicts, *candidate.duplicates, *candidate.related)
        twins = tuple(peers.find_twins(entry))
        other_ids = [refs.parse_entry_id(neighbour.id) for neighbour in neighbours]
        other_ids += [twin.id for twin in twins]
        others = tx.entries_by_id(other_ids)
        scopes = sorted({entry.scope, *(neighbour.scope for neighbour in neighbours)})
        rulings = {}
        for pair in access.filter_contradictions(tx, actor, contradictions.get(entry.id, [])):
            if ruling := advice.read_contradiction_advice(tx, actor, pair):
                rulings[f"claim_{pair.other(entry.id)}"] = ruling
            elif uncertain.is_uncertain(tx, pair):
                rulings[f"claim_{pair.other(entry.id)}"] = uncertain.ADVICE
        cards.append(
            Card(
                entry=candidate,
                seal=card_decisions.make_seal(tx, entry, others.values()),
                quotes=quoter.quote_sources(entry, citations[entry.id]),
                twins=twins,
                opponents=tuple(peers.find_opponents(entry)),
                rulings=rulings,
                times_proposed=1 + repeated_ids.count(entry.id),
                parts=splitting.suggest_parts_of(tx, entry, candidate.text),
                doubts=doubts_by_id.get(entry.id, ()),
                doubted=is_doubted(doubts_by_id.get(entry.id, ())),
                read_only_scopes=tuple(scope for scope in scopes if not actor.may_change(scope)),
            )
        )
    return cards


class _PeerFinder:
    """Finds the other proposals that say the same as one does, or the opposite.

    It searches around each entry only once, since the cards of a page are often twins.
    """

    def __init__(self, tx: Transaction, searcher: Searcher) -> None:
        self._tx = tx
        self._searcher = searcher
        self._nearby_by_id: dict[int, list[conflicts.NearbyEntry]] = {}

    def find_opponents(self, entry: Entry) -> Iterator[Peer]:
        """Yield the proposals that conflict with this one, or differ from it in one detail."""
        for other, comparison in self._find_nearby(entry):
            if comparison.is_rival:
                yield _describe_peer(other)

    def find_twins(self, entry: Entry) -> Iterator[Peer]:
        """Yield the proposals that say the same, and so can be decided with this one.

        It searches around each twin too, since one search gives only the nearest few.
        """
        if not _can_be_twin(entry):
            return
        seen_ids = {entry.id}
        unsearched = [entry]
        while unsearched:
            for other, _ in self._find_nearby(unsearched.pop(0)):
                if other.id in seen_ids or len(seen_ids) > _MOST_TWINS:
                    continue
                if _is_twin(entry, other):
                    seen_ids.add(other.id)
                    unsearched.append(other)
                    yield _describe_peer(other)

    def _find_nearby(self, entry: Entry) -> list[conflicts.NearbyEntry]:
        if entry.status == "pending" and entry.id not in self._nearby_by_id:
            self._nearby_by_id[entry.id] = conflicts.find_nearby(
                self._tx, self._searcher, entry, "pending", within=(entry.scope,)
            )
        return self._nearby_by_id.get(entry.id, [])


def _describe_peer(entry: Entry) -> Peer:
    return Peer(
        id=entry.id,
        text=mask_secrets(entry.text),
        author=entry.author,
        proposed_by=mask_secrets(entry.proposed_by),
    )


def _can_be_twin(entry: Entry) -> bool:
    """Return whether an entry can be decided together with others that say the same.

    One that is quarantined or retired, or that may replace a fact, needs a review of its own.
    """
    if entry.replaces or entry.retired or entry.key:
        return False
    screen = Screen("memory_candidate")
    screen.entry(entry, [])
    return not screen.withholds(entry)


def _is_twin(entry: Entry, other: Entry) -> bool:
    has_same_fields = all(
        getattr(entry, name) == getattr(other, name)
        for name in ("scope", "kind", "valid_from", "valid_until")
    )
    return has_same_fields and says_the_same(entry.text, other.text) and _can_be_twin(other)
