"""Takes in what has changed in the repository: other ledgers' records, then people's files."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from brainconnect.core.ledger import feedback
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.features.exchange import import_entries, json_lines
from brainconnect.features.exchange.export_entries import load_ids_by_uid
from brainconnect.features.exchange.validation import check_entries
from brainconnect.features.mirror import record_files
from brainconnect.features.mirror.catalog import (
    CURATED,
    FACT_FOLDERS,
    FORMAT,
    INDEX,
    RECORDS,
    SETTINGS,
    CatalogItem,
    MirrorCatalog,
    needs_an_option,
)
from brainconnect.features.mirror.fact_file import LEDGER_KEYS
from brainconnect.features.mirror.git import Blob, MirrorRepository, Tree
from brainconnect.features.mirror.record_files import read_new_left_out_uids
from brainconnect.features.mirror.records import MirrorEdit


@dataclass(kw_only=True)
class ChangeSet:
    """The changes of the working folder, or of the remote, since what we have taken in."""

    old: Tree
    new: Tree
    author_of: Callable[[str], str]
    # What the records among them say: the uid and the blob that a ledger put at each path.
    placed: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The uids whose records changed or went, so that a ledger has moved their files.
    moved: set[str] = field(default_factory=set)
    # The paths of people's changes that are now in the ledger.
    taken: set[str] = field(default_factory=set)
    is_local: bool = False
    # The entry that a file in `old` stands for, where the file itself does not say.
    uids: dict[str, str] = field(default_factory=dict)
    # The paths of changes that are taken in, and whose own words are not to be pushed.
    private: set[str] = field(default_factory=set)

    @cached_property
    def paths(self) -> list[str]:
        return sorted({path for path, _ in self.old.items() ^ self.new.items()})


@dataclass(kw_only=True)
class SyncState:
    ledger: Ledger
    actor: Actor
    repository: MirrorRepository
    catalog: MirrorCatalog
    restored: int = 0
    edits: list[MirrorEdit] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Entries whose files are to be written again, or taken out.
    dirty: set[int] = field(default_factory=set)
    # Files that go, unless an entry has its place there.
    spent: set[str] = field(default_factory=set)
    is_wiped: bool = False
    has_held_deletions: bool = False
    _decision: int | None = None

    @contextmanager
    def deciding(self, author: str) -> Iterator[Journal]:
        """Open a write for one person's change. A sync's writes are one decision, and one undo."""
        with self.ledger.writing(self.actor, by=author, note="in the git mirror") as journal:
            journal.decision = self._decision
            yield journal
        self._decision = journal.decision

    def find_promoted(self, ids: Iterable[int]) -> set[int]:
        with self.ledger.store.read() as tx:
            return {one.id for one in tx.entries_by_id(ids).values() if one.status == "promoted"}

    def ids(self) -> dict[str, int]:
        with self.ledger.store.read() as tx:
            return load_ids_by_uid(tx)


def read_mirror_settings(repository: MirrorRepository, tree: Tree) -> dict[str, Any]:
    blob = tree.get(SETTINGS)
    try:
        found = dict(json.loads(repository.contents([blob])[blob])) if blob else {}
    except (ValueError, TypeError, KeyError):
        return {}
    if found.get("format", FORMAT) != FORMAT:
        raise InvalidRequest(
            "A newer BrainConnect has written to this mirror, which was left as it is; upgrade."
        )
    return found


def take_in_records(intake: SyncState, side: ChangeSet, *, trusted: bool) -> None:
    if SETTINGS in side.old and not any(path.startswith(".brainconnect/") for path in side.new):
        intake.is_wiped = True
        return
    if SETTINGS in side.paths:
        read_mirror_settings(intake.repository, side.new)
    shards = [path for path in side.paths if path.startswith(RECORDS)]
    old, new = (
        record_files.read_record_files(intake.repository, tree, shards)
        for tree in (side.old, side.new)
    )
    exported_entries, files, meant = [], {}, set()
    for path in shards:
        for uid, line in new[path].items():
            if line == old[path].get(uid):
                continue
            try:
                exported = json_lines.parse_entry(values := json_lines.decode_line(line))
            except InvalidRequest as error:
                _report_damage(intake, path, uid, str(error))
                continue
            side.moved.add(uid)
            files[uid] = file = _read_file_field(values)
            side.placed[file.path] = uid, file.blob
            if not needs_an_option(exported.entry) or _is_on_request(values):
                meant.add(uid)
            if intake.catalog.choice.covers(exported.entry.scope):
                exported_entries.append(exported)
    gone = [uid for path in shards for uid in old[path] if uid not in new[path]]
    _take_in_withdrawals(intake, side, gone)
    if not exported_entries:
        return
    checked = check_entries(exported_entries)
    uids = {one.entry.id: one.uid for one in exported_entries}
    del exported_entries
    with intake.ledger.writing(intake.actor) as journal:
        taken = import_entries.restore_entries(journal, checked, trusted=trusted)
    intake.restored += taken.added + taken.updated
    for number, why in taken.problems:
        _report_damage(intake, record_files.record_file_path(uids[number]), uids[number], why)
    intake.warnings += (f"{files[uids[number]].path}: {note}" for number, note in taken.notes)
    if taken.renumbered:
        intake.warnings.append(f"Numbered anew, as theirs were in use: {taken.renumbered:,}.")
    ids = intake.ids()
    arrived = [one.exported.uid for one in checked.entries if one.exported.uid in ids]
    unmirrored = _find_unmirrored(intake, (ids[uid] for uid in arrived))
    for uid in arrived:
        intake.catalog.withdrawn.pop(uid, None)
        if earlier := intake.catalog.foreign.pop(uid, None):
            intake.spent.add(earlier[1])
        if uid in meant and ids[uid] in unmirrored:
            # Another ledger was asked to mirror it. Removing its file would start a tug of war.
            intake.catalog.foreign[uid] = ids[uid], files[uid].path
            if item := intake.catalog.items.pop(uid, None):
                intake.spent.add(item.path)
        else:
            is_agreed = trusted and ids[uid] not in taken.ahead
            _add_to_catalog(intake, uid, ids[uid], files[uid], trusted, is_agreed)


def _is_on_request(values: dict[str, Any]) -> bool:
    return isinstance(values.get("file"), dict) and values["file"].get("on_request") is True


def _find_unmirrored(intake: SyncState, ids: Iterable[int]) -> set[int]:
    """Return the entries that this mirror leaves out, and would hold with another option."""
    choice = intake.catalog.choice
    widest = choice.with_every_option()
    with intake.ledger.store.read() as tx:
        entries = tx.entries_by_id(ids).values()
    return {one.id for one in entries if widest.admits(one) and not choice.admits(one)}


def _add_to_catalog(
    intake: SyncState, uid: str, entry_id: int, file: CatalogItem, trusted: bool, is_agreed: bool
) -> None:
    item = intake.catalog.items.setdefault(uid, CatalogItem(id=entry_id))
    if trusted:
        item.home, item.extra = file.home, file.extra
    # Each ledger writes its own numbers, so rewriting the other's file would never end.
    if is_agreed and item.path == file.path:
        item.blob = file.blob
    else:
        intake.spent.add(file.path)
        intake.dirty.add(entry_id)


def _take_in_withdrawals(intake: SyncState, side: ChangeSet, gone: list[str]) -> None:
    """Another ledger has erased or rejected these entries, or only stopped mirroring them.

    Either way, no person deleted their files.
    """
    side.moved.update(gone)
    undecided = read_new_left_out_uids(intake.repository, side.old, side.new) if gone else set()
    for uid in gone:
        if item := intake.catalog.items.get(uid):
            entry_id, path = item.id, item.path
        elif uid in intake.catalog.foreign:
            entry_id, path = intake.catalog.foreign.pop(uid)
        else:
            continue
        intake.dirty.add(entry_id)
        if uid in undecided or path in side.new or path not in side.old:
            continue
        with intake.ledger.writing(intake.actor) as journal:
            entry = journal.tx.entry(entry_id)
            intake.catalog.withdrawn[uid] = entry.verified_seq
            if entry.status == "promoted":
                note = "It was taken out of the git mirror, together with its record."
                feedback.record_feedback(
                    journal, "stale", entry=entry, actor_type="tool", note=note
                )
                intake.warnings.append(f"{entry.ref} has left the mirror, and waits in `review`.")


def _report_damage(intake: SyncState, path: str, uid: str, why: str) -> None:
    if item := intake.catalog.items.get(uid):
        intake.dirty.add(item.id)
    fate = "It is written again." if item else "Take it from the git history, if it is needed."
    intake.problems.append(Remark(path, None, f"A record cannot be read. {why} {fate}"))


def _read_file_field(values: dict[str, Any]) -> CatalogItem:
    """A record may name any path, so only one in our folders counts."""
    file = values["file"] if isinstance(values.get("file"), dict) else {}
    path, home, extra = file.get("path"), file.get("home"), file.get("extra")
    return CatalogItem(
        id=0,
        path=str(path) if is_fact_path(path, *FACT_FOLDERS) else "",
        blob=str(file.get("blob")),
        home=home if is_fact_path(home, CURATED) else None,
        extra=clean_extra(extra) if isinstance(extra, dict) else {},
    )


def is_fact_path(path: Any, *folders: str) -> bool:
    if not (isinstance(path, str) and path.startswith(folders) and path.lower().endswith(".md")):
        return False
    *_, name = parts = path.split("/")
    is_plain = all(part and part[0] != "." and part.isprintable() for part in parts)
    return is_plain and "\\" not in path and name.lower() not in ("index.md", "log.md")


def clean_extra(extra: dict[str, Any]) -> dict[str, Any]:
    screen = Screen("memory_candidate")
    shown = screen.field(
        {name: v for name, v in extra.items() if name == "type" or name not in LEDGER_KEYS}
    )
    return {} if screen.is_unsafe else shown


def is_written_by_ledger(side: ChangeSet, path: str, blob: Blob | None) -> bool:
    return bool(blob and path in side.placed and side.placed[path][1] == blob.sha)


def overlay_remote_changes(
    intake: SyncState, tree: Tree, there: ChangeSet
) -> dict[str, record_files.RecordLines]:
    """Put the remote's changes on top of ours. Returns record files that both sides changed."""
    catalog = intake.catalog
    made = {item.path for item in catalog.items.values()} | {INDEX, SETTINGS}
    both = [p for p in there.paths if tree.get(p) not in (there.old.get(p), there.new.get(p))]
    shards = [path for path in both if path.startswith(RECORDS)]
    ours, old, new = (
        record_files.read_record_files(intake.repository, one, shards)
        for one in (tree, there.old, there.new)
    )
    for path in set(both) - made - {*shards, *catalog.contradictions}:
        if path in tree and not path.startswith(FACT_FOLDERS):
            copy = f"{path}.{tree[path].sha[:8]}.local"
            tree[copy] = tree[path]
            intake.warnings.append(mask_secrets(f"{path} changed on both sides; ours is {copy}."))
    for path in there.paths:
        if path in there.new:
            tree[path] = there.new[path]
        else:
            tree.pop(path, None)
    return {
        path: {
            uid: line
            for uid, line in ours[path].items()
            if uid in new[path] or uid not in old[path]
        }
        | {uid: line for uid, line in new[path].items() if line != old[path].get(uid)}
        for path in shards
    }
