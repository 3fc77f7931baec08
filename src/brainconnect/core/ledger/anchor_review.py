"""A reviewer's decisions about anchors: add, remove and confirm.

Their events hold only counts, never a name or code, because events cannot be erased.
"""

from collections import defaultdict
from collections.abc import Sequence

from brainconnect.core.ledger import access, anchor_changes, anchors, review
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.anchors import Anchor, make_code_id
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.event import Event
from brainconnect.core.model.text import quote_start
from brainconnect.core.store.transaction import Transaction

ACTIONS = ("anchored", "unanchored", "reanchored")
MOST_EARLIER_HASHES = 20


def anchor_entry(journal: Journal, entry: Entry, new_anchors: Sequence[Anchor]) -> Entry:
    """Add screened anchors to an entry, and record that as an event."""
    _require_may_change_anchors(journal, entry)
    anchors.add_anchors(journal.tx, entry, new_anchors, seq=journal.next_seq)
    journal.append("anchored", {"anchors": len(new_anchors)}, entry_id=entry.id, note=journal.note)
    return entry


def unanchor_entry(journal: Journal, entry: Entry, names: Sequence[str]) -> Entry:
    """Remove the named anchors from an entry, or all of them if no name is given."""
    _require_may_change_anchors(journal, entry)
    stored_anchors = anchors.read_anchors(journal.tx, [entry.id], journal.actor)[entry.id]
    known_names = [stored.anchor.name for stored in stored_anchors]
    if not known_names:
        raise InvalidRequest(f"{entry.ref} has no anchor to remove.")
    for name in names:
        if name not in known_names:
            raise InvalidRequest(
                f"{entry.ref} has no anchor {quote_start(name)}; it has {', '.join(known_names)}."
            )
    removed = [stored for stored in stored_anchors if not names or stored.anchor.name in names]
    for stored in removed:
        journal.tx.run("end_anchor", id=stored.id, seq=journal.next_seq)
    journal.append("unanchored", {"anchors": len(removed)}, entry_id=entry.id, note=journal.note)
    return entry


def confirm_with_anchors(journal: Journal, entry: Entry) -> Entry:
    """Confirm an entry, move its anchors to the reported code, and drop those reported gone.

    A moved anchor keeps its earlier hashes, so a checkout that still has the previous code is not
    marked stale. A passage is kept, although its file no longer has it.
    """
    tx = journal.tx
    entry = review.confirm(journal, entry)
    stored_anchors = anchors.read_anchors(tx, [entry.id], journal.actor)[entry.id]
    changes = anchor_changes.read_latest_changes(tx, stored_anchors, with_code=True)
    for stored in stored_anchors:
        change = changes.get(stored.id)
        if change is None:
            continue
        if stored.anchor.is_passage:
            keep_passage(journal, entry, change.found)
            continue
        seq = journal.next_seq
        tx.run("end_anchor", id=stored.id, seq=seq)
        if change.state == "changed":
            earlier = (*stored.earlier, stored.anchor.hash)[-MOST_EARLIER_HASHES:]
            anchor_id = anchors.insert_anchor(tx, entry.id, change.found, seq=seq, earlier=earlier)
            key = {"anchor_id": anchor_id, "reporter": change.reporter, "checkout": change.checkout}
            columns = vars(change.found) | {"code": ""}
            tx.run("put_sighting", **key, turn=1, state="same", **columns)
        action = "reanchored" if change.state == "changed" else "unanchored"
        journal.append(action, {"anchors": 1}, entry_id=entry.id)
    return entry


def keep_passage(journal: Journal, entry: Entry, file: Anchor) -> None:
    """Say that a passage still holds, although the version of its file with this hash lacks it.

    Its anchor is renewed, so that `undo` brings back the old one with its reports. Those of this
    version become `same` with no hash, since no passage was found.
    """
    _require_may_change_anchors(journal, entry)
    tx = journal.tx
    stored = anchors.find_passage_anchors(tx, [entry.id], file)[entry.id]
    seq = journal.next_seq
    tx.run("end_anchor", id=stored.id, seq=seq)
    anchor_id = anchors.insert_anchor(tx, entry.id, stored.anchor, seq=seq, earlier=stored.earlier)
    for report in anchor_changes.read_reports(tx, [stored])[stored.id]:
        state = "same" if report.found.file_hash == file.file_hash else report.state
        key = {"anchor_id": anchor_id, "reporter": report.reporter, "checkout": report.checkout}
        tx.run("put_sighting", **key, turn=report.turn, state=state, **vars(report.found))
    journal.append("reanchored", {"anchors": 1}, entry_id=entry.id)


def describe_dropped_anchors(tx: Transaction, ids: Sequence[int], seq: int) -> dict[int, list[str]]:
    """Return, by entry id, a sentence for each anchor that was removed from event `seq` on."""
    sentences: dict[int, list[str]] = defaultdict(list)
    for entry_id, path, symbol in tx.rows("anchors_dropped_since", ids=list(ids), seq=seq):
        sentences[entry_id].append(f"It is no longer anchored to {make_code_id(path, symbol)}.")
    return sentences


def revert_anchor_event(tx: Transaction, event: Event) -> bool:
    """Put an entry's anchors back as they were before an event, and return True.

    If a later decision has changed them, do nothing and return False.
    """
    parameters = {"entry_id": event.entry_id, "seq": event.seq}
    if tx.value("anchors_changed_after", **parameters):
        return False
    for statement in ("delete_sightings_of_added", "delete_added_anchors", "revive_anchors"):
        tx.run(statement, **parameters)
    return True


def _require_may_change_anchors(journal: Journal, entry: Entry) -> None:
    journal.actor.require("review", "anchoring")
    access.require_may_change(journal.actor, entry)
    if entry.status not in ("pending", "promoted"):
        raise StateConflict(
            f"{entry.ref} is {entry.status}, and only a pending or promoted entry's anchors change."
        )
