"""Works out which entry each file that a person changed is about, and hands it to the editor."""

from collections.abc import Iterator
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
    INDEX,
    SUPERSEDED,
    CatalogItem,
)
from brainconnect.features.mirror.changes import (
    ChangeSet,
    SyncState,
    clean_extra,
    is_fact_path,
    is_written_by_ledger,
)
from brainconnect.features.mirror.edit_decisions import EditApplier, EditResult, FileEdit
from brainconnect.features.mirror.fact_file import FactFile
from brainconnect.features.mirror.git import Blob
from brainconnect.features.mirror.records import MirrorEdit

_EDITABLE_FOLDERS = (CURATED, DISPUTED)
_LABELS = ("title", "description")
_NOT_READ = "Only facts under curated/ are read, so this change decides nothing."
_NOT_OURS = (
    "Another ledger mirrors this entry, and takes the change in once it is pushed. For this one "
    "to do so, run `sync init` with --with-proposals or --with-contacts."
)


@dataclass(kw_only=True)
class _FileChange:
    path: str
    uid: str | None
    old: Blob | None
    new: Blob | None
    # Where it was before a move.
    origin: str


def take_in_files(intake: SyncState, side: ChangeSet) -> None:
    # A file that its record names and the tree lacks was deleted after the record was written.
    missing = [path for path in side.placed if path and path not in side.new]
    paths = [
        p
        for p in sorted({*side.paths, *missing})
        if not is_written_by_ledger(side, p, side.new.get(p))
    ]
    facts = [path for path in paths if is_fact_path(path, *FACT_FOLDERS)]
    _report_other_files(intake, side, set(paths) - set(facts))
    if not facts:
        return
    blobs = (tree[path] for path in facts for tree in (side.old, side.new) if path in tree)
    contents, ids = intake.repository.contents(blobs), intake.ids()
    changes = list(_list_changes(intake, side, facts, contents))
    for change in _hold_many_deletions(intake, side, changes, ids):
        entry_id = ids.get(change.uid or "")
        if _is_for_another_ledger(intake, side, change):
            if change.uid in intake.catalog.foreign:
                _report_ignored(intake, side, change.path, _NOT_OURS)
        elif change.path.startswith(_EDITABLE_FOLDERS) or (
            entry_id and _is_edit_of_superseded(change, contents)
        ):
            _take_in_change(intake, side, change, entry_id, contents)
        elif entry_id:
            _report_ignored(intake, side, change.path, _NOT_READ)
        elif change.new and fact_file.find_uid(contents.get(change.new, b"")) in ids:
            # It was moved out of curated/, and the ledger has its own place for it.
            intake.spent.add(change.path)


def _is_for_another_ledger(intake: SyncState, side: ChangeSet, change: _FileChange) -> bool:
    """Whether only another ledger mirrors the entry. A restore stands in for that ledger."""
    catalog = intake.catalog
    if change.uid in catalog.foreign:
        return not catalog.is_restore
    return bool(change.uid and change.uid not in catalog.items and change.path in side.placed)


def _hold_many_deletions(
    intake: SyncState, side: ChangeSet, changes: list[_FileChange], ids: dict[str, int]
) -> list[_FileChange]:
    """Return the changes to take in now. If many facts were deleted, those wait."""
    deleted = {
        one.uid: one.path
        for one in changes
        if not one.new and one.path.startswith(_EDITABLE_FOLDERS) and one.uid and one.uid in ids
        if not _is_for_another_ledger(intake, side, one)
    }
    promoted = intake.find_promoted(ids[uid] for uid in deleted)
    deleted = {uid: path for uid, path in deleted.items() if ids[uid] in promoted}
    if not (deleted and deletions.needs_confirmation(len(deleted), side)):
        return changes
    intake.has_held_deletions = True
    for uid, path in deleted.items():
        intake.catalog.held[uid] = path, _author_of(side, path)
    return [one for one in changes if one.new or one.uid not in deleted]


def _author_of(side: ChangeSet, path: str) -> str:
    return mask_secrets(side.author_of(path))[:200]


def _is_edit_of_superseded(change: _FileChange, contents: dict[Blob, bytes]) -> bool:
    """A rebase follows a replaced fact's file there, and takes the person's edit along."""
    if not (change.path.startswith(SUPERSEDED) and change.old and change.new):
        return False
    with suppress(InvalidRequest):
        old, new = (
            fact_file.parse_fact_file(contents.get(one, b"")) for one in (change.old, change.new)
        )
        return old.text != new.text
    return False


def _list_changes(
    intake: SyncState, side: ChangeSet, paths: list[str], contents: dict[Blob, bytes]
) -> Iterator[_FileChange]:
    """Deletions come first, so that a new fact does not contradict the one that it replaces."""
    known = {item.path: uid for uid, item in intake.catalog.items.items()}

    def uid_in(blob: Blob | None) -> str | None:
        return fact_file.find_uid(contents.get(blob, b"")) if blob else None

    deleted: dict[str, _FileChange] = {}
    others = []
    for path in paths:
        old, new = side.old.get(path), side.new.get(path)
        if path in side.placed:
            uid: str | None = side.placed[path][0]
            old = None
        else:
            uid = old and (side.uids.get(path) or uid_in(old) or known.get(path) or uid_in(new))
            if not new and uid in side.moved:
                continue
        change = _FileChange(path=path, uid=uid, old=old, new=new, origin=path)
        if new:
            others.append(change)
        elif uid and not intake.is_wiped:
            deleted[uid] = change
    for change in others:
        uid = uid_in(change.new) if change.path.startswith(_EDITABLE_FOLDERS) else None
        # With its uid's file still in place, it is a copy, and so a new fact.
        if uid in deleted and not change.uid:
            moved = deleted.pop(uid)
            change.uid, change.old, change.origin = uid, moved.old, moved.path
    yield from deleted.values()
    yield from others


def _take_in_change(
    intake: SyncState,
    side: ChangeSet,
    change: _FileChange,
    entry_id: int | None,
    contents: dict[Blob, bytes],
) -> None:
    choice, path = intake.catalog.choice, change.path
    author = _author_of(side, path)
    try:
        with intake.deciding(author) as journal:
            seen = journal.tx.entry(entry_id) if entry_id else None
            text = seen.text if seen else ""
            old = None
            with suppress(InvalidRequest):
                old = change.old and fact_file.parse_fact_file(
                    contents.get(change.old, b""), known_text=text
                )
            new = change.new and _read_edited_file(intake, change.new, contents, text)
            _require_mirrored(intake, seen.scope if seen else None)
            if seen and not _was_ever_shown(intake, side, change, seen, old):
                entry_id, old = None, None
            edit = FileEdit(
                entry_id=entry_id,
                old=old,
                new=new,
                is_brought_in=path.startswith(CURATED) and not change.origin.startswith(CURATED),
            )
            scope = choice.default_scope
            may_decide = path.startswith(_EDITABLE_FOLDERS) and not choice.review_edits
            result = EditApplier(journal, edit, scope=scope, may_decide=may_decide).apply()
            entry = result.entry
            uid = find_uids(journal.tx, [entry.id])[entry.id] if entry else None
            if side.is_local:
                edit_bases.record_taken_in(
                    intake.repository, journal.tx, path, edit_bases.EditBase(change.new, uid)
                )
    except (InvalidRequest, StateConflict, SafetyRefused, Forbidden) as refusal:
        intake.catalog.broken[path] = (
            change.new.sha if change.new else "",
            mask_secrets(str(refusal)),
        )
        return
    side.taken |= {path, change.origin}
    intake.catalog.broken.pop(path, None)
    intake.spent.add(path)
    intake.dirty |= {one for one in (entry_id, entry and entry.id) if one}
    if new and not (entry and choice.admits(entry) and mask_secrets(new.text) == new.text):
        side.private.add(path)
    if new and entry and entry.kind == "contact" and not choice.with_contacts:
        result = result._replace(message=f"{result.message} Contacts are not mirrored.".strip())
    # A stopped sync may have made the entry from this very file, and then it has no other.
    is_repeat = result.outcome == "ignored" and uid in intake.catalog.items
    if entry and uid and new and may_decide and not is_repeat:
        _keep_path_and_extras(
            intake, change, intake.catalog.items.setdefault(uid, CatalogItem(id=entry.id)), old, new
        )
    if new and new.note:
        result = result._replace(message=f"{result.message} {new.note}".strip())
    if old and new and not result.outcome and (why := _explain_no_effect(old, new, edit)):
        result = EditResult("ignored", entry, why)
    if result.outcome:
        intake.edits.append(
            MirrorEdit(
                file=mask_secrets(path),
                author=author,
                outcome=result.outcome,
                id=entry.ref if entry else None,
                message=mask_secrets(result.message),
            )
        )


def _was_ever_shown(
    intake: SyncState, side: ChangeSet, change: _FileChange, entry: Entry, old: FactFile | None
) -> bool:
    """Whether the person had an entry's own file. A uid alone must not reach what is left out."""
    if entry.status == "erased" or change.path in side.placed or change.path in side.uids:
        return True
    catalog = intake.catalog
    is_listed = change.uid in catalog.items or change.uid in catalog.foreign
    return is_listed or catalog.choice.admits(entry) or bool(old and old.text == entry.text)


def _explain_no_effect(old: FactFile, new: FactFile, edit: FileEdit) -> str | None:
    """For a change that may have been meant as a decision, and is none."""
    if edit.is_brought_in and new.valid_until and new.valid_until <= times.now():
        return "Its valid_until has passed, so it was moved back; remove that line to revive it."
    if new.status != old.status and not edit.is_brought_in:
        return "The status was put back; only `status: deprecated` decides something."
    if new.links not in (old.links, ""):
        return "The links are made by rule, so they were put back."
    if new.text == old.text and any(new.extra.get(n) != old.extra.get(n) for n in _LABELS):
        return "A title or description is only a label; the fact is the text below them."
    return None


def _read_edited_file(
    intake: SyncState, blob: Blob, contents: dict[Blob, bytes], text: str
) -> FactFile:
    if not blob.is_file:
        raise InvalidRequest("It is a link, which is not followed; put the text in a plain file.")
    file = fact_file.parse_fact_file(contents[blob], known_text=text)
    _require_mirrored(intake, file.scope)
    return file


def _require_mirrored(intake: SyncState, scope: str | None) -> None:
    """Being able to push makes a person a reviewer of what is mirrored, and of nothing else."""
    if scope and not intake.catalog.choice.covers(scope):
        raise InvalidRequest(
            "Its scope is not one that this mirror holds; name another, or delete the file."
        )


def _keep_path_and_extras(
    intake: SyncState, change: _FileChange, item: CatalogItem, old: FactFile | None, new: FactFile
) -> None:
    """The file stays where the person has it, with the front matter that they added."""
    earlier = intake.catalog.items.get(change.uid or "", item)
    item.home = change.path if change.path.startswith(CURATED) else earlier.home
    if item.home and mask_secrets(item.home) != item.home:
        item.home = None
    extra = dict(new.extra)
    for name in (*_LABELS, "sources"):
        is_untouched = change.uid and (old is None or extra.get(name) == old.extra.get(name))
        is_generated = name == "sources" and "urn:brainconnect:" in str(extra.get(name))
        if (
            is_generated
            or pages.is_generated_title(extra.get(name), new.text)
            or (is_untouched and name not in earlier.extra)
        ):
            extra.pop(name, None)
    item.extra = clean_extra(extra)


def _report_other_files(intake: SyncState, side: ChangeSet, paths: set[str]) -> None:
    ours = (*FACT_FOLDERS, "contradictions/", ".", "README.md")
    others = [path for path in paths if path.endswith(".md") and not path.startswith(ours)]
    if others and not side.old:
        intake.warnings.append(
            f"Markdown files outside curated/ are left alone ({len(others):,}); move those that "
            "are facts there, or run `brainconnect import` on them."
        )
    if side.moved or not side.old:
        return
    for path in sorted(paths & side.new.keys()):
        if path == INDEX or path in intake.catalog.contradictions:
            _report_ignored(
                intake, side, path, "It is made by rule, so this change decides nothing."
            )
        elif path.startswith(CURATED) and "/." not in path:
            _report_ignored(
                intake, side, path, "It is no fact: name a fact's file NAME.md, if it is one."
            )


def _report_ignored(intake: SyncState, side: ChangeSet, path: str, why: str) -> None:
    edit = MirrorEdit(
        file=mask_secrets(path),
        author=_author_of(side, path),
        outcome="ignored",
        id=None,
        message=why,
    )
    intake.edits.append(edit)
