"""Follows the links between the versions of one fact, and says whether a version is current."""

from brainconnect.core.ledger import feedback
from brainconnect.core.model import times
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.event import Event, drop_undone
from brainconnect.core.model.repeats import is_repeat, make_fingerprint
from brainconnect.core.store.transaction import Transaction


def is_current(entry: Entry) -> bool:
    """Return whether an entry is promoted and has no successor, not even from a future date."""
    return entry.status == "promoted" and entry.superseded_by is None


def is_expired(entry: Entry) -> bool:
    """Return whether a pending or promoted entry's validity has ended."""
    return entry.status in ("pending", "promoted") and entry.ended_by(times.now())


def describe_expiry(entry: Entry) -> list[str]:
    """Return a sentence that calls the entry expired, or none if it is not."""
    if not (entry.valid_until and is_expired(entry)):
        return []
    end = times.format_moment(entry.valid_until)
    return [f"{entry.ref} has expired (valid until {end}), so recall leaves it out."]


def find_replaced(tx: Transaction, proposal: Entry) -> list[Entry]:
    """Return the facts that promoting a proposal supersedes: its earlier version and key holder.

    If the earlier version was superseded after the proposal was made, its latest successor counts.
    """
    if proposal.retired:
        return []
    earlier = tx.entry(proposal.replaces) if proposal.replaces else None
    if earlier and earlier.superseded_by and _was_superseded_after(tx, earlier, proposal):
        seen = {proposal.id}
        while earlier.superseded_by and earlier.superseded_by not in seen:
            seen.add(earlier.superseded_by)
            earlier = tx.entry(earlier.superseded_by)
    replaced = {
        old.id: old for old in (earlier, tx.find_key_holder(proposal)) if old and is_current(old)
    }
    return list(replaced.values())


def find_last_event(tx: Transaction, entry: Entry, action: str) -> Event | None:
    """Return the entry's latest event with this action that has not been undone."""
    events = drop_undone(tx.events("events_of_entries", ids=[entry.id]))
    return next((event for event in reversed(events) if event.action == action), None)


def find_edit_successor_id(tx: Transaction, entry: Entry) -> int | None:
    """Return the id of the entry that an edit turned this one into, if any."""
    edit = find_last_event(tx, entry, "edited")
    return int(edit.details["successor"]) if edit else None


def find_live_version(tx: Transaction, entry: Entry) -> Entry | None:
    """Return the version of an entry that is pending or current, if there is one.

    That is the entry itself, a later version, or the one that it failed to replace.
    """
    seen = set()
    while entry.status != "pending" and not is_current(entry):
        seen.add(entry.id)
        links = (entry.superseded_by, find_edit_successor_id(tx, entry), entry.replaces)
        next_id = next((link for link in links if link and link not in seen), None)
        if next_id is None:
            return None
        entry = tx.entry(next_id)
    return entry


def find_latest_version(tx: Transaction, entry: Entry) -> Entry:
    """Return the entry, or the one that took its place by a promotion, an edit or a revision."""
    seen = {entry.id}
    while True:
        if entry.status == "superseded":
            next_id = entry.superseded_by
        elif retraction := feedback.find_retraction(tx, entry):
            next_id = retraction.details.get("successor")
        elif entry.status == "rejected":
            next_id = find_edit_successor_id(tx, entry)
        else:
            next_id = None
        if next_id is None or next_id in seen:
            return entry
        seen.add(next_id)
        entry = tx.entry(next_id)


def find_other_versions(tx: Transaction, entry: Entry) -> list[Entry]:
    """Return every other version of an entry, earlier or later."""
    edits = [{event.entry_id, event.details["successor"]} for event in tx.events("edits")]
    versions = {entry.id: entry}
    frontier = [entry]
    while frontier:
        version = frontier.pop()
        ids = {
            version.superseded_by,
            version.replaces,
            *(row[0] for row in tx.rows("linked_to", id=version.id)),
        }
        ids.update(*(pair for pair in edits if version.id in pair))
        added = tx.entries_by_id(
            linked_id for linked_id in ids if linked_id and linked_id not in versions
        )
        versions |= added
        frontier += added.values()
    return [version for version in versions.values() if version.id != entry.id]


def find_same_text(tx: Transaction, text: str) -> list[Entry]:
    """Return the statements that have this text, in any scope and status."""
    candidates = tx.entries(
        "entries_by_fingerprint",
        fingerprint=make_fingerprint(text),
        kinds=STATEMENT_KINDS,
        external_id=None,
    )
    return [entry for entry in candidates if is_repeat(entry.text, text)]


def _was_superseded_after(tx: Transaction, earlier: Entry, proposal: Entry) -> bool:
    """Return whether the earlier version was superseded only after the proposal was made.

    A proposal that edits a version that was already outdated does not replace its successor.
    """
    superseded = find_last_event(tx, earlier, "superseded")
    proposed = find_last_event(tx, proposal, "proposed")
    return superseded is not None and proposed is not None and superseded.seq > proposed.seq
