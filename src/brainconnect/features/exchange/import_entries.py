"""Takes in another ledger's entries with their history. Like a review, it needs a reviewer."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from brainconnect.core.ledger import anchors, conflicts, review, state, versions
from brainconnect.core.ledger.anchor_review import ACTIONS as ANCHORING
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import KINDS, STATE_FIELDS, Entry
from brainconnect.core.model.event import Event, hash_entry_text
from brainconnect.features.exchange import citations, export_entries, replay, trust_limits
from brainconnect.features.exchange.records import ExportedEntry
from brainconnect.features.exchange.replay import (
    EntryReplay,
    IdTranslator,
    replay_events,
    translate_state,
)
from brainconnect.features.exchange.validation import CheckedEntries, IncomingEntry


@dataclass
class RestoreResult:
    # From the sender's numbers to ours.
    ids: dict[int, int] = field(default_factory=dict)
    added: int = 0
    # Known here already: with events that were new to us, and without.
    updated: int = 0
    unchanged: int = 0
    renumbered: int = 0
    quarantined: int = 0
    masked: int = 0
    # Our numbers for those that are promoted now and were not before.
    promoted: list[int] = field(default_factory=list)
    # Our numbers for those of which we know more than the sender.
    ahead: set[int] = field(default_factory=set)
    # Without trust, how many of each status stayed behind.
    left_out: Counter[str] = field(default_factory=Counter)
    # Each with the sender's number. Those in `problems` were not taken.
    notes: list[tuple[int, str]] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)


def restore_entries(journal: Journal, checked: CheckedEntries, *, trusted: bool) -> RestoreResult:
    """Add what is new, and bring what is known up to date. Doing it again changes nothing.

    Without `trusted`, live entries land pending and nothing known changes.
    """
    journal.actor.require("review", "a restore")
    return _EntryRestorer(journal, trusted, RestoreResult(problems=list(checked.problems))).run(
        checked.arrivals
    )


class _EntryRestorer:
    def __init__(self, journal: Journal, trusted: bool, taken: RestoreResult) -> None:
        self._journal, self._tx = journal, journal.tx
        self._trusted, self._taken = trusted, taken
        self._first_free = self._tx.value("next_entry_id")
        self._ids = export_entries.load_ids_by_uid(self._tx)
        self._batch: dict[int, str] = {}
        # The sender has weighed these against each other already.
        self._sent: set[int] = set()

    def run(self, arrivals: list[IncomingEntry]) -> RestoreResult:
        stored = self._tx.entries_by_id(
            self._ids[one.dossier.uid] for one in arrivals if one.dossier.uid in self._ids
        )
        arrivals = [one for one in arrivals if self._is_wanted(one.dossier, stored)]
        self._number(arrivals)
        events: dict[int | None, list[Event]] = defaultdict(list)
        for event in self._tx.events("events_of_entries", ids=list(stored)):
            events[event.entry_id].append(event)
        pairs: list[tuple[IncomingEntry, EntryReplay]] = []
        for arrival in arrivals:
            known = stored.get(self._ids[arrival.dossier.uid])
            number: IdTranslator = partial(self._ours, arrival.dossier)
            arrival, why = trust_limits.limit_trust(
                arrival, known, self._journal.actor, number, self._trusted
            )
            if why:
                self._note(arrival, why)
            pairs.append((arrival, self._story(arrival, known, number, events)))
        told = replay.match_contradictions(self._tx, pairs)
        replay_events(self._journal, [*(story for _, story in pairs), *told])
        self._write(pairs)
        replay.store_contradictions(self._tx, told)
        cited = [(story.entry, one) for arrival, story in pairs for one in arrival.dossier.sources]
        citations.store_citations(self._tx, cited, trusted=self._trusted)
        for arrival, story in pairs:
            self._settle(arrival, story)
        return self._taken

    def _is_wanted(self, dossier: ExportedEntry, stored: dict[int, Entry]) -> bool:
        entry, known = dossier.entry, stored.get(self._ids.get(dossier.uid, 0))
        if not all(self._journal.actor.may_change(one.scope) for one in (entry, known or entry)):
            self._taken.problems.append((entry.id, "Its scope is not one of this token's."))
        elif known and known.status == "erased":
            self._taken.notes.append((entry.id, "Left out: it was erased from this ledger."))
        elif not (known or self._trusted or entry.status in ("pending", "promoted")):
            self._taken.left_out[entry.status] += 1
        else:
            return True
        return False

    def _number(self, arrivals: list[IncomingEntry]) -> None:
        new = [one.dossier for one in arrivals if one.dossier.uid not in self._ids]
        new.sort(key=lambda dossier: dossier.entry.id)
        wanted = [dossier.entry.id for dossier in new]
        given = citations.assign_ids(wanted, self._ids.values(), self._first_free)
        self._ids |= {dossier.uid: number for dossier, number in zip(new, given, strict=True)}
        self._batch = {one.dossier.entry.id: one.dossier.uid for one in arrivals}
        self._sent = {self._ids[one.dossier.uid] for one in arrivals}
        self._taken.ids = {number: self._ids[uid] for number, uid in self._batch.items()}
        self._taken.renumbered = sum(old != now for old, now in zip(wanted, given, strict=True))
        # Search's caches expect a new entry to have the highest number.
        if min(given, default=self._first_free) < self._first_free:
            self._journal.ledger.store.index.invalidate_caches(self._tx)

    def _ours(self, dossier: ExportedEntry, number: int | None) -> int | None:
        if number == dossier.entry.id:
            return self._ids[dossier.uid]
        return self._ids.get(dossier.others.get(str(number)) or self._batch.get(number or 0, ""))

    def _story(
        self,
        arrival: IncomingEntry,
        known: Entry | None,
        number: IdTranslator,
        events: dict[int | None, list[Event]],
    ) -> EntryReplay:
        dossier = arrival.dossier
        if known:
            story = EntryReplay(number=number, entry=known, stored=known)
            story.compare(dossier.history, events[known.id])
            return story
        given = dossier.entry
        earlier = number(given.replaces)
        blank = replace(given, **trust_limits.UNREVIEWED, valid_from=None, valid_until=None)
        own = self._ids[dossier.uid]
        entry = replace(blank, id=own, replaces=None if earlier == own else earlier)
        salt = dossier.salt or os.urandom(12).hex()
        digest = hash_entry_text(salt, entry.text)
        opening = {"after": {"quarantined": True} if entry.quarantined else {}, "digest": digest}
        opening |= {} if digest[:16] == dossier.uid else {"uid": dossier.uid}
        return EntryReplay(
            number=number,
            entry=entry,
            stored=None,
            opening=opening,
            salt=salt,
            untold=list(dossier.history),
        )

    def _write(self, pairs: list[tuple[IncomingEntry, EntryReplay]]) -> None:
        """A row may name only rows that are there, and a key is given up before it is taken."""
        tx, ledger = self._tx, self._journal.ledger
        rows: dict[int, Entry] = {}
        for arrival, story in sorted(pairs, key=lambda pair: pair[1].entry.id):
            if story.stored:
                rows[story.entry.id] = story.stored
                continue
            sent = {name: getattr(arrival.dossier.entry, name) for name in STATE_FIELDS}
            self._square(story, translate_state(story, sent, self._journal.next_seq))
            entry = story.entry
            is_early = bool(entry.key or entry.superseded_by)
            row = replace(entry, status="pending", superseded_by=None) if is_early else entry
            is_ahead = (entry.replaces or 0) > entry.id
            rows[entry.id] = replace(row, replaces=None) if is_ahead else row
            tx.add_entry(rows[entry.id], fingerprint=arrival.draft.fingerprint, salt=story.salt)
            ledger.store.index.put_terms(tx, [(entry.id, arrival.draft.terms)])
            tx.run("queue_for_embedding", id=entry.id)
        for arrival, story in sorted(pairs, key=lambda pair: versions.is_current(pair[1].entry)):
            if versions.is_current(story.entry) and (holder := tx.find_key_holder(story.entry)):
                self._square(story, {"status": "pending"})
                self._note(arrival, f"It is pending, since {holder.ref} holds its key here.")
            entry, row = story.entry, rows[story.entry.id]
            if row != entry:
                tx.set_state(row, entry)
            if row.replaces != entry.replaces:
                tx.run("set_predecessor", id=entry.id, replaces=entry.replaces)
            ledger.searcher.update_clues(tx, story.stored, entry)
            for seq, verdict in story.verdicts:
                tx.run("add_feedback", seq=seq, entry_id=entry.id, source_id=None, verdict=verdict)
            if self._takes_anchors(arrival, story):
                anchors.replace_anchors(tx, entry, arrival.dossier.anchors)
            for place in () if story.stored else arrival.dossier.imported:
                values = dict(zip(("location", "scope", "anchor", "version"), place, strict=True))
                tx.run("remember_import", **values, entry_id=entry.id)

    def _takes_anchors(self, arrival: IncomingEntry, story: EntryReplay) -> bool:
        if not story.stored:
            return bool(arrival.dossier.anchors)
        news = [one for one in story.untold if one.action in (*ANCHORING, "undone", "repeated")]
        ours = (event for one in news[-1:] for event in story.later_here(one))
        return self._trusted and bool(news) and not any(one.action in ANCHORING for one in ours)

    def _square(self, story: EntryReplay, wanted: dict[str, object]) -> None:
        """Account in the history for any state that the sender's events did not lead to."""
        after = {name: v for name, v in wanted.items() if getattr(story.entry, name) != v}
        if after:
            details = {
                "before": {name: getattr(story.entry, name) for name in after},
                "after": after,
            }
            self._journal.append(export_entries.RESTORED_ACTION, details, entry_id=story.entry.id)
            story.entry = replace(story.entry, **after)  # type: ignore[arg-type]

    def _settle(self, arrival: IncomingEntry, story: EntryReplay) -> None:
        """Count the entry, and check it against what this ledger had and the sender did not."""
        journal, taken, entry, was = self._journal, self._taken, story.entry, story.stored
        taken.added += not was
        taken.updated += bool(was and story.untold)
        taken.unchanged += bool(was and not story.untold)
        taken.masked += not was and arrival.was_masked
        taken.quarantined += not was and entry.withheld and entry.status == "pending"
        if any(event.action not in export_entries.ADVICE_ACTIONS for event in story.ours_alone):
            taken.ahead.add(entry.id)
        if story.was_overruled:
            self._note(arrival, f"Both sides decided about {entry.ref}; the later decision stands.")
        if was and (was.status, was.scope) == (entry.status, entry.scope):
            return
        if was or arrival.dossier.contradictions:
            state.close_moot_contradictions(journal, entry)
        has_company = self._first_free > 1
        if has_company and not was and (twin := self._twin(entry)):
            lesser = twin if (twin.status, entry.status) == ("pending", "promoted") else entry
            review.archive(journal, lesser)
            self._note(arrival, f"{entry.ref} repeats {twin.ref}, so {lesser.ref} is archived.")
            if lesser is entry:
                return
        if entry.status == "pending":
            conflicts.record_challenges(journal, entry)
        elif entry.status == "promoted":
            taken.promoted.append(entry.id)
            if has_company:
                conflicts.open_contradictions(journal, entry, besides=self._sent)

    def _twin(self, entry: Entry) -> Entry | None:
        if entry.status not in ("pending", "promoted") or not KINDS[entry.kind].statement:
            return None
        for other in versions.find_same_text(self._tx, entry.text):
            is_live = other.status == "pending" or versions.is_current(other)
            is_alike = other.scope == entry.scope and other.overlaps(entry)
            if is_live and is_alike and other.id not in self._sent and not other.withheld:
                return other
        return None

    def _note(self, arrival: IncomingEntry, message: str) -> None:
        self._taken.notes.append((arrival.dossier.entry.id, message))
