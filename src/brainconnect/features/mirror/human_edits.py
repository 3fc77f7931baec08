"""Finds the entry behind each file that a person changed, and has `edit_decisions` apply it."""

from contextlib import suppress
from dataclasses import dataclass

from brainconnect.core.model import times
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import Forbidden, InvalidRequest, SafetyRefused, StateConflict
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.exchange.export_entries import find_uids
from brainconnect.features.mirror import deletions, edit_bases, fact_file, pages
from brainconnect.features.mirror.catalog import (
    CURATED,
    DISPUTED,
    FACT_FOLDERS,
    SUPERSEDED,
    CatalogItem,
)
from brainconnect.features.mirror.changes import (
    ChangeSet,
    SyncState,
    clean_extra,
    is_fact_path,
)
from brainconnect.features.mirror.edit_decisions import EditApplier, EditResult, FileEdit
from brainconnect.features.mirror.fact_file import FactFile
from brainconnect.features.mirror.git import Blob
from brainconnect.features.mirror.index import is_index_path
from brainconnect.features.mirror.records import MirrorEdit

_EDITABLE_FOLDERS = (CURATED, DISPUTED)
_LABEL_KEYS = ("title", "description")
_NOT_EDITABLE = "Only facts under curated/ are read, so this change decides nothing."
_MIRRORED_ELSEWHERE = (
    "Another ledger mirrors this entry, and takes the change in once it is pushed. For this one "
    "to do so, run `sync init` with --with-proposals or --with-contacts."
)


@dataclass(kw_only=True)
class _FileChange:
    """A file that a person added, changed, moved or deleted, with the uid of its entry."""

    path: str
    uid: str | None
    old: Blob | None
    new: Blob | None
    # Where it was before a move.
    origin: str


def take_in_files(state: SyncState, change_set: ChangeSet) -> None:
    """Apply people's changes to the facts' files, and report those that decide nothing."""
    # A file that its record names and the tree lacks was deleted after the record was written.
    missing = [path for path in change_set.ledger_files if path and path not in change_set.new]
    paths = [
        path
        for path in sorted({*change_set.paths, *missing})
        if not _is_written_by_ledger(change_set, path)
    ]
    fact_paths = [path for path in paths if is_fact_path(path, *FACT_FOLDERS)]
    _report_other_files(state, change_set, set(paths) - set(fact_paths))
    if not fact_paths:
        return
    trees = (change_set.old, change_set.new)
    contents = state.repository.read_blobs(
        tree[path] for path in fact_paths for tree in trees if path in tree
    )
    ids = state.load_ids_by_uid()
    changes = _list_changes(state, change_set, fact_paths, contents)
    for change in _hold_many_deletions(state, change_set, changes, ids):
        entry_id = ids.get(change.uid or "")
        is_editable = change.path.startswith(_EDITABLE_FOLDERS)
        if _is_for_another_ledger(state, change_set, change):
            if change.uid in state.catalog.foreign:
                _report_ignored(state, change_set, change.path, _MIRRORED_ELSEWHERE)
        elif is_editable or (entry_id and _is_edit_of_superseded(change, contents)):
            _take_in_change(state, change_set, change, entry_id, contents)
        elif entry_id:
            _report_ignored(state, change_set, change.path, _NOT_EDITABLE)
        elif _find_uid(change.new, contents) in ids:
            # It was moved out of curated/, and the ledger has its own place for it.
            state.stale_paths.add(change.path)


def _is_written_by_ledger(change_set: ChangeSet, path: str) -> bool:
    """Return whether a file is exactly as another ledger's record says that it wrote it."""
    if path not in change_set.new or path not in change_set.ledger_files:
        return False
    _, sha = change_set.ledger_files[path]
    return change_set.new[path].sha == sha


def _find_uid(blob: Blob | None, contents: dict[Blob, bytes]) -> str | None:
    return fact_file.find_uid(contents.get(blob, b"")) if blob else None


def _is_for_another_ledger(state: SyncState, change_set: ChangeSet, change: _FileChange) -> bool:
    """Return whether only another ledger mirrors the entry. A restore stands in for that one."""
    catalog = state.catalog
    if change.uid in catalog.foreign:
        return not catalog.is_restore
    return bool(
        change.uid and change.uid not in catalog.items and change.path in change_set.ledger_files
    )


def _hold_many_deletions(
    state: SyncState, change_set: ChangeSet, changes: list[_FileChange], ids: dict[str, int]
) -> list[_FileChange]:
    """Return the changes to take in now. If many facts were deleted, those wait."""
    deleted = {
        change.uid: change.path
        for change in changes
        if not change.new
        and change.path.startswith(_EDITABLE_FOLDERS)
        and change.uid
        and change.uid in ids
        if not _is_for_another_ledger(state, change_set, change)
    }
    promoted = state.find_promoted(ids[uid] for uid in deleted)
    deleted = {uid: path for uid, path in deleted.items() if ids[uid] in promoted}
    if not (deleted and deletions.needs_confirmation(len(deleted), change_set)):
        return changes
    state.has_held_deletions = True
    for uid, path in deleted.items():
        state.catalog.held[uid] = path, _author_of(change_set, path)
    return [change for change in changes if change.new or change.uid not in deleted]


def _author_of(change_set: ChangeSet, path: str) -> str:
    return mask_secrets(change_set.author_of(path))[:200]


def _is_edit_of_superseded(change: _FileChange, contents: dict[Blob, bytes]) -> bool:
    """Return whether the text of a file under _superseded/ was changed.

    A rebase follows a replaced fact's file to that folder, and takes the person's edit along.
    """
    if not (change.path.startswith(SUPERSEDED) and change.old and change.new):
        return False
    try:
        old = fact_file.parse_fact_file(contents.get(change.old, b""))
        new = fact_file.parse_fact_file(contents.get(change.new, b""))
    except InvalidRequest:
        return False
    return old.text != new.text


def _list_changes(
    state: SyncState, change_set: ChangeSet, paths: list[str], contents: dict[Blob, bytes]
) -> list[_FileChange]:
    """Match each changed path with its entry, and join the two halves of each move.

    Deletions come first, so that a new fact does not contradict the one that it replaces.
    """
    uids_by_path = {item.path: uid for uid, item in state.catalog.items.items()}
    deleted: dict[str, _FileChange] = {}
    written = []
    for path in paths:
        old, new = change_set.old.get(path), change_set.new.get(path)
        uid = None
        if path in change_set.ledger_files:
            uid, _ = change_set.ledger_files[path]
            old = None
        elif old:
            uid = (
                change_set.uids.get(path)
                or _find_uid(old, contents)
                or uids_by_path.get(path)
                or _find_uid(new, contents)
            )
            if not new and uid in change_set.moved_uids:
                continue
        change = _FileChange(path=path, uid=uid, old=old, new=new, origin=path)
        if new:
            written.append(change)
        elif uid and not state.is_wiped:
            deleted[uid] = change

    # A new file with a deleted file's uid was moved. If that file is still there, it is a copy,
    # and so a new fact.
    for change in written:
        if change.uid or not change.path.startswith(_EDITABLE_FOLDERS):
            continue
        uid = _find_uid(change.new, contents)
        if uid in deleted:
            deletion = deleted.pop(uid)
            change.uid = uid
            change.old = deletion.old
            change.origin = deletion.path
    return [*deleted.values(), *written]


def _take_in_change(
    state: SyncState,
    change_set: ChangeSet,
    change: _FileChange,
    entry_id: int | None,
    contents: dict[Blob, bytes],
) -> None:
    """Apply one change in a transaction of its own. If it is refused, mark the file as broken."""
    catalog, path = state.catalog, change.path
    options = catalog.choice
    author = _author_of(change_set, path)
    may_decide = path.startswith(_EDITABLE_FOLDERS) and not options.review_edits
    try:
        with state.deciding(author) as journal:
            original = journal.tx.entry(entry_id) if entry_id else None
            edit = _read_edit(state, change_set, change, original, contents)
            applier = EditApplier(journal, edit, scope=options.default_scope, may_decide=may_decide)
            result = applier.apply()
            entry = result.entry
            uid = find_uids(journal.tx, [entry.id])[entry.id] if entry else None
            if change_set.is_local:
                base = edit_bases.EditBase(change.new, uid)
                edit_bases.record_taken_in(state.repository, journal.tx, path, base)
    except (InvalidRequest, StateConflict, SafetyRefused, Forbidden) as refusal:
        sha = change.new.sha if change.new else ""
        catalog.broken[path] = sha, mask_secrets(str(refusal))
        return

    change_set.taken_paths |= {path, change.origin}
    catalog.broken.pop(path, None)
    state.stale_paths.add(path)
    if edit.entry_id:
        state.dirty_ids.add(edit.entry_id)
    if entry:
        state.dirty_ids.add(entry.id)
    if edit.new:
        is_mirrored = entry is not None and options.admits(entry)
        if not is_mirrored or mask_secrets(edit.new.text) != edit.new.text:
            change_set.private_paths.add(path)
        # A repeat of a fact that has a file must not take over that file. One without a file was
        # made from this very file, by a sync that was stopped.
        is_repeat = result.outcome == "ignored" and uid in catalog.items
        if entry and uid and may_decide and not is_repeat:
            item = catalog.items.setdefault(uid, CatalogItem(id=entry.id))
            _keep_path_and_extras(state, change, item, edit.old, edit.new)
    _report_edit(state, path, author, edit, result)


def _read_edit(
    state: SyncState,
    change_set: ChangeSet,
    change: _FileChange,
    original: Entry | None,
    contents: dict[Blob, bytes],
) -> FileEdit:
    """Parse both versions of a changed file. `original` is the entry that its uid names."""
    known_text = original.text if original else ""
    old = new = None
    if change.old:
        with suppress(InvalidRequest):
            old = fact_file.parse_fact_file(contents.get(change.old, b""), known_text=known_text)
    if change.new:
        new = _read_edited_file(state, change.new, contents, known_text)
    if original:
        _require_mirrored(state, original.scope)
        if not _was_ever_shown(state, change_set, change, original, old):
            original = old = None
    return FileEdit(
        entry_id=original.id if original else None,
        old=old,
        new=new,
        moved_into_curated=change.path.startswith(CURATED)
        and not change.origin.startswith(CURATED),
    )


def _report_edit(
    state: SyncState, path: str, author: str, edit: FileEdit, result: EditResult
) -> None:
    """Add an edit to the sync's report, if there is anything to say about it."""
    outcome, entry, message = result
    if edit.new:
        if entry and entry.kind == "contact" and not state.catalog.choice.with_contacts:
            message = f"{message} Contacts are not mirrored.".strip()
        if edit.new.note:
            message = f"{message} {edit.new.note}".strip()
        if edit.old and not outcome and (reason := _explain_no_effect(edit.old, edit.new, edit)):
            outcome, message = "ignored", reason
    if outcome:
        state.edits.append(
            MirrorEdit(
                file=mask_secrets(path),
                author=author,
                outcome=outcome,
                id=entry.ref if entry else None,
                message=mask_secrets(message),
            )
        )


def _was_ever_shown(
    state: SyncState, change_set: ChangeSet, change: _FileChange, entry: Entry, old: FactFile | None
) -> bool:
    """Return whether the person had the entry's own file.

    Otherwise, typing a uid into a file would let them change an entry that is not mirrored.
    """
    if (
        entry.status == "erased"
        or change.path in change_set.ledger_files
        or change.path in change_set.uids
    ):
        return True
    catalog = state.catalog
    is_listed = change.uid in catalog.items or change.uid in catalog.foreign
    return is_listed or catalog.choice.admits(entry) or bool(old and old.text == entry.text)


def _explain_no_effect(old: FactFile, new: FactFile, edit: FileEdit) -> str | None:
    """Say why a change decided nothing, if it looks as if it was meant to."""
    if edit.moved_into_curated and new.valid_until and new.valid_until <= times.now():
        return "Its valid_until has passed, so it was moved back; remove that line to revive it."
    if new.status != old.status and not edit.moved_into_curated:
        return "The status was put back; only `status: deprecated` decides something."
    if new.links not in (old.links, ""):
        return "The links are made by rule, so they were put back."
    if new.text == old.text and any(
        new.extra.get(key) != old.extra.get(key) for key in _LABEL_KEYS
    ):
        return "A title or description is only a label; the fact is the text below them."
    return None


def _read_edited_file(
    state: SyncState, blob: Blob, contents: dict[Blob, bytes], known_text: str
) -> FactFile:
    if not blob.is_file:
        raise InvalidRequest("It is a link, which is not followed; put the text in a plain file.")
    file = fact_file.parse_fact_file(contents[blob], known_text=known_text)
    _require_mirrored(state, file.scope)
    return file


def _require_mirrored(state: SyncState, scope: str | None) -> None:
    """Refuse a scope that is not mirrored: pushing makes a person a reviewer of no other."""
    if scope and not state.catalog.choice.covers(scope):
        raise InvalidRequest(
            "Its scope is not one that this mirror holds; name another, or delete the file."
        )


def _keep_path_and_extras(
    state: SyncState, change: _FileChange, item: CatalogItem, old: FactFile | None, new: FactFile
) -> None:
    """Record the path that the person chose for a file, and the front matter that they added."""
    earlier = state.catalog.items.get(change.uid or "", item)
    item.home = change.path if change.path.startswith(CURATED) else earlier.home
    if item.home and mask_secrets(item.home) != item.home:
        item.home = None
    extra = dict(new.extra)
    # The ledger generates these keys too, so keep only the values that a person wrote.
    for name in (*_LABEL_KEYS, "sources"):
        is_untouched = change.uid and (old is None or extra.get(name) == old.extra.get(name))
        is_generated = name == "sources" and "urn:brainconnect:" in str(extra.get(name))
        if (
            is_generated
            or pages.is_generated_title(extra.get(name), new.text)
            or (is_untouched and name not in earlier.extra)
        ):
            extra.pop(name, None)
    item.extra = clean_extra(extra)


def _report_other_files(state: SyncState, change_set: ChangeSet, paths: set[str]) -> None:
    """Report changes to files that are not facts, where a person may have expected an effect."""
    ours = (*FACT_FOLDERS, "contradictions/", ".", "README.md")
    others = [path for path in paths if path.endswith(".md") and not path.startswith(ours)]
    if others and not change_set.old:
        state.warnings.append(
            f"Markdown files outside curated/ are left alone ({len(others):,}); move those that "
            "are facts there, or run `brainconnect import` on them."
        )
    if change_set.moved_uids or not change_set.old:
        return
    for path in sorted(paths & change_set.new.keys()):
        if is_index_path(path) or path in state.catalog.contradictions:
            _report_ignored(
                state, change_set, path, "It is made by rule, so this change decides nothing."
            )
        elif path.startswith(CURATED) and "/." not in path:
            _report_ignored(
                state, change_set, path, "It is no fact: name a fact's file NAME.md, if it is one."
            )


def _report_ignored(state: SyncState, change_set: ChangeSet, path: str, reason: str) -> None:
    edit = MirrorEdit(
        file=mask_secrets(path),
        author=_author_of(change_set, path),
        outcome="ignored",
        id=None,
        message=reason,
    )
    state.edits.append(edit)
