"""How the versions of one fact hang together."""

from brainconnect.core.ledger import feedback
from brainconnect.core.model import times
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.event import Event, drop_undone
from brainconnect.core.model.repeats import is_repeat, make_fingerprint
from brainconnect.core.store.transaction import Transaction


def is_current(entry: Entry) -> bool:
    return entry.status == "promoted" and entry.superseded_by is None


def find_replaced(tx: Transaction, proposal: Entry) -> list[Entry]:
    """What a proposal takes over from without being told: its earlier version, its key's holder.

    If the earlier version has given way meanwhile, it is the one that took its place.
    """
    if proposal.retired:
        return []
    earlier = tx.entry(proposal.replaces) if proposal.replaces else None
    if earlier and earlier.superseded_by and _gave_way_since(tx, earlier, proposal):
        seen = {proposal.id}
        while earlier.superseded_by and earlier.superseded_by not in seen:
            seen.add(earlier.superseded_by)
            earlier = tx.entry(earlier.superseded_by)
    found = {
        old.id: old for old in (earlier, tx.find_key_holder(proposal)) if old and is_current(old)
    }
    return list(found.values())


def _gave_way_since(tx: Transaction, earlier: Entry, proposal: Entry) -> bool:
    """An edit of a version that was outdated already is its successor's rival, not its heir."""
    ended, made = (
        find_last_event(tx, earlier, "superseded"),
        find_last_event(tx, proposal, "proposed"),
    )
    return ended is not None and made is not None and ended.seq > made.seq


def find_last_event(tx: Transaction, entry: Entry, action: str) -> Event | None:
    """The entry's latest event of one kind that has not been undone."""
    events = drop_undone(tx.events("events_of_entries", ids=[entry.id]))
    return next((event for event in reversed(events) if event.action == action), None)


def find_edit_successor_id(tx: Transaction, entry: Entry) -> int | None:
    edit = find_last_event(tx, entry, "edited")
    return int(edit.details["successor"]) if edit else None


def find_live_version(tx: Transaction, entry: Entry) -> Entry | None:
    """The pending or current version: the entry, a later one, or one it failed to replace."""
    seen = set()
    while entry.status != "pending" and not is_current(entry):
        seen.add(entry.id)
        ways = (entry.superseded_by, find_edit_successor_id(tx, entry), entry.replaces)
        following = next((way for way in ways if way and way not in seen), None)
        if following is None:
            return None
        entry = tx.entry(following)
    return entry


def find_latest_version(tx: Transaction, entry: Entry) -> Entry:
    """The entry, or what has taken its place: by a promotion, a rewording or its author's wish."""
    seen = {entry.id}
    while True:
        if entry.status == "superseded":
            following = entry.superseded_by
        elif retraction := feedback.find_retraction(tx, entry):
            following = retraction.details.get("successor")
        else:
            following = find_edit_successor_id(tx, entry) if entry.status == "rejected" else None
        if following is None or following in seen:
            return entry
        seen.add(following)
        entry = tx.entry(following)


def find_other_versions(tx: Transaction, entry: Entry) -> list[Entry]:
    """Every other version, earlier or later."""
    edits = [{event.entry_id, event.details["successor"]} for event in tx.events("edits")]
    found, frontier = {entry.id: entry}, [entry]
    while frontier:
        one = frontier.pop()
        ids = {
            one.superseded_by,
            one.replaces,
            *(row[0] for row in tx.rows("linked_to", id=one.id)),
        }
        ids.update(*(pair for pair in edits if one.id in pair))
        added = tx.entries_by_id(i for i in ids if i and i not in found)
        found |= added
        frontier += added.values()
    return [one for one in found.values() if one.id != entry.id]


def find_same_text(tx: Transaction, text: str) -> list[Entry]:
    """The statements that have this text, in any scope and status."""
    candidates = tx.entries(
        "entries_by_fingerprint",
        fingerprint=make_fingerprint(text),
        kinds=STATEMENT_KINDS,
        external_id=None,
    )
    return [entry for entry in candidates if is_repeat(entry.text, text)]


def is_expired(entry: Entry) -> bool:
    """Return whether a pending or promoted entry's validity has ended."""
    return entry.status in ("pending", "promoted") and entry.ended_by(times.now())


def describe_expiry(entry: Entry) -> list[str]:
    """Return a sentence that calls the entry expired, or none if it is not."""
    if not (entry.valid_until and is_expired(entry)):
        return []
    end = times.format_moment(entry.valid_until)
    return [f"{entry.ref} has expired (valid until {end}), so recall leaves it out."]
