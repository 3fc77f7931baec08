"""The queue as an outline of ids, and as cards with a seal on what they show."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from brainconnect.domain.actor import Actor
from brainconnect.domain.entry import Entry
from brainconnect.domain.inbox import Card, Clash, Group, Inbox, Twin
from brainconnect.domain.kinds import STATEMENT_KINDS
from brainconnect.domain.selection import Selection
from brainconnect.ledger import conflicts, queue, reach
from brainconnect.ledger.evidence import Quoter
from brainconnect.ledger.feedback import COMPLAINTS
from brainconnect.safety.screen import Screen, masked
from brainconnect.search.finder import Finder
from brainconnect.store.transaction import Transaction

_MOST_TWINS = 50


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
    disputes = tx.contradictions("open_contradictions_within", **reach.within(actor.visible_scopes))
    return Inbox(
        # By name, so that a group keeps its place while its entries are decided.
        groups=tuple(
            Group(scope=scope, source=masked(source), author=author, entries=tuple(ids))
            for (scope, source, author), ids in sorted(grouped.items())
        ),
        contradictions=tuple(
            Clash(id=one.id, claim_a=one.claim_a, claim_b=one.claim_b) for one in disputes
        ),
        rechecks=tuple(
            entry_id for entry_id, scope in tx.rows("entries_to_recheck") if actor.sees(scope)
        ),
    )


def cards(tx: Transaction, finder: Finder, actor: Actor, entries: Sequence[Entry]) -> list[Card]:
    quoter, ids = Quoter(tx, actor), [entry.id for entry in entries]
    citations, events = tx.citations(ids), tx.events("events_of_entries", ids=ids)
    # The cards of one page are often twins of each other.
    rewordings = cache(lambda entry_id: _rewordings(tx, finder, tx.entry(entry_id)))
    repeated = [event.entry_id for event in events if event.action == "repeated"]
    return [
        Card(
            entry=queue.candidate(tx, finder, actor, entry, for_model=False),
            seal=seal(tx, entry),
            quotes=quoter.quotes(entry, citations[entry.id]),
            twins=tuple(_twins(entry, rewordings)),
            times_proposed=1 + repeated.count(entry.id),
        )
        for entry in entries
    ]


def seal(tx: Transaction, entry: Entry) -> str:
    """A digest of all that a decision would vouch for, or would dismiss."""
    events = tx.events("events_of_entries", ids=[entry.id])
    complaints = [event.seq for event in events if event.details.get("feedback") in COMPLAINTS]
    cited = [(one.source_id, one.pointer) for one in tx.citations([entry.id])[entry.id]]
    # The salt keeps the seal from confirming a guess at text that is masked, or later erased.
    [(_, salt)] = tx.rows("entry_salts", ids=[entry.id])
    shown = (entry.text, entry.status, entry.scope, entry.tags, entry.valid_until, cited)
    return hashlib.sha256(json.dumps([salt, shown, complaints]).encode()).hexdigest()[:32]


def _twins(entry: Entry, rewordings: Callable[[int], list[Entry]]) -> Iterator[Twin]:
    """Follows twins of twins, since one look-up gives only the nearest few."""
    found, unsearched = {entry.id}, [entry.id] if _can_fold(entry) else []
    while unsearched:
        for other in rewordings(unsearched.pop(0)):
            if other.id not in found and len(found) <= _MOST_TWINS and _same_claim(entry, other):
                found.add(other.id)
                unsearched.append(other.id)
                yield Twin(
                    id=other.id,
                    text=masked(other.text),
                    author=other.author,
                    proposed_by=masked(other.proposed_by),
                )


def _rewordings(tx: Transaction, finder: Finder, entry: Entry) -> list[Entry]:
    near = conflicts.nearby(tx, finder, entry, "pending", within=(entry.scope,))
    return [other for other, said in near if said.verdict == "duplicate" and _can_fold(other)]


def _can_fold(entry: Entry) -> bool:
    """What has a finding, or would retire another entry, needs a look of its own."""
    if entry.status != "pending" or entry.replaces or entry.retired or entry.key:
        return False
    screen = Screen("memory_candidate")
    screen.entry(entry, [])
    return not screen.holds_back(entry)


def _same_claim(entry: Entry, other: Entry) -> bool:
    same_terms = all(
        getattr(entry, name) == getattr(other, name)
        for name in ("scope", "valid_from", "valid_until")
    )
    return same_terms and conflicts.judge(entry, other).verdict == "duplicate"
