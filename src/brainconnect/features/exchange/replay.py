"""Appends another ledger's events to this ledger's chain, and works out the state they lead to.

Events that this ledger has already are skipped. Where both ledgers changed the same field, the
later event wins.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Contradiction, Entry
from brainconnect.core.model.event import Event
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.export_entries import RESTORED_ACTION
from brainconnect.features.exchange.records import ExportedEvent
from brainconnect.features.exchange.validation import IncomingEntry

# Turns the sender's id for an entry into ours, or into None if we do not have that entry.
IdTranslator = Callable[[int | None], int | None]


@dataclass(kw_only=True)
class Replay:
    """The sender's events about one entry or contradiction that this ledger has yet to append."""

    translate_id: IdTranslator
    new_events: list[ExportedEvent] = field(default_factory=list)
    # Our `seq` for each of the sender's.
    seqs: dict[int, int] = field(default_factory=dict)
    # Our `seq` of each event that is undone already, and so cannot be undone again.
    undone: set[int | None] = field(default_factory=set)
    # The events that this ledger has and the sender lacks.
    local_only_events: list[Event] = field(default_factory=list)

    def compare(self, theirs: Iterable[ExportedEvent], ours: Sequence[Event]) -> None:
        """Match the sender's events with ours, and record those that only one side has."""
        unmatched: dict[object, list[Event]] = {}
        for our_event in ours:
            unmatched.setdefault(_event_key(our_event), []).append(our_event)
        for their_event in theirs:
            if matches := unmatched.get(_event_key(their_event)):
                self.seqs[their_event.seq] = matches.pop(0).seq
            else:
                self.new_events.append(their_event)
        self.undone = {event.undoes for event in ours}
        self.local_only_events = [
            event
            for events in unmatched.values()
            for event in events
            if event.action != RESTORED_ACTION
        ]

    def find_later_local_events(self, their_event: ExportedEvent) -> Iterator[Event]:
        """Yield the events that only this ledger has, and that come after one of the sender's.

        Actor and action break ties, so that both ledgers choose the same order and come to agree.
        """
        their_position = (their_event.at, their_event.actor, their_event.action)
        for event in self.local_only_events:
            if (event.at, event.actor, event.action) > their_position:
                yield event


@dataclass(kw_only=True)
class EntryReplay(Replay):
    """The replay of one entry's history."""

    # The entry as the events so far leave it, and as it was stored before. A new one was not.
    entry: Entry
    stored: Entry | None
    # For a new entry: details to add to its `proposed` event, and the salt of its digest.
    proposal_details: dict[str, Any] = field(default_factory=dict)
    salt: str = ""
    # Our id for each of the sender's contradictions.
    contradiction_ids: dict[int, int] = field(default_factory=dict)
    # The `seq` and verdict of each feedback event that was appended.
    verdicts: list[tuple[int, str]] = field(default_factory=list)
    # A decision of the sender's gave way to a later one here.
    was_overruled: bool = False


@dataclass(kw_only=True)
class ContradictionReplay(Replay):
    """The replay of one contradiction's history."""

    # As the events so far leave it, and as it was stored before. A new one was not.
    contradiction: Contradiction
    stored: Contradiction | None


def replay_events(journal: Journal, replays: Sequence[EntryReplay | ContradictionReplay]) -> None:
    """Append the new events of all these replays to the chain, in order of time."""
    # Our `seq` of the first event of each of the sender's decisions.
    decisions: dict[tuple[int, str, str], int] = {}
    for replay, event in _in_time_order(replays):
        seq = journal.next_seq
        entry_id = contradiction_id = None
        if isinstance(replay, EntryReplay):
            entry_id = default_subject = replay.entry.id
            details = _apply_to_entry(replay, event, seq)
        else:
            contradiction_id = replay.contradiction.id
            default_subject = replay.contradiction.claim_b
            details = _apply_to_contradiction(replay, event)
        if details is None:
            continue
        decision = subject = None
        if event.decision:
            day = event.at[:10]
            decision = decisions.setdefault((event.decision, event.actor, day), seq)
            subject = replay.translate_id(event.subject) or default_subject
        undoes = replay.seqs.get(event.undoes) if event.undoes else None
        our_event = Event(
            seq=seq,
            at=event.at,
            actor=event.actor,
            action=event.action,
            decision=decision,
            subject=subject,
            undoes=None if undoes in replay.undone else undoes,
            detail=json.dumps(details, separators=(",", ":")),
            note=event.note,
            entry_id=entry_id,
            contradiction_id=contradiction_id,
        )
        journal.chain(our_event)
        replay.seqs[event.seq] = seq
        replay.undone.add(undoes)


def translate_state(replay: EntryReplay, state: dict[str, Any], seq: int) -> dict[str, Any]:
    """Return state fields with our ids. `seq` stands in for an event that was not sent."""
    state = dict(state)
    if "superseded_by" in state:
        successor = replay.translate_id(state["superseded_by"])
        state["superseded_by"] = None if successor == replay.entry.id else successor
    if state.get("verified_seq"):
        state["verified_seq"] = replay.seqs.setdefault(state["verified_seq"], seq)
    return state


def match_contradictions(
    tx: Transaction, pairs: list[tuple[IncomingEntry, EntryReplay]]
) -> list[ContradictionReplay]:
    """Return one replay for each contradiction that came and whose entries are both here."""
    replays: dict[object, ContradictionReplay] = {}
    next_id = tx.value("next_contradiction_id")
    sent = [
        (contradiction, entry_replay)
        for incoming, entry_replay in pairs
        for contradiction in incoming.exported.contradictions
    ]
    # Its two entries may have been exported at different times, so the longer history goes first.
    sent.sort(key=lambda pair: (pair[0].id, -len(pair[0].history)))
    for contradiction, entry_replay in sent:
        claim_a = entry_replay.translate_id(contradiction.claim_a)
        claim_b = entry_replay.translate_id(contradiction.claim_b)
        if not (claim_a and claim_b) or claim_a == claim_b:
            continue
        # A first event without a `seq` was made up, because no history came.
        opening = contradiction.history[0]
        key = (claim_a, claim_b, opening.at if opening.seq else None)
        if key not in replays:
            stored, our_events = _find_stored_contradiction(tx, claim_a, claim_b, opening)
            replays[key] = ContradictionReplay(
                translate_id=entry_replay.translate_id,
                contradiction=stored or Contradiction(next_id, claim_a, claim_b, "withdrawn"),
                stored=stored,
            )
            if not stored:
                next_id += 1
            # A made-up history adds nothing to a contradiction that this ledger has.
            their_events = contradiction.history if opening.seq or not stored else ()
            replays[key].compare(their_events, our_events)
        entry_replay.contradiction_ids[contradiction.id] = replays[key].contradiction.id
    return list(replays.values())


def store_contradictions(tx: Transaction, replays: list[ContradictionReplay]) -> None:
    """Add or update each contradiction, as its replay has left it."""
    for replay in replays:
        current, stored = replay.contradiction, replay.stored
        if stored is None:
            tx.run("add_contradiction", **current._asdict())
        elif stored != current:
            tx.run("set_contradiction_status", **current._asdict(), expected_status=stored.status)


def _apply_to_entry(replay: EntryReplay, event: ExportedEvent, seq: int) -> dict[str, Any] | None:
    """Apply an event to the replay's entry, and return the details to store with it.

    Return None, to skip the event, if it refers to something that this ledger does not have.
    """
    details = dict(event.details)
    if "successor" in details:
        details["successor"] = replay.translate_id(details["successor"])
    if "about" in details:
        details["about"] = replay.contradiction_ids.get(details["about"])
    if "original" in details:
        details["original"] = replay.translate_id(details["original"])
    for name in details.keys() & {"episodes", "parts"}:
        details[name] = list(filter(None, map(replay.translate_id, details[name])))
    if None in details.values():
        return None
    if event.action == "feedback":
        replay.verdicts.append((seq, details["feedback"]))

    after = translate_state(replay, details.get("after", {}), seq)
    if replay.stored:
        later_events = replay.find_later_local_events(event)
        changed_later = {name for later in later_events for name in later.details.get("after", ())}
        if changed_later & set(after):
            replay.was_overruled = True
            after = {}

    if event.action == "proposed":
        details |= replay.proposal_details
        details["after"] = after | replay.proposal_details["after"]
        # `by` is the last key in an event that began here. Keep it so, for exports to be equal.
        if "by" in details:
            details["by"] = details.pop("by")
    elif after or "after" in details or "before" in details or event.action == "superseded":
        sent_before = {}
        if not replay.stored:
            sent_before = translate_state(replay, details.pop("before", {}), seq)
        before = {name: sent_before.get(name, getattr(replay.entry, name)) for name in after}
        rest = {name: value for name, value in details.items() if name not in ("before", "after")}
        details = {"before": before, "after": after, **rest}
    replay.entry = replace(replay.entry, **after)
    return details


def _apply_to_contradiction(replay: ContradictionReplay, event: ExportedEvent) -> dict[str, Any]:
    """Apply an event unless this ledger has a later one, and return the details to store."""
    before = replay.contradiction
    is_overruled = any(replay.find_later_local_events(event))
    status = before.status if is_overruled else event.details["status"]
    replay.contradiction = before._replace(status=status)
    details = {
        "before": {"status": before.status},
        "after": {"status": status},
        "between": [before.claim_a, before.claim_b],
    }
    if "by" in event.details:
        details["by"] = event.details["by"]
    return details


def _find_stored_contradiction(
    tx: Transaction, claim_a: int, claim_b: int, opening: ExportedEvent
) -> tuple[Contradiction | None, list[Event]]:
    """Return our contradiction between these entries that opened at that time, with its events."""
    for contradiction in tx.contradictions("all_contradictions_of", ids=[claim_a]):
        events = tx.events("events_of_contradictions", ids=[contradiction.id])
        is_same_pair = (contradiction.claim_a, contradiction.claim_b) == (claim_a, claim_b)
        if is_same_pair and (events[0].at == opening.at or not opening.seq):
            return contradiction, events
    return None, []


def _event_key(event: Event | ExportedEvent) -> object:
    """Return what makes two events the same: one person did one thing in the same second."""
    if event.action == "proposed":
        # An entry has only one.
        return "proposed"
    return event.at, event.actor, event.action


def _in_time_order(
    replays: Sequence[EntryReplay | ContradictionReplay],
) -> Iterator[tuple[EntryReplay | ContradictionReplay, ExportedEvent]]:
    """Merge the replays' new events by time. Each keeps its order, even if a clock was set back."""
    turns = []
    for index, replay in enumerate(replays):
        latest = ""
        for event in replay.new_events:
            latest = max(latest, event.at)
            turns.append((latest, event.seq, index))
    queues = [iter(replay.new_events) for replay in replays]
    for _, _, index in sorted(turns):
        yield replays[index], next(queues[index])
