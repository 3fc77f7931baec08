"""Reads and records which entries are a document's passages.

Each has a row in `imported` that starts with its passage's hash, and an anchor with that hash.
Rows are never removed, so that an `undo`, or a return to earlier text, still finds them.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from brainconnect.core.ledger import anchor_changes, anchors, review, sources, versions
from brainconnect.core.ledger.anchor_review import MOST_EARLIER_HASHES
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import PASSAGE_PREFIX, Anchor, Anchored
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.anchors.checkout import hash_bytes, stand_in_checkout
from brainconnect.features.importing.documents import GONE, MERGED, File

# The `version` of a row whose passage has not left its file.
_PRESENT = "present"


class FileVersion(NamedTuple):
    """A document as one checkout has it."""

    location: str
    # What each passage's anchor is, apart from its hash. `file_hash` is empty if the file is gone.
    anchor: Anchor
    # For a file that is in no checkout, this is `stand_in_checkout` of its location.
    checkout: str


class Member(NamedTuple):
    """An entry that a passage of a document has become, in any version of the file."""

    passage_hash: str
    # The key of its row in `imported`. The scope is the one that the document was imported into.
    scope: str
    identity: str
    # A person has accepted a version of the file without it.
    is_gone: bool
    # As it was imported, and as it is now. They differ if a person has reworded it.
    original: Entry
    entry: Entry
    # None if it no longer follows this file.
    anchored: Anchored | None


def describe_version(file: File, location: str) -> FileVersion | None:
    """Return a file's version, or None if its name cannot be shown to an agent as an anchor."""
    path = file.path or file.name
    anchor = Anchor(
        repository=GLOBAL,
        path=PureWindowsPath(path).name,
        hash=f"{PASSAGE_PREFIX}0",
        file_hash=hash_bytes(file.text.encode(errors="replace")),
    )
    checkout = stand_in_checkout(location)
    if file.repository not in (None, GLOBAL):
        anchor = replace(anchor, repository=file.repository, path=path, commit=file.commit or "")
        checkout = file.checkout or checkout
    try:
        return FileVersion(location, anchors.screen_anchor_quickly(anchor), checkout)
    except InvalidRequest:
        return None


def read_members(
    tx: Transaction, actor: Actor, version: FileVersion, in_scope: str | None = None
) -> list[Member]:
    """Return a document's members that the caller may see, in one scope or all, oldest first."""
    locations = [version.location, sources.hide_location(version.location)]
    rows = tx.rows("document_members", locations=locations, prefix=PASSAGE_PREFIX)
    originals = tx.entries_by_id(entry_id for *_, entry_id in rows)
    entries = {entry.id: follow_edits(tx, entry) for entry in originals.values()}
    anchored = anchors.find_passage_anchors(
        tx, (entry.id for entry in entries.values()), version.anchor
    )
    return [
        Member(
            passage_hash=identity.partition(" ")[0],
            scope=scope,
            identity=identity,
            is_gone=row_version == GONE,
            original=originals[entry_id],
            entry=entries[entry_id],
            anchored=anchored.get(entries[entry_id].id),
        )
        for scope, identity, row_version, entry_id in rows
        if in_scope in (None, scope) and actor.sees(scope) and actor.sees(entries[entry_id].scope)
    ]


def add_member(
    tx: Transaction, version: FileVersion, scope: str, passage_hash: str, entry: Entry
) -> None:
    """Record that an entry stands for a passage, and anchor it to the file unless it is already."""
    row = {"location": version.location, "scope": scope, "anchor": f"{passage_hash} {entry.id}"}
    tx.run("remember_import", **row, version=_PRESENT, entry_id=entry.id)
    entry = follow_edits(tx, entry)
    has_room = len(anchors.read_anchors(tx, [entry.id])[entry.id]) < limits.ANCHORS
    if has_room and not anchors.find_passage_anchors(tx, [entry.id], version.anchor):
        anchors.insert_anchor(tx, entry.id, replace(version.anchor, hash=passage_hash), seq=0)


def retire_member(
    journal: Journal, version: FileVersion, member: Member, *, at: str | None = None
) -> bool:
    """Accept that a passage has left its file. Return whether that makes its entry history.

    One that something else also supports stays trusted, and only loses its tie to this file.
    """
    tx = journal.tx
    row = {"location": version.location, "scope": member.scope, "anchor": member.identity}
    tx.run("remember_import", **row, version=GONE, entry_id=member.original.id)
    entry = tx.entry(member.entry.id)
    if not versions.is_current(entry):
        return entry.status == "superseded"
    with journal.deciding(entry.id):
        if member.anchored and has_other_support(journal, entry, version.location):
            tx.run("end_anchor", id=member.anchored.id, seq=journal.next_seq)
            journal.append("unanchored", {"anchors": 1}, entry_id=entry.id)
            return False
        review.end_validity(journal, entry, at=at, successor=None)
    return True


def mark_version_trusted(tx: Transaction, version: FileVersion, members: Iterable[Member]) -> None:
    """Note on these members' anchors that this is the newest version which a person has trusted.

    That is how a checkout which still has an earlier one is told from one that has gone back.
    """
    file_hash = version.anchor.file_hash
    for stored in (member.anchored for member in members if member.anchored):
        earlier = [each for each in (*stored.earlier, stored.anchor.file_hash) if each != file_hash]
        tx.run(
            "set_trusted_version",
            id=stored.id,
            file_hash=file_hash,
            commit=version.anchor.commit,
            earlier=dump_json(earlier[-MOST_EARLIER_HASHES:]),
        )


def has_other_support(
    journal: Journal, entry: Entry, location: str, identity: str | None = None
) -> bool:
    """Return whether a capture or another file says the same, as far as can be told.

    With the `identity` of the entry's row, the other rows of that file count too. A file that is no
    longer there was probably renamed.
    """
    tx = journal.tx
    rows = tx.rows(
        "other_support", entry_id=entry.id, location=location, anchor=identity, past=(GONE, MERGED)
    )
    others = {other for (other,) in rows}
    if others:
        stored_anchors = anchors.read_anchors(tx, [entry.id])[entry.id]
        changes = anchor_changes.read_latest_changes(tx, stored_anchors)
        others -= {
            sources.locate_given_file(stored.anchor.repository, stored.anchor.path)
            for stored in stored_anchors
            if stored.id in changes and changes[stored.id].state == "gone"
        }
    return any(_is_still_there(journal.actor, other) for other in others)


def _is_still_there(actor: Actor, location: str) -> bool:
    """Return whether a source may still exist. An empty location is a capture."""
    elsewhere = (sources.GIVEN_PREFIX, sources.HIDDEN_PREFIX, "postgresql:")
    cannot_tell = location.startswith(elsewhere) or actor.is_remote
    return not location or cannot_tell or Path(location).exists()


def follow_edits(tx: Transaction, entry: Entry) -> Entry:
    """Return the latest wording that a person has given an entry, or else the entry itself."""
    while entry.status in ("rejected", "superseded"):
        successor_id = versions.find_edit_successor_id(tx, entry)
        if successor_id is None or successor_id <= entry.id:
            break
        entry = tx.entry(successor_id)
    return entry
