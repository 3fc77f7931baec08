"""What a reviewer decides about anchors. Its events hold counts, and never a name or code."""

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
_EARLIER_HASHES = 20


def anchor_entry(journal: Journal, entry: Entry, given: Sequence[Anchor]) -> Entry:
    _require_say(journal, entry)
    anchors.add_anchors(journal.tx, entry, given, seq=journal.next_seq)
    journal.append("anchored", {"anchors": len(given)}, entry_id=entry.id, note=journal.note)
    return entry


def unanchor_entry(journal: Journal, entry: Entry, names: Sequence[str]) -> Entry:
    """With no names, all of them."""
    _require_say(journal, entry)
    held = anchors.read_anchors(journal.tx, [entry.id], journal.actor)[entry.id]
    known = [one.anchor.name for one in held]
    if not known:
        raise InvalidRequest(f"{entry.ref} has no anchor to remove.")
    for name in set(names).difference(known):
        raise InvalidRequest(
            f"{entry.ref} has no anchor {quote_start(name)}; it has {', '.join(known)}."
        )
    ended = [one for one in held if not names or one.anchor.name in names]
    for one in ended:
        journal.tx.run("end_anchor", id=one.id, seq=journal.next_seq)
    journal.append("unanchored", {"anchors": len(ended)}, entry_id=entry.id, note=journal.note)
    return entry


def confirm_with_anchors(journal: Journal, entry: Entry) -> Entry:
    """Vouch for an entry against the code that was reported, and drop what was reported gone."""
    tx, entry = journal.tx, review.confirm(journal, entry)
    held = anchors.read_anchors(tx, [entry.id], journal.actor)[entry.id]
    changed = anchor_changes.read_latest_changes(tx, held, with_code=True)
    for one in held:
        if not (change := changed.get(one.id)):
            continue
        seq = journal.next_seq
        tx.run("end_anchor", id=one.id, seq=seq)
        if change.state == "changed":
            earlier = (*one.earlier, one.anchor.hash)[-_EARLIER_HASHES:]
            number = anchors.insert_anchor(tx, entry.id, change.found, seq=seq, earlier=earlier)
            where = {"anchor_id": number, "reporter": change.reporter, "checkout": change.checkout}
            there = vars(change.found) | {"code": ""}
            tx.run("put_sighting", **where, turn=1, state="same", **there)
        action = "reanchored" if change.state == "changed" else "unanchored"
        journal.append(action, {"anchors": 1}, entry_id=entry.id)
    return entry


def describe_dropped_anchors(tx: Transaction, ids: Sequence[int], seq: int) -> dict[int, list[str]]:
    told: dict[int, list[str]] = defaultdict(list)
    for entry_id, path, symbol in tx.rows("anchors_dropped_since", ids=list(ids), seq=seq):
        told[entry_id].append(f"It is no longer anchored to {make_code_id(path, symbol)}.")
    return told


def revert_anchor_event(tx: Transaction, event: Event) -> bool:
    """Returns False, having done nothing, if a later decision changed the entry's anchors."""
    where = {"entry_id": event.entry_id, "seq": event.seq}
    if tx.value("anchors_changed_after", **where):
        return False
    for statement in ("delete_sightings_of_added", "delete_added_anchors", "revive_anchors"):
        tx.run(statement, **where)
    return True


def _require_say(journal: Journal, entry: Entry) -> None:
    journal.actor.require("review", "anchoring")
    access.require_may_change(journal.actor, entry)
    if entry.status not in ("pending", "promoted"):
        raise StateConflict(
            f"{entry.ref} is {entry.status}, and only a pending or promoted entry's anchors change."
        )
