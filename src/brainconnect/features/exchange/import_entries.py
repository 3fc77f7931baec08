"""Stores another ledger's entries with their history. Like a review, this needs a reviewer."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from brainconnect.core.ledger import anchors, conflicts, review, state, verdicts, versions
from brainconnect.core.ledger.anchor_review import ACTIONS as ANCHOR_ACTIONS
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import KINDS, STATE_FIELDS, Entry
from brainconnect.core.model.event import Event, hash_entry_text
from brainconnect.features.exchange import citations, export_entries, trust_limits
from brainconnect.features.exchange.records import ExportedEntry
from brainconnect.features.exchange.replay import (
    EntryReplay,
    IdTranslator,
    match_contradictions,
    replay_events,
    store_contradictions,
    translate_state,
)
from brainconnect.features.exchange.validation import CheckedEntries, IncomingEntry


@dataclass
class RestoreResult:
    """What `restore_entries` did."""

    # Our id for each of the sender's ids.
    ids: dict[int, int] = field(default_factory=dict)
    added: int = 0
    # Entries that were here already, and that came with new events or without any.
    updated: int = 0
    unchanged: int = 0
    renumbered: int = 0
    quarantined: int = 0
    masked: int = 0
    # Our ids of the entries that are promoted now and were not before.
    promoted: list[int] = field(default_factory=list)
    # Our ids of the entries that have events here which the sender lacks.
    ahead: set[int] = field(default_factory=set)
    # How many entries of each status were left out, because the sender is not trusted.
    left_out: Counter[str] = field(default_factory=Counter)
    # Messages, each with the sender's id of its entry. Entries in `problems` were not stored.
    notes: list[tuple[int, str]] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)


def restore_entries(journal: Journal, checked: CheckedEntries, *, trusted: bool) -> RestoreResult:
    """Add the new entries, and bring the known ones up to date. Doing it again changes nothing.

    Without `trusted`, pending and promoted entries are added as pending, and known entries stay as
    they are.
    """
    journal.actor.require("review", "a restore")
    result = RestoreResult(problems=list(checked.problems))
    _EntryRestorer(journal, trusted, result).run(checked.entries)
    return result


class _EntryRestorer:
    """Restores one batch of entries, and reports in `result`."""

    def __init__(self, journal: Journal, trusted: bool, result: RestoreResult) -> None:
        self._journal = journal
        self._tx = journal.tx
        self._trusted = trusted
        self._result = result
        self._first_free_id = self._tx.value("next_entry_id")
        self._ids_by_uid = export_entries.load_ids_by_uid(self._tx)
        self._uids_by_senders_id: dict[int, str] = {}
        # Our ids of the batch. The sender has already compared these entries with each other.
        self._batch_ids: set[int] = set()

    def run(self, batch: list[IncomingEntry]) -> None:
        """Number the entries, replay their events, write their rows, and look for conflicts."""
        uids = (incoming.exported.uid for incoming in batch)
        stored = self._tx.entries_by_id(
            self._ids_by_uid[uid] for uid in uids if uid in self._ids_by_uid
        )
        batch = [incoming for incoming in batch if self._accepts(incoming.exported, stored)]
        self._assign_ids(batch)

        pairs = self._start_replays(batch, stored)
        contradictions = match_contradictions(self._tx, pairs)
        entry_replays = [replay for _, replay in pairs]
        replay_events(self._journal, [*entry_replays, *contradictions])

        rows = self._insert_new_rows(pairs)
        self._write_final_states(pairs, rows)
        store_contradictions(self._tx, contradictions)
        cited = [
            (replay.entry, citation)
            for incoming, replay in pairs
            for citation in incoming.exported.sources
        ]
        citations.store_citations(self._tx, cited, trusted=self._trusted)

        for incoming, replay in pairs:
            self._count(incoming, replay)
            self._check_against_ledger(incoming, replay)

    def _accepts(self, exported: ExportedEntry, stored: dict[int, Entry]) -> bool:
        """Return whether an entry may be restored. If not, report why."""
        entry = exported.entry
        known = stored.get(self._ids_by_uid.get(exported.uid, 0))
        actor = self._journal.actor
        if not actor.may_change(entry.scope) or (known and not actor.may_change(known.scope)):
            self._result.problems.append((entry.id, "Its scope is not one of this token's."))
            return False
        if known and known.status == "erased":
            self._result.notes.append((entry.id, "Left out: it was erased from this ledger."))
            return False
        if not (known or self._trusted or entry.status in ("pending", "promoted")):
            self._result.left_out[entry.status] += 1
            return False
        return True

    def _assign_ids(self, batch: list[IncomingEntry]) -> None:
        """Give each new entry an id here, which is the sender's if that is free."""
        sent = [incoming.exported for incoming in batch]
        new = [exported for exported in sent if exported.uid not in self._ids_by_uid]
        new.sort(key=lambda exported: exported.entry.id)
        wanted_ids = [exported.entry.id for exported in new]
        new_ids = citations.assign_ids(wanted_ids, self._ids_by_uid.values(), self._first_free_id)
        for exported, new_id in zip(new, new_ids, strict=True):
            self._ids_by_uid[exported.uid] = new_id
            if new_id != exported.entry.id:
                self._result.renumbered += 1
        self._uids_by_senders_id = {exported.entry.id: exported.uid for exported in sent}
        self._batch_ids = {self._ids_by_uid[exported.uid] for exported in sent}
        self._result.ids = {
            senders_id: self._ids_by_uid[uid]
            for senders_id, uid in self._uids_by_senders_id.items()
        }
        # Search's caches expect a new entry to have the highest id.
        if new_ids and min(new_ids) < self._first_free_id:
            self._journal.ledger.store.index.invalidate_caches(self._tx)

    def _translate_id(self, exported: ExportedEntry, senders_id: int | None) -> int | None:
        """Return our id for an entry that this record mentions, if we have that entry."""
        if senders_id == exported.entry.id:
            return self._ids_by_uid[exported.uid]
        uid = exported.others.get(str(senders_id))
        if not uid:
            uid = self._uids_by_senders_id.get(senders_id or 0, "")
        return self._ids_by_uid.get(uid)

    def _start_replays(
        self, batch: list[IncomingEntry], stored: dict[int, Entry]
    ) -> list[tuple[IncomingEntry, EntryReplay]]:
        """Limit each entry's trust, and pair it with the events that this ledger lacks."""
        our_events: dict[int | None, list[Event]] = defaultdict(list)
        for event in self._tx.events("events_of_entries", ids=list(stored)):
            our_events[event.entry_id].append(event)
        pairs = []
        for incoming in batch:
            known = stored.get(self._ids_by_uid[incoming.exported.uid])
            translate_id: IdTranslator = partial(self._translate_id, incoming.exported)
            incoming, reason = trust_limits.limit_trust(
                incoming, known, self._journal.actor, translate_id, self._trusted
            )
            if reason:
                self._add_note(incoming, reason)
            if known:
                replay = EntryReplay(translate_id=translate_id, entry=known, stored=known)
                replay.compare(incoming.exported.history, our_events[known.id])
            else:
                replay = self._start_new_entry(incoming.exported, translate_id)
            pairs.append((incoming, replay))
        return pairs

    def _start_new_entry(self, exported: ExportedEntry, translate_id: IdTranslator) -> EntryReplay:
        """Return a replay of a new entry's whole history, from before any review."""
        entry_id = self._ids_by_uid[exported.uid]
        predecessor_id = translate_id(exported.entry.replaces)
        entry = replace(
            exported.entry,
            **trust_limits.UNREVIEWED,
            id=entry_id,
            replaces=None if predecessor_id == entry_id else predecessor_id,
            valid_from=None,
            valid_until=None,
        )
        salt = exported.salt or os.urandom(12).hex()
        digest = hash_entry_text(salt, entry.text)
        details = {"after": {"quarantined": True} if entry.quarantined else {}, "digest": digest}
        if digest[:16] != exported.uid:
            details["uid"] = exported.uid
        return EntryReplay(
            translate_id=translate_id,
            entry=entry,
            stored=None,
            proposal_details=details,
            salt=salt,
            new_events=list(exported.history),
        )

    def _insert_new_rows(self, pairs: list[tuple[IncomingEntry, EntryReplay]]) -> dict[int, Entry]:
        """Insert the new entries, and return every entry of the batch as its row now stands.

        A row may refer only to rows that exist, and a key may have only one holder. So whatever
        depends on another row is left for `_write_final_states`.
        """
        tx = self._tx
        rows: dict[int, Entry] = {}
        for incoming, replay in sorted(pairs, key=lambda pair: pair[1].entry.id):
            if replay.stored:
                rows[replay.entry.id] = replay.stored
                continue
            sent_state = {name: getattr(incoming.exported.entry, name) for name in STATE_FIELDS}
            self._force_state(replay, translate_state(replay, sent_state, self._journal.next_seq))
            row = replay.entry
            if row.key or row.superseded_by:
                row = replace(row, status="pending", superseded_by=None)
            if row.replaces and row.replaces > row.id:
                row = replace(row, replaces=None)
            rows[row.id] = row
            tx.add_entry(row, fingerprint=incoming.draft.fingerprint, salt=replay.salt)
            self._journal.ledger.store.index.put_terms(tx, [(row.id, incoming.draft.terms)])
            tx.run("queue_for_embedding", id=row.id)
        return rows

    def _write_final_states(
        self, pairs: list[tuple[IncomingEntry, EntryReplay]], rows: dict[int, Entry]
    ) -> None:
        """Bring each row to the state that its events lead to, and store what belongs to it."""
        tx = self._tx
        # Current entries go last, so that a key is given up before it is taken.
        for incoming, replay in sorted(pairs, key=lambda pair: versions.is_current(pair[1].entry)):
            if versions.is_current(replay.entry) and (holder := tx.find_key_holder(replay.entry)):
                self._force_state(replay, {"status": "pending"})
                self._add_note(incoming, f"It is pending, since {holder.ref} holds its key here.")
            entry = replay.entry
            row = rows[entry.id]
            if row != entry:
                tx.set_state(row, entry)
            if row.replaces != entry.replaces:
                tx.run("set_predecessor", id=entry.id, replaces=entry.replaces)
            self._journal.ledger.searcher.update_clues(tx, replay.stored, entry)
            verdicts.queue_if_changed(tx, replay.stored, entry)
            for seq, verdict in replay.verdicts:
                tx.run("add_feedback", seq=seq, entry_id=entry.id, source_id=None, verdict=verdict)
            if self._should_replace_anchors(incoming, replay):
                anchors.replace_anchors(tx, entry, incoming.exported.anchors)
            if not replay.stored:
                for import_row in incoming.exported.imported:
                    columns = ("location", "scope", "anchor", "version")
                    values = dict(zip(columns, import_row, strict=True))
                    tx.run("remember_import", **values, entry_id=entry.id)

    def _should_replace_anchors(self, incoming: IncomingEntry, replay: EntryReplay) -> bool:
        """Return whether the entry is new, or a trusted sender changed its anchors after we did."""
        if not replay.stored:
            return bool(incoming.exported.anchors)
        actions = (*ANCHOR_ACTIONS, "undone", "repeated")
        changes = [event for event in replay.new_events if event.action in actions]
        if not (self._trusted and changes):
            return False
        later_events = replay.find_later_local_events(changes[-1])
        return not any(event.action in ANCHOR_ACTIONS for event in later_events)

    def _force_state(self, replay: EntryReplay, wanted: dict[str, object]) -> None:
        """Set state that the sender's events did not lead to, with an event that records it."""
        after = {
            name: value for name, value in wanted.items() if getattr(replay.entry, name) != value
        }
        if not after:
            return
        before = {name: getattr(replay.entry, name) for name in after}
        details = {"before": before, "after": after}
        self._journal.append(export_entries.RESTORED_ACTION, details, entry_id=replay.entry.id)
        replay.entry = replace(replay.entry, **after)  # type: ignore[arg-type]

    def _count(self, incoming: IncomingEntry, replay: EntryReplay) -> None:
        """Add an entry to the result."""
        result, entry = self._result, replay.entry
        if not replay.stored:
            result.added += 1
            if incoming.was_masked:
                result.masked += 1
            if entry.withheld and entry.status == "pending":
                result.quarantined += 1
        elif replay.new_events:
            result.updated += 1
        else:
            result.unchanged += 1
        if any(
            event.action not in export_entries.ADVICE_ACTIONS for event in replay.local_only_events
        ):
            result.ahead.add(entry.id)
        if replay.was_overruled:
            message = f"Both sides decided about {entry.ref}; the later decision stands."
            self._add_note(incoming, message)

    def _check_against_ledger(self, incoming: IncomingEntry, replay: EntryReplay) -> None:
        """Look for duplicates and conflicts among the entries that the sender did not have."""
        journal, entry, before = self._journal, replay.entry, replay.stored
        if before and (before.status, before.scope) == (entry.status, entry.scope):
            return
        if before or incoming.exported.contradictions:
            state.close_moot_contradictions(journal, entry)
        ledger_had_entries = self._first_free_id > 1
        if ledger_had_entries and not before and (duplicate := self._find_duplicate(entry)):
            entry_wins = duplicate.status == "pending" and entry.status == "promoted"
            loser = duplicate if entry_wins else entry
            review.archive(journal, loser)
            self._add_note(
                incoming, f"{entry.ref} repeats {duplicate.ref}, so {loser.ref} is archived."
            )
            if not entry_wins:
                return
        if entry.status == "pending":
            conflicts.record_challenges(journal, entry)
        elif entry.status == "promoted":
            self._result.promoted.append(entry.id)
            if ledger_had_entries:
                conflicts.open_contradictions(journal, entry, besides=self._batch_ids)

    def _find_duplicate(self, entry: Entry) -> Entry | None:
        """Return a live entry outside the batch that has the same text, scope and period."""
        if entry.status not in ("pending", "promoted") or not KINDS[entry.kind].statement:
            return None
        for other in versions.find_same_text(self._tx, entry.text):
            is_live = other.status == "pending" or versions.is_current(other)
            is_alike = other.scope == entry.scope and other.overlaps(entry)
            if is_live and is_alike and other.id not in self._batch_ids and not other.withheld:
                return other
        return None

    def _add_note(self, incoming: IncomingEntry, message: str) -> None:
        self._result.notes.append((incoming.exported.entry.id, message))
