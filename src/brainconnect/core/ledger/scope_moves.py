"""Moves all that one scope holds to another: entries, sources, skills, anchors and parsed code."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from brainconnect.core.ledger import access, conflicts, review, state, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.sources import GIVEN_PREFIX
from brainconnect.core.model.entry import KINDS, Entry
from brainconnect.core.model.errors import Forbidden
from brainconnect.core.model.event import Event
from brainconnect.core.model.reports import ScopeMoved
from brainconnect.core.model.scope import GLOBAL, is_personal
from brainconnect.core.store.transaction import Transaction

ACTION = "scope_moved"
# The subject of an event that is about no one entry.
_NO_ENTRY = 0
_PAGE_SIZE = 2_000
# Rows that the event lists by id, so that an undo takes back these and no others.
_LISTED_TABLES = ("documents", "skills", "anchors")
# These can be made again, so they move only where the new scope has none of its own.
_DERIVED_TABLES = ("code_maps", "code_files", "code_vectors", "code_bookmarks", "writeups")


def move_scope(journal: Journal, old: str, new: str) -> ScopeMoved:
    """Move a scope as one decision, and settle the repeats and conflicts that this brings about."""
    tx = journal.tx
    may_meet_rivals = bool(tx.rows("ids_in_scope", scope=new)) or not _have_same_neighbours(
        old, new
    )
    moved = superseded = contradictions = 0
    for entry in _read_entries(tx, old):
        # In a personal scope, other people's conversations would become the mover's to read.
        if is_personal(new) and not access.can_access(journal.actor, entry):
            raise Forbidden(f"{old} holds other people's conversations; ask an admin to move it.")
        with journal.deciding(entry.id):
            if may_meet_rivals:
                # Read it afresh each time: retiring a twin may change this entry or a later one.
                if _retire_twin(journal, tx.entry(entry.id), new):
                    superseded += 1
                entry = tx.entry(entry.id)
            entry = state.change(journal, entry, "rescoped", scope=new)
            if may_meet_rivals and entry.status == "promoted":
                opened = conflicts.open_contradictions(journal, entry)
                contradictions += sum(pair.status == "open" for pair in opened)
            elif may_meet_rivals and entry.status == "pending":
                conflicts.record_challenges(journal, entry)
        # The count must not reveal other people's conversations.
        if access.can_access(journal.actor, entry):
            moved += 1
    with journal.deciding(_NO_ENTRY):
        moved_ids = _move_attachments(journal, old, new)
    return ScopeMoved(
        old=old,
        new=new,
        entries=moved,
        sources=len(moved_ids["documents"]),
        skills=len(moved_ids["skills"]),
        superseded=superseded,
        contradictions=contradictions,
        warnings=(),
    )


def rename_scope(journal: Journal, old: str, new: str) -> None:
    """Give a repository's scope its new name, which must be unused.

    This is not a decision: it needs no reviewer, and `undo` does not take it back.
    """
    for entry in _read_entries(journal.tx, old):
        state.follow_rename(journal, entry, new)
    _move_attachments(journal, old, new)


def revert_scope_move(journal: Journal, event: Event) -> None:
    """Move back the rows that a move took along with its entries. Call it once those are back."""
    details = event.details
    old, new = details["new"], details["old"]
    _move_rows(journal.tx, old, new, details["ids"], with_derived=details["derived"])
    journal.append("undone", {"old": old, "new": new}, undoes=event.seq)


def list_imported_files(tx: Transaction, scope: str, prefix: str) -> list[str]:
    """Return the locations of the files imported into a scope that start with `prefix`."""
    return [location for (location,) in tx.rows("files_imported_under", scope=scope, prefix=prefix)]


def relocate_files(tx: Transaction, scope: str, old_prefix: str, new_prefix: str) -> None:
    """Record that imported files have moved, so that the next import recognises them."""
    for old in list_imported_files(tx, scope, old_prefix):
        relocate_file(tx, scope, old, new_prefix + old.removeprefix(old_prefix))


def relocate_file(tx: Transaction, scope: str, old: str, new: str) -> None:
    """Give one imported file a new location."""
    tx.run("relocate_imports", scope=scope, old=old, new=new)
    tx.run("relocate_sources", old=old, new=new)


def _have_same_neighbours(old: str, new: str) -> bool:
    """Return whether an entry is compared with the same other scopes in both of these."""
    return GLOBAL not in (old, new) and is_personal(old) == is_personal(new)


def _read_entries(tx: Transaction, scope: str) -> Iterator[Entry]:
    ids = [entry_id for (entry_id,) in tx.rows("ids_in_scope", scope=scope)]
    for start in range(0, len(ids), _PAGE_SIZE):
        page = tx.entries_by_id(ids[start : start + _PAGE_SIZE])
        yield from (page[entry_id] for entry_id in sorted(page))


def _retire_twin(journal: Journal, entry: Entry, new: str) -> bool:
    """Supersede the older of two current facts with the same key or text, and say if there were."""
    if not versions.is_current(entry):
        return False
    tx = journal.tx
    twin = tx.find_key_holder(replace(entry, scope=new)) or _find_same_fact(tx, entry, new)
    if twin is None:
        return False
    older, newer = sorted((entry, twin), key=lambda fact: fact.verified_seq)
    review.supersede(journal, older, newer)
    return True


def _find_same_fact(tx: Transaction, entry: Entry, scope: str) -> Entry | None:
    """Return the current fact in a scope that has this entry's text, key and end."""
    if not KINDS[entry.kind].statement:
        return None
    for other in versions.find_same_text(tx, entry.text):
        is_alike = (other.key, other.valid_until) == (entry.key, entry.valid_until)
        if other.scope == scope and is_alike and versions.is_current(other):
            return other
    return None


def _move_attachments(journal: Journal, old: str, new: str) -> dict[str, list[int]]:
    """Move the rows that are not entries, record an event, and return their ids by table."""
    tx = journal.tx
    ids_by_table = {
        table: [row_id for (row_id,) in tx.rows(f"{table}_in_scope", scope=old)]
        for table in _LISTED_TABLES
    }
    if not (old.startswith("repo:") and new.startswith("repo:")):
        # An anchor names the repository that its code is in, wherever its entry goes.
        ids_by_table["anchors"] = []
    moved_derived = _move_rows(tx, old, new, ids_by_table, with_derived=True)
    journal.append(ACTION, {"old": old, "new": new, "ids": ids_by_table, "derived": moved_derived})
    return ids_by_table


def _move_rows(
    tx: Transaction,
    old: str,
    new: str,
    ids_by_table: Mapping[str, Sequence[int]],
    *,
    with_derived: bool,
) -> bool:
    """Move these rows and the scope's import records. Return whether derived rows moved too."""
    for table in _LISTED_TABLES:
        tx.run(f"move_{table}", old=old, new=new, ids=list(ids_by_table[table]))
    tx.run("move_imports", old=old, new=new)
    # A document, or any file sent to a server, is known by its repository and its place there.
    old_prefix, new_prefix = f"{GIVEN_PREFIX}{old}:", f"{GIVEN_PREFIX}{new}:"
    scopes = [new]
    if ids_by_table["anchors"]:
        # The repository itself has a new name, whichever scope its files were imported into.
        scopes = [scope for (scope,) in tx.rows("scopes_imported_under", prefix=old_prefix)]
    for scope in scopes:
        relocate_files(tx, scope, old_prefix, new_prefix)
    _update_skill_bases(tx, old, new)
    if not with_derived or tx.value("has_derived_rows", scope=new):
        return False
    for table in _DERIVED_TABLES:
        tx.run(f"move_{table}", old=old, new=new)
    return True


def _update_skill_bases(tx: Transaction, old: str, new: str) -> None:
    """Update the scope that each skill remembers for its facts, or it would seem out of date."""
    for skill_id, version, stored in tx.rows("skill_bases"):
        basis = dict(json.loads(stored))
        were_there = tx.entries_by_id(entry_id for entry_id, scope in basis.items() if scope == old)
        moved = {entry.id: new for entry in were_there.values() if entry.scope == new}
        if moved:
            statement = "set_skill_version_basis" if version else "set_skill_basis"
            updated = json.dumps(sorted((basis | moved).items()))
            tx.run(statement, id=skill_id, version=version, basis=updated)
