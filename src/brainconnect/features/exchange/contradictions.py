"""The contradictions that arrive with entries, matched with those that the ledger has."""

from brainconnect.core.model.entry import Contradiction
from brainconnect.core.model.event import Event
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.records import Happening
from brainconnect.features.exchange.replay import ContradictionStory, EntryStory
from brainconnect.features.exchange.validation import Arrival


def stories(tx: Transaction, pairs: list[tuple[Arrival, EntryStory]]) -> list[ContradictionStory]:
    found: dict[object, ContradictionStory] = {}
    next_id = tx.value("next_contradiction_id")
    brought = [(one, story) for arrival, story in pairs for one in arrival.dossier.contradictions]
    # The fuller telling first, should the two sides have been written at different times.
    for contradiction, story in sorted(brought, key=lambda one: (one[0].id, -len(one[0].history))):
        a, b = story.number(contradiction.claim_a), story.number(contradiction.claim_b)
        if not (a and b) or a == b:
            continue
        opening = contradiction.history[0]
        key = (a, b, opening.at if opening.seq else None)
        if key not in found:
            stored, ours = _stored(tx, a, b, opening)
            now = stored or Contradiction(next_id, a, b, "withdrawn")
            next_id += not stored
            found[key] = ContradictionStory(number=story.number, contradiction=now, stored=stored)
            # A telling with no history of its own knows nothing that this ledger does not.
            found[key].compare(contradiction.history if opening.seq or not stored else (), ours)
        story.contradictions[contradiction.id] = found[key].contradiction.id
    return list(found.values())


def store(tx: Transaction, told: list[ContradictionStory]) -> None:
    for story in told:
        now, was = story.contradiction, story.stored
        if was is None:
            tx.run("add_contradiction", **now._asdict())
        elif was != now:
            tx.run("set_contradiction_status", **now._asdict(), expected_status=was.status)


def _stored(
    tx: Transaction, a: int, b: int, opening: Happening
) -> tuple[Contradiction | None, list[Event]]:
    for one in tx.contradictions("all_contradictions_of", ids=[a]):
        events = tx.events("events_of_contradictions", ids=[one.id])
        if (one.claim_a, one.claim_b) == (a, b) and (events[0].at == opening.at or not opening.seq):
            return one, events
    return None, []
