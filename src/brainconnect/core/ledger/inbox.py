"""The queue as an outline of ids, and as cards."""

from collections import defaultdict
from collections.abc import Sequence

from brainconnect.core.ledger import access, advice, card_decisions, conflicts, queue
from brainconnect.core.ledger.evidence import Quoter
from brainconnect.core.ledger.peers import Peers
from brainconnect.core.model import refs
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.inbox import Card, Clash, Group, Inbox
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import masked
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction


def waiting_for(actor: Actor) -> Selection:
    return Selection(
        statuses=("pending",),
        scopes=actor.visible_scopes,
        kinds=STATEMENT_KINDS,
        with_quarantined=True,
    )


def outline(tx: Transaction, actor: Actor) -> Inbox:
    grouped: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for entry_id, scope, author, source in tx.rows("pending_by_source", waiting_for(actor)):
        grouped[scope, source or "", author].append(entry_id)
    contradictions = tx.contradictions(
        "open_contradictions_within", **access.within(actor.visible_scopes)
    )
    return Inbox(
        # By name, so that a group keeps its place while its entries are decided.
        groups=tuple(
            Group(scope=scope, source=masked(source), author=author, entries=tuple(ids))
            for (scope, source, author), ids in sorted(grouped.items())
        ),
        contradictions=tuple(
            Clash(id=one.id, claim_a=one.claim_a, claim_b=one.claim_b) for one in contradictions
        ),
        rechecks=tuple(
            entry_id for entry_id, scope in tx.rows("entries_to_recheck") if actor.sees(scope)
        ),
    )


def cards(
    tx: Transaction, searcher: Searcher, actor: Actor, entries: Sequence[Entry]
) -> list[Card]:
    quoter, peers, ids = Quoter(tx, actor), Peers(tx, searcher), [entry.id for entry in entries]
    citations, events = tx.citations(ids), tx.events("events_of_entries", ids=ids)
    contradictions = conflicts.open_by_entry(tx, ids)
    repeated = [event.entry_id for event in events if event.action == "repeated"]

    def card(entry: Entry) -> Card:
        shown = queue.candidate(tx, searcher, actor, entry, for_model=False)
        facts = [
            refs.parse_entry_id(f.id) for f in (*shown.conflicts, *shown.duplicates, *shown.related)
        ]
        twins = tuple(peers.twins(entry))
        others = tx.entries_by_id([*facts, *(twin.id for twin in twins)])
        return Card(
            entry=shown,
            seal=card_decisions.seal(tx, entry, others.values()),
            quotes=quoter.quotes(entry, citations[entry.id]),
            twins=twins,
            opponents=tuple(peers.opponents(entry)),
            rulings={
                f"claim_{one.other(entry.id)}": proposal
                for one in access.contradictions(tx, actor, contradictions.get(entry.id, []))
                if (proposal := advice.latest_on(tx, one))
            },
            times_proposed=1 + repeated.count(entry.id),
        )

    return [card(entry) for entry in entries]
