"""The changes that a sync finds, and how it takes in other ledgers' records.

People's changes to the facts' files are taken in afterwards, by `human_edits`.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from brainconnect.core.ledger import feedback
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.features.exchange import import_entries, json_lines
from brainconnect.features.exchange.export_entries import load_ids_by_uid
from brainconnect.features.exchange.records import ExportedEntry
from brainconnect.features.exchange.validation import check_entries
from brainconnect.features.mirror import record_files
from brainconnect.features.mirror.catalog import (
    CURATED,
    FACT_FOLDERS,
    FORMAT_VERSION,
    INDEX,
    RECORDS,
    SETTINGS,
    CatalogItem,
    MirrorCatalog,
    needs_an_option,
)
from brainconnect.features.mirror.fact_file import LEDGER_KEYS
from brainconnect.features.mirror.git import (
    MirrorRepository,
    Tree,
    find_changed_paths,
    put_file,
)
from brainconnect.features.mirror.record_files import read_new_left_out_uids
from brainconnect.features.mirror.records import MirrorEdit


@dataclass(kw_only=True)
class ChangeSet:
    """What changed in the working folder, or on the remote, since it was last taken in."""

    old: Tree
    new: Tree
    author_of: Callable[[str], str]
    # The uid and blob of the file that another ledger wrote at each path, by its changed records.
    ledger_files: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The entries whose records changed or were removed, so that a ledger has moved their files.
    moved_uids: set[str] = field(default_factory=set)
    # The paths of people's changes that are now in the ledger.
    taken_paths: set[str] = field(default_factory=set)
    is_local: bool = False
    # The entry that a file in `old` stands for, where the file itself does not say.
    uids: dict[str, str] = field(default_factory=dict)
    # The paths of changes that were taken in, but whose text must not be pushed.
    private_paths: set[str] = field(default_factory=set)

    @cached_property
    def paths(self) -> list[str]:
        """The paths that were added, changed or removed."""
        return sorted(find_changed_paths(self.old, self.new))


@dataclass(kw_only=True)
class SyncState:
    """What one sync works on, and what it has found so far."""

    ledger: Ledger
    actor: Actor
    repository: MirrorRepository
    catalog: MirrorCatalog
    restored: int = 0
    edits: list[MirrorEdit] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Entries whose files are to be written again, or taken out.
    dirty_ids: set[int] = field(default_factory=set)
    # Files to remove, unless an entry turns out to belong at that path.
    stale_paths: set[str] = field(default_factory=set)
    # Somebody deleted all of `.brainconnect/`. Missing facts are then no decision to archive them.
    is_wiped: bool = False
    has_held_deletions: bool = False
    _decision: int | None = None

    @contextmanager
    def deciding(self, author: str) -> Iterator[Journal]:
        """Open a write for one person's change. All of a sync's writes are undone together."""
        with self.ledger.writing(self.actor, by=author, note="in the git mirror") as journal:
            journal.decision = self._decision
            yield journal
        self._decision = journal.decision

    def find_promoted(self, ids: Iterable[int]) -> set[int]:
        """Return those of these ids whose entries are promoted."""
        with self.ledger.store.read() as tx:
            return {
                entry.id for entry in tx.entries_by_id(ids).values() if entry.status == "promoted"
            }

    def load_ids_by_uid(self) -> dict[str, int]:
        """Return the id of every entry in the ledger, by uid."""
        with self.ledger.store.read() as tx:
            return load_ids_by_uid(tx)


@dataclass
class _ChangedRecords:
    """The records that another ledger added, changed or removed."""

    # The added and changed entries, within the scopes that this mirror covers.
    entries: list[ExportedEntry] = field(default_factory=list)
    # What each record says about its entry's file, by uid.
    files: dict[str, CatalogItem] = field(default_factory=dict)
    # Those that the other ledger mirrors by default or on request, and not by an older default.
    intended_uids: set[str] = field(default_factory=set)
    removed_uids: list[str] = field(default_factory=list)


def make_author_lookup(
    repository: MirrorRepository, since: str | None, tip: str | None, known: dict[str, str]
) -> Callable[[str], str]:
    """Return a function that says who changed a path. If that is not `known`, it asks git's log."""

    @cache
    def load_authors() -> dict[str, str]:
        return repository.find_authors(since, tip) if tip else {}

    def author_of(path: str) -> str:
        return known.get(path) or load_authors().get(path) or "unknown"

    return author_of


def read_mirror_settings(repository: MirrorRepository, tree: Tree) -> dict[str, Any]:
    """Return the settings saved in a tree, if readable. Refuse those of a newer format."""
    blob = tree.get(SETTINGS)
    try:
        settings = dict(json.loads(repository.read_blobs([blob])[blob])) if blob else {}
    except (ValueError, TypeError, KeyError):
        return {}
    if settings.get("format", FORMAT_VERSION) != FORMAT_VERSION:
        raise InvalidRequest(
            "A newer BrainConnect has written to this mirror, which was left as it is; upgrade."
        )
    return settings


def take_in_records(state: SyncState, change_set: ChangeSet, *, trusted: bool) -> None:
    """Restore the entries whose records other ledgers changed, and catalogue their files."""
    has_our_folder = any(path.startswith(".brainconnect/") for path in change_set.new)
    if SETTINGS in change_set.old and not has_our_folder:
        state.is_wiped = True
        return
    if SETTINGS in change_set.paths:
        # Only to refuse a newer format.
        read_mirror_settings(state.repository, change_set.new)
    records = _read_changed_records(state, change_set)
    _take_in_withdrawals(state, change_set, records.removed_uids)
    if not records.entries:
        return

    checked = check_entries(records.entries)
    uids = {exported.entry.id: exported.uid for exported in records.entries}
    # A whole ledger can be large, and `checked` has a copy.
    records.entries.clear()
    with state.ledger.writing(state.actor) as journal:
        result = import_entries.restore_entries(journal, checked, trusted=trusted)
    state.restored += result.added + result.updated
    for senders_id, reason in result.problems:
        uid = uids[senders_id]
        _report_damage(state, record_files.record_file_path(uid), uid, reason)
    for senders_id, note in result.notes:
        state.warnings.append(f"{records.files[uids[senders_id]].path}: {note}")
    if result.renumbered:
        state.warnings.append(f"Numbered anew, as theirs were in use: {result.renumbered:,}.")

    ids = state.load_ids_by_uid()
    arrived = [
        incoming.exported.uid for incoming in checked.entries if incoming.exported.uid in ids
    ]
    unmirrored = _find_unmirrored(state, (ids[uid] for uid in arrived))
    for uid in arrived:
        entry_id, file = ids[uid], records.files[uid]
        state.catalog.withdrawn.pop(uid, None)
        if uid in state.catalog.foreign:
            _, earlier_path = state.catalog.foreign.pop(uid)
            state.stale_paths.add(earlier_path)
        if uid in records.intended_uids and entry_id in unmirrored:
            # Another ledger was asked to mirror it, and would put its file back if we removed it.
            state.catalog.foreign[uid] = entry_id, file.path
            if item := state.catalog.items.pop(uid, None):
                state.stale_paths.add(item.path)
        else:
            is_agreed = trusted and entry_id not in result.ahead
            _add_to_catalog(state, uid, entry_id, file, trusted, is_agreed)


def overlay_remote_changes(
    state: SyncState, tree: Tree, remote: ChangeSet
) -> dict[str, record_files.RecordLines]:
    """Apply the remote's changes to our tree, and return the merged lines of shared record files.

    Where both sides changed a file that is neither a fact nor generated, ours is kept as a copy.
    """
    catalog = state.catalog
    conflicting = [
        path
        for path in remote.paths
        if tree.get(path) not in (remote.old.get(path), remote.new.get(path))
    ]
    record_paths = [path for path in conflicting if path.startswith(RECORDS)]
    ours = record_files.read_record_files(state.repository, tree, record_paths)
    base = record_files.read_record_files(state.repository, remote.old, record_paths)
    theirs = record_files.read_record_files(state.repository, remote.new, record_paths)

    generated = {item.path for item in catalog.items.values()}
    generated |= {INDEX, SETTINGS, *record_paths, *catalog.contradictions}
    for path in set(conflicting) - generated:
        if path in tree and not path.startswith(FACT_FOLDERS):
            copy = f"{path}.{tree[path].sha[:8]}.local"
            tree[copy] = tree[path]
            state.warnings.append(mask_secrets(f"{path} changed on both sides; ours is {copy}."))
    for path in remote.paths:
        put_file(tree, path, remote.new.get(path))
    return {
        path: record_files.merge_record_lines(base[path], ours[path], theirs[path])
        for path in record_paths
    }


def is_fact_path(path: Any, *folders: str) -> bool:
    """Return whether a value is a safe path for a fact's file in one of these folders."""
    if not (isinstance(path, str) and path.startswith(folders) and path.lower().endswith(".md")):
        return False
    parts = path.split("/")
    is_plain = all(part and part[0] != "." and part.isprintable() for part in parts)
    return is_plain and "\\" not in path and parts[-1].lower() not in ("index.md", "log.md")


def clean_extra(extra: dict[str, Any]) -> dict[str, Any]:
    """Return a person's own front matter with secrets masked, or nothing if it is unsafe."""
    own = {
        name: value for name, value in extra.items() if name == "type" or name not in LEDGER_KEYS
    }
    screen = Screen("memory_candidate")
    screened = screen.field(own)
    return {} if screen.is_unsafe else screened


def _read_changed_records(state: SyncState, change_set: ChangeSet) -> _ChangedRecords:
    """Parse the record lines that changed, and note in `change_set` which files they explain."""
    paths = [path for path in change_set.paths if path.startswith(RECORDS)]
    old = record_files.read_record_files(state.repository, change_set.old, paths)
    new = record_files.read_record_files(state.repository, change_set.new, paths)
    records = _ChangedRecords()
    for path in paths:
        records.removed_uids += [uid for uid in old[path] if uid not in new[path]]
        for uid, line in new[path].items():
            if line == old[path].get(uid):
                continue
            try:
                values = json_lines.decode_line(line)
                exported = json_lines.parse_entry(values)
            except InvalidRequest as error:
                _report_damage(state, path, uid, str(error))
                continue
            file = _read_file_field(values)
            records.files[uid] = file
            change_set.moved_uids.add(uid)
            change_set.ledger_files[file.path] = uid, file.blob
            if not needs_an_option(exported.entry) or _is_on_request(values):
                records.intended_uids.add(uid)
            if state.catalog.choice.covers(exported.entry.scope):
                records.entries.append(exported)
    return records


def _is_on_request(values: dict[str, Any]) -> bool:
    return isinstance(values.get("file"), dict) and values["file"].get("on_request") is True


def _find_unmirrored(state: SyncState, ids: Iterable[int]) -> set[int]:
    """Return the entries that this mirror leaves out, and would hold with another option."""
    options = state.catalog.choice
    widest = options.with_every_option()
    with state.ledger.store.read() as tx:
        entries = tx.entries_by_id(ids).values()
    return {entry.id for entry in entries if widest.admits(entry) and not options.admits(entry)}


def _add_to_catalog(
    state: SyncState, uid: str, entry_id: int, file: CatalogItem, trusted: bool, is_agreed: bool
) -> None:
    """Catalogue a restored entry. Its file is rewritten unless both ledgers agree on it."""
    item = state.catalog.items.setdefault(uid, CatalogItem(id=entry_id))
    if trusted:
        item.home, item.extra = file.home, file.extra
    # Each ledger writes its own ids into a file, so two would rewrite each other's for ever.
    if is_agreed and item.path == file.path:
        item.blob = file.blob
    else:
        state.stale_paths.add(file.path)
        state.dirty_ids.add(entry_id)


def _take_in_withdrawals(state: SyncState, change_set: ChangeSet, removed_uids: list[str]) -> None:
    """Handle the records that another ledger removed, which is not a person deleting a file.

    If that ledger only stopped mirroring an entry, nothing is decided. If it erased or rejected
    one, the entry waits here for a re-check, and is pushed again only if a person confirms it.
    """
    change_set.moved_uids.update(removed_uids)
    left_out_uids = (
        read_new_left_out_uids(state.repository, change_set.old, change_set.new)
        if removed_uids
        else set()
    )
    for uid in removed_uids:
        if item := state.catalog.items.get(uid):
            entry_id, path = item.id, item.path
        elif uid in state.catalog.foreign:
            entry_id, path = state.catalog.foreign.pop(uid)
        else:
            continue
        state.dirty_ids.add(entry_id)
        if uid in left_out_uids or path in change_set.new or path not in change_set.old:
            continue
        with state.ledger.writing(state.actor) as journal:
            entry = journal.tx.entry(entry_id)
            state.catalog.withdrawn[uid] = entry.verified_seq
            if entry.status == "promoted":
                note = "It was taken out of the git mirror, together with its record."
                feedback.record_feedback(
                    journal, "stale", entry=entry, actor_type="tool", note=note
                )
                state.warnings.append(f"{entry.ref} has left the mirror, and waits in `review`.")


def _report_damage(state: SyncState, path: str, uid: str, reason: str) -> None:
    if item := state.catalog.items.get(uid):
        state.dirty_ids.add(item.id)
    advice = "It is written again." if item else "Take it from the git history, if it is needed."
    state.problems.append(Remark(path, None, f"A record cannot be read. {reason} {advice}"))


def _read_file_field(values: dict[str, Any]) -> CatalogItem:
    """Return what a record says of its file. Anyone can write one, so paths are checked."""
    file = values["file"] if isinstance(values.get("file"), dict) else {}
    path, home, extra = file.get("path"), file.get("home"), file.get("extra")
    return CatalogItem(
        id=0,
        path=str(path) if is_fact_path(path, *FACT_FOLDERS) else "",
        blob=str(file.get("blob")),
        home=home if is_fact_path(home, CURATED) else None,
        extra=clean_extra(extra) if isinstance(extra, dict) else {},
    )
