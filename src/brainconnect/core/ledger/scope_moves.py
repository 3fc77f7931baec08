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
_PAGE = 2_000
# Rows that the event lists by id, so that an undo takes back these and no others.
_LISTED_TABLES = ("documents", "skills", "anchors")
# These can be made again, so they move only where the new scope has none of its own.
_DERIVED_TABLES = ("code_maps", "code_files", "code_vectors", "code_bookmarks", "writeups")


def move_scope(journal: Journal, old: str, new: str) -> ScopeMoved:
    """Move a scope as one decision, and settle what then meets a rival in the new scope."""
    tx = journal.tx
    meets_others = bool(tx.rows("ids_in_scope", scope=new)) or not _are_alike(old, new)
    moved = superseded = contradictions = 0
    for entry in _entries_in(tx, old):
        # In a personal scope, other people's conversations would become the mover's to read.
        if is_personal(new) and not access.can_access(journal.actor, entry):
            raise Forbidden(f"{old} holds other people's conversations; ask an admin to move it.")
        with journal.deciding(entry.id):
            if meets_others:
                superseded += _retire_twin(journal, tx.entry(entry.id), new)
                entry = tx.entry(entry.id)
            entry = state.change(journal, entry, "rescoped", scope=new)
            if meets_others and entry.status == "promoted":
                opened = conflicts.open_contradictions(journal, entry)
                contradictions += sum(one.status == "open" for one in opened)
            elif meets_others and entry.status == "pending":
                conflicts.record_challenges(journal, entry)
        moved += access.can_access(journal.actor, entry)
    with journal.deciding(_NO_ENTRY):
        listed = _move_attachments(journal, old, new)
    return ScopeMoved(
        old=old,
        new=new,
        entries=moved,
        sources=len(listed["documents"]),
        skills=len(listed["skills"]),
        superseded=superseded,
        contradictions=contradictions,
        warnings=(),
    )


def rename_scope(journal: Journal, old: str, new: str) -> None:
    """Give a repository's scope its new name, which must be unused. This is no decision."""
    for entry in _entries_in(journal.tx, old):
        state.follow_rename(journal, entry, new)
    _move_attachments(journal, old, new)


def revert_scope_move(journal: Journal, event: Event) -> None:
    """Take back what a move did beyond its entries. Call it once those are back."""
    details = event.details
    old, new = details["new"], details["old"]
    _move_rows(journal.tx, old, new, details["ids"], with_derived=details["derived"])
    journal.append("undone", {"old": old, "new": new}, undoes=event.seq)


def list_imported_files(tx: Transaction, scope: str, prefix: str) -> list[str]:
    """The locations that start with `prefix`, of the files that were imported into a scope."""
    return [location for (location,) in tx.rows("files_imported_under", scope=scope, prefix=prefix)]


def relocate_files(tx: Transaction, scope: str, old_prefix: str, new_prefix: str) -> None:
    """Follow imported files to a new place, so that the next import knows them again."""
    for old in list_imported_files(tx, scope, old_prefix):
        new = new_prefix + old.removeprefix(old_prefix)
        tx.run("relocate_imports", scope=scope, old=old, new=new)
        tx.run("relocate_sources", old=old, new=new)


def _are_alike(old: str, new: str) -> bool:
    """Whether an entry is compared with the same entries of other scopes in both."""
    return GLOBAL not in (old, new) and is_personal(old) == is_personal(new)


def _entries_in(tx: Transaction, scope: str) -> Iterator[Entry]:
    ids = [entry_id for (entry_id,) in tx.rows("ids_in_scope", scope=scope)]
    for start in range(0, len(ids), _PAGE):
        page = tx.entries_by_id(ids[start : start + _PAGE])
        yield from (page[entry_id] for entry_id in sorted(page))


def _retire_twin(journal: Journal, entry: Entry, new: str) -> bool:
    """Supersede the older of two current facts that have the same key or the same text."""
    if not versions.is_current(entry):
        return False
    twin = journal.tx.find_key_holder(replace(entry, scope=new)) or _same_text(
        journal.tx, entry, new
    )
    if twin is None:
        return False
    older, newer = sorted((entry, twin), key=lambda one: one.verified_seq)
    review.supersede(journal, older, newer)
    return True


def _same_text(tx: Transaction, entry: Entry, scope: str) -> Entry | None:
    if not KINDS[entry.kind].statement:
        return None
    for other in versions.find_same_text(tx, entry.text):
        is_alike = (other.key, other.valid_until) == (entry.key, entry.valid_until)
        if other.scope == scope and is_alike and versions.is_current(other):
            return other
    return None


def _move_attachments(journal: Journal, old: str, new: str) -> dict[str, list[int]]:
    """Move the rows that are not entries, and record which they were."""
    tx = journal.tx
    listed = {
        table: [row_id for (row_id,) in tx.rows(f"{table}_in_scope", scope=old)]
        for table in _LISTED_TABLES
    }
    if not (old.startswith("repo:") and new.startswith("repo:")):
        # An anchor names the repository that its code is in, wherever its entry goes.
        listed["anchors"] = []
    derived = _move_rows(tx, old, new, listed, with_derived=True)
    journal.append(ACTION, {"old": old, "new": new, "ids": listed, "derived": derived})
    return listed


def _move_rows(
    tx: Transaction, old: str, new: str, listed: Mapping[str, Sequence[int]], *, with_derived: bool
) -> bool:
    """Move the listed rows, and what follows the entries. Returns whether derived rows moved."""
    for table in _LISTED_TABLES:
        tx.run(f"move_{table}", old=old, new=new, ids=list(listed[table]))
    tx.run("move_imports", old=old, new=new)
    # Through a server, a file is known by its repository and its place there.
    relocate_files(tx, new, f"{GIVEN_PREFIX}{old}:", f"{GIVEN_PREFIX}{new}:")
    _update_skill_bases(tx, old, new)
    if not with_derived or tx.value("has_derived_rows", scope=new):
        return False
    for table in _DERIVED_TABLES:
        tx.run(f"move_{table}", old=old, new=new)
    return True


def _update_skill_bases(tx: Transaction, old: str, new: str) -> None:
    """Tell skills where their facts went, or they would be held back as out of date."""
    for skill_id, version, stored in tx.rows("skill_bases"):
        basis = dict(json.loads(stored))
        were_there = tx.entries_by_id(one for one, scope in basis.items() if scope == old)
        if moved := {one.id: new for one in were_there.values() if one.scope == new}:
            statement = "set_skill_version_basis" if version else "set_skill_basis"
            updated = json.dumps(sorted((basis | moved).items()))
            tx.run(statement, id=skill_id, version=version, basis=updated)
