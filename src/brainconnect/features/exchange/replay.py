"""Appends another ledger's events to this one's chain, and works out the state they lead to."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Contradiction, Entry
from brainconnect.core.model.event import Event
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.export_entries import RESTORED_ACTION
from brainconnect.features.exchange.records import ExportedEvent
from brainconnect.features.exchange.validation import IncomingEntry

# Turns the sender's number for an entry into ours, if we have that entry.
IdTranslator = Callable[[int | None], int | None]


@dataclass(kw_only=True)
class Replay:
    """What is still to be told of one entry or contradiction."""

    number: IdTranslator
    untold: list[ExportedEvent] = field(default_factory=list)
    # From the sender's place in the chain to ours.
    seqs: dict[int, int] = field(default_factory=dict)
    undone: set[int | None] = field(default_factory=set)
    # What this ledger knows and the sender does not.
    ours_alone: list[Event] = field(default_factory=list)

    def compare(self, theirs: Iterable[ExportedEvent], ours: Sequence[Event]) -> None:
        """Two events are the same if the same person did the same thing in the same second."""
        waiting: dict[object, list[Event]] = {}
        for event in ours:
            waiting.setdefault(self._identity(event), []).append(event)
        for happening in theirs:
            if same := waiting.get(self._identity(happening)):
                self.seqs[happening.seq] = same.pop(0).seq
            else:
                self.untold.append(happening)
        self.undone = {event.undoes for event in ours}
        self.ours_alone = [
            e for some in waiting.values() for e in some if e.action != RESTORED_ACTION
        ]

    def _identity(self, event: Event | ExportedEvent) -> object:
        return event.action == "proposed" or (event.at, event.actor, event.action)

    def later_here(self, happening: ExportedEvent) -> Iterator[Event]:
        """Both ledgers put two events in the same order, so that they come to agree."""
        theirs = (happening.at, happening.actor, happening.action)
        return (e for e in self.ours_alone if (e.at, e.actor, e.action) > theirs)


@dataclass(kw_only=True)
class EntryReplay(Replay):
    # As the events so far leave it.
    entry: Entry
    stored: Entry | None
    # What its first event must say besides.
    opening: dict[str, Any] = field(default_factory=dict)
    salt: str = ""
    contradictions: dict[int, int] = field(default_factory=dict)
    verdicts: list[tuple[int, str]] = field(default_factory=list)
    # A decision of the sender's gave way to a later one here.
    was_overruled: bool = False


@dataclass(kw_only=True)
class ContradictionReplay(Replay):
    contradiction: Contradiction
    stored: Contradiction | None


def replay_events(journal: Journal, stories: Sequence[EntryReplay | ContradictionReplay]) -> None:
    """In order of time, though no story's own order changes where a clock was set back."""
    steps = sorted(
        (at, happening.seq, place, step)
        for place, story in enumerate(stories)
        for step, (happening, at) in enumerate(
            zip(story.untold, accumulate((one.at for one in story.untold), max), strict=True)
        )
    )
    decisions: dict[tuple[int, str, str], int] = {}
    told: Counter[int] = Counter()
    for *_, place, _ in steps:
        story = stories[place]
        happening = story.untold[told[place]]
        told[place] += 1
        seq = journal.next_seq
        if isinstance(story, EntryReplay):
            own, entry_id, contradiction_id = story.entry.id, story.entry.id, None
            details = _apply_to_entry(story, happening, seq)
        else:
            own, entry_id = story.contradiction.claim_b, None
            contradiction_id = story.contradiction.id
            details = _apply_to_contradiction(story, happening)
        if details is None:
            continue
        decision = None
        if happening.decision:
            key = (happening.decision, happening.actor, happening.at[:10])
            decision = decisions.setdefault(key, seq)
        undoes = story.seqs.get(happening.undoes) if happening.undoes else None
        event = Event(
            seq=seq,
            at=happening.at,
            actor=happening.actor,
            action=happening.action,
            decision=decision,
            subject=(story.number(happening.subject) or own) if decision else None,
            undoes=None if undoes in story.undone else undoes,
            detail=json.dumps(details, separators=(",", ":")),
            note=happening.note,
            entry_id=entry_id,
            contradiction_id=contradiction_id,
        )
        journal.chain(event)
        story.seqs[happening.seq] = seq
        story.undone.add(undoes)


def translate_state(story: EntryReplay, state: dict[str, Any], seq: int) -> dict[str, Any]:
    """`seq` stands in for an event that we were not given."""
    state = dict(state)
    if "superseded_by" in state:
        successor = story.number(state["superseded_by"])
        state["superseded_by"] = None if successor == story.entry.id else successor
    if state.get("verified_seq"):
        state["verified_seq"] = story.seqs.setdefault(state["verified_seq"], seq)
    return state


def _apply_to_entry(
    story: EntryReplay, happening: ExportedEvent, seq: int
) -> dict[str, Any] | None:
    details = dict(happening.details)
    if "successor" in details:
        details["successor"] = story.number(details["successor"])
    if "about" in details:
        details["about"] = story.contradictions.get(details["about"])
    if "episodes" in details:
        details["episodes"] = list(filter(None, map(story.number, details["episodes"])))
    if None in details.values():
        return None
    if happening.action == "feedback":
        story.verdicts.append((seq, details["feedback"]))
    after = translate_state(story, details.get("after", {}), seq)
    if story.stored:
        settled = {name for e in story.later_here(happening) for name in e.details.get("after", ())}
        if settled & set(after):
            story.was_overruled, after = True, {}
    if happening.action == "proposed":
        details |= story.opening | {"after": after | story.opening["after"]}
        # `by` is last in an event that was first told here, and so in an export.
        details |= {"by": details.pop("by")} if "by" in details else {}
    elif after or "after" in details or "before" in details or happening.action == "superseded":
        given = {} if story.stored else translate_state(story, details.pop("before", {}), seq)
        before = {name: given.get(name, getattr(story.entry, name)) for name in after}
        rest = {name: value for name, value in details.items() if name not in ("before", "after")}
        details = {"before": before, "after": after, **rest}
    story.entry = replace(story.entry, **after)
    return details


def _apply_to_contradiction(story: ContradictionReplay, happening: ExportedEvent) -> dict[str, Any]:
    was = story.contradiction
    status = was.status if any(story.later_here(happening)) else happening.details["status"]
    story.contradiction = was._replace(status=status)
    return {
        "before": {"status": was.status},
        "after": {"status": status},
        "between": [was.claim_a, was.claim_b],
        **{name: value for name, value in happening.details.items() if name == "by"},
    }


def match_contradictions(
    tx: Transaction, pairs: list[tuple[IncomingEntry, EntryReplay]]
) -> list[ContradictionReplay]:
    found: dict[object, ContradictionReplay] = {}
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
            stored, ours = _find_stored_contradiction(tx, a, b, opening)
            now = stored or Contradiction(next_id, a, b, "withdrawn")
            next_id += not stored
            found[key] = ContradictionReplay(number=story.number, contradiction=now, stored=stored)
            # A telling with no history of its own knows nothing that this ledger does not.
            found[key].compare(contradiction.history if opening.seq or not stored else (), ours)
        story.contradictions[contradiction.id] = found[key].contradiction.id
    return list(found.values())


def store_contradictions(tx: Transaction, told: list[ContradictionReplay]) -> None:
    for story in told:
        now, was = story.contradiction, story.stored
        if was is None:
            tx.run("add_contradiction", **now._asdict())
        elif was != now:
            tx.run("set_contradiction_status", **now._asdict(), expected_status=was.status)


def _find_stored_contradiction(
    tx: Transaction, a: int, b: int, opening: ExportedEvent
) -> tuple[Contradiction | None, list[Event]]:
    for one in tx.contradictions("all_contradictions_of", ids=[a]):
        events = tx.events("events_of_contradictions", ids=[one.id])
        if (one.claim_a, one.claim_b) == (a, b) and (events[0].at == opening.at or not opening.seq):
            return one, events
    return None, []
