"""Brings a tree in line with the ledger, rendering only the files that are out of date."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from brainconnect.core.ledger.conflicts import find_open_contradictions, list_open_contradictions
from brainconnect.core.ledger.journal import read_chain_head
from brainconnect.core.model import times
from brainconnect.core.model.entry import Entry
from brainconnect.core.safety.screen import screen_for_reader
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.export_entries import EntryExporter, find_uids
from brainconnect.features.exchange.records import ExportedEntry, ExportedEvent
from brainconnect.features.mirror import layout, pages, record_files
from brainconnect.features.mirror.catalog import (
    CURATED,
    DISPUTED,
    FORMAT,
    INDEX,
    RAW,
    SETTINGS,
    SUPERSEDED,
    CatalogItem,
    MirrorCatalog,
    MirrorOptions,
)
from brainconnect.features.mirror.git import Blob, MirrorRepository, Tree
from brainconnect.features.mirror.record_files import make_left_out_list

_PAGE_SIZE = 2_000
_UNREVIEWED_NOTES = ("feedback", "retracted")
_KEPT_FOLDERS = (RAW, SUPERSEDED, "contradictions/")


@dataclass
class TreeWriter:
    """Changes `catalog` and `tree` in place."""

    tx: Transaction
    repository: MirrorRepository
    catalog: MirrorCatalog
    tree: Tree
    # Record files that have been read, or merged from two sides.
    shards: dict[str, record_files.RecordLines]
    # The entries whose records were taken out; and those of them that only an option excludes.
    removed: dict[str, Entry] = field(default_factory=dict)
    left_out: dict[str, Entry] = field(default_factory=dict)
    _contents: list[bytes] = field(default_factory=list)

    def update(self, dirty: set[int], *, spent: set[str]) -> None:
        catalog, now = self.catalog, times.now()
        touched = self.tx.rows("touched_since", seq=catalog.seq)
        dirty = dirty | {entry_id for entry_id, _ in touched}
        dirty |= {item.id for item in catalog.items.values() if item.until and item.until <= now}
        erased = [entry_id for entry_id, action in touched if action == "erased"]
        if erased and catalog.items:
            self._forget(set(find_uids(self.tx, erased).values()))
            # An erasure also removes other entries' notes and pointers that quoted the text.
            dirty |= {item.id for item in catalog.items.values()}
        spent = spent | self._paths_in_use()
        self._place(dirty, now)
        if self.left_out:
            self._put(*make_left_out_list(sorted(self.left_out)))
            # Other entries' links and notes may tell of these.
            dirty |= {item.id for item in catalog.items.values()}
        self._render(dirty)
        catalog.contradictions = sorted(self._contradictions())
        for path in spent - self._paths_in_use() - catalog.broken.keys():
            self.tree.pop(path, None)
        self._frame()
        self.repository.store(self._contents)
        catalog.seq, catalog.head = read_chain_head(self.tx)

    def _paths_in_use(self) -> set[str]:
        catalog = self.catalog
        paths = {item.path for item in catalog.items.values()}
        return paths | {path for _, path in catalog.foreign.values()} | {*catalog.contradictions}

    def _forget(self, erased: set[str]) -> None:
        """A successor keeps the name of the file that a person edited, and so the old words."""
        endings = tuple(f"-{uid[:8]}.md" for uid in erased)
        for uid, item in self.catalog.items.items():
            if uid in erased:
                self.catalog.broken.pop(item.path, None)
            elif item.home and item.home.endswith(endings):
                item.home = None

    def _place(self, dirty: set[int], now: str) -> None:
        """Give each of these entries its path, or take it out of the mirror."""
        items, foreign = self.catalog.items, self.catalog.foreign
        switched_off: dict[str, Any] = dict.fromkeys(self.catalog.switched_off, False)
        tolerated = replace(self.catalog.choice.with_every_option(), **switched_off)
        leaving: dict[str, tuple[Entry, CatalogItem]] = {}
        taken = {item.path.lower() for item in items.values() if item.id not in dirty}
        for entries in _read_pages(self.tx, dirty):
            ids = [entry.id for entry in entries]
            uid_of, disputed = find_uids(self.tx, ids), find_open_contradictions(self.tx, ids)
            for stored in entries:
                uid, entry = uid_of[stored.id], self._shown(stored)
                if entry is None and uid in foreign and tolerated.admits(stored):
                    continue
                if uid in foreign:
                    items[uid] = CatalogItem(id=stored.id, path=foreign.pop(uid)[1])
                if entry is None or self._is_withdrawn(uid, entry):
                    if uid in items:
                        leaving[uid] = stored, items.pop(uid)
                    continue
                item = items.setdefault(uid, CatalogItem(id=entry.id))
                folder = layout.choose_folder(entry, contradicted=entry.id in disputed, now=now)
                layout.fill_item(item, uid, entry, folder, taken)
                taken.add(item.path.lower())
        self._take_out(leaving)

    def _is_withdrawn(self, uid: str, entry: Entry) -> bool:
        return self.catalog.withdrawn.get(uid) == entry.verified_seq

    def _take_out(self, leaving: dict[str, tuple[Entry, CatalogItem]]) -> None:
        """Remove the records of these entries, and note why each leaves."""
        self._read_shards(leaving)
        for uid, (entry, item) in leaving.items():
            broken = self.catalog.broken.get(item.path)
            if broken and self.tree.get(item.path) != Blob(broken[0]):
                # The person's broken version is not committed, so the tree still has ours.
                self.tree.pop(item.path, None)
            if self.shards[record_files.record_file_path(uid)].pop(uid, None):
                self.removed[uid] = entry
                if not self._is_withdrawn(uid, entry) and self._is_only_left_out(entry, item):
                    self.left_out[uid] = entry

    def _is_only_left_out(self, entry: Entry, item: CatalogItem) -> bool:
        """Whether an entry leaves because of the options, and not because of a decision."""
        was_moved = item.scope not in ("", entry.scope)
        was_demoted = entry.status == "pending" and item.path.startswith((CURATED, DISPUTED))
        is_mirrorable = MirrorOptions(scopes=(entry.scope,)).with_every_option().admits(entry)
        return (
            is_mirrorable
            and not (was_moved or was_demoted)
            and screen_for_reader(entry) is not None
        )

    def _read_shards(self, wanted: Iterable[str]) -> None:
        unread = {record_files.record_file_path(uid) for uid in wanted} - self.shards.keys()
        self.shards |= record_files.read_record_files(self.repository, self.tree, unread)

    def _shown(self, stored: Entry) -> Entry | None:
        return screen_for_reader(stored) if self.catalog.choice.admits(stored) else None

    def _render(self, dirty: set[int]) -> None:
        items, broken = self.catalog.items, self.catalog.broken
        related, due = layout.find_related(items), {}
        for uid, item in items.items():
            links = layout.hash_links(related.get(uid, ()))
            is_intact = item.path in broken or self.tree.get(item.path) == Blob(item.blob)
            if item.id in dirty or links != item.links or not is_intact:
                item.links, due[item.id] = links, uid
        self._read_shards(due.values())
        exporter = EntryExporter(self.tx, self.catalog.choice.admits, is_private=False)
        for packed in (one for page in _read_pages(self.tx, due) for one in exporter.export(page)):
            exported = _strip_unreviewed_text(packed, self.catalog.choice)
            uid, item = exported.uid, items[exported.uid]
            content = pages.render_fact(exported, item, related.get(uid, ()))
            item.blob = Blob.of(content).sha
            if item.path not in broken:
                self._put(item.path, content)
            lines = self.shards[record_files.record_file_path(uid)]
            lines[uid] = record_files.make_record_line(exported, item, lines.get(uid))
        for path, lines in self.shards.items():
            if content := record_files.join_record_lines(lines):
                self._put(path, content)
            else:
                self.tree.pop(path, None)

    def _contradictions(self) -> Iterator[str]:
        for one in list_open_contradictions(self.tx):
            ids = [one.claim_a, one.claim_b]
            uid_of, entries = find_uids(self.tx, ids), self.tx.entries_by_id(ids)
            sides = [
                (self._shown(entries[i]) or entries[i], self.catalog.items.get(uid_of[i]))
                for i in ids
            ]
            path = f"contradictions/{'-'.join(uid_of[i][:8] for i in ids)}.md"
            if path in self.tree and any(uid_of[i] in self.catalog.foreign for i in ids):
                # The ledger that mirrors both sides has written the fuller page.
                yield path
            elif not any(item for _, item in sides):
                self.tree.pop(path, None)
            else:
                opened_at = self.tx.events("events_of_contradictions", ids=[one.id])[0].at
                self._put(path, pages.render_contradiction(path, opened_at, sides))
                yield path

    def _frame(self) -> None:
        choice, items = self.catalog.choice, self.catalog.items.values()
        index = pages.render_index(item for item in items if item.path.startswith(CURATED))
        # A ledger with other options makes another index, and replacing it each time never ends.
        if self.removed or INDEX not in self.tree or Blob.of(index).sha != self.catalog.index:
            self._put(INDEX, index)
            self.catalog.index = Blob.of(index).sha
        for folder in _KEPT_FOLDERS:
            self._put(f"{folder}.gitkeep", b"")
        if SETTINGS not in self.tree:
            self._put(SETTINGS, json.dumps({"format": FORMAT, **vars(choice)}).encode() + b"\n")
            ours = {Blob.of(pages.render_readme(review_edits=way)) for way in (True, False)}
            if self.tree.get("README.md") in (None, *ours):
                self._put("README.md", pages.render_readme(review_edits=choice.review_edits))

    def _put(self, path: str, content: bytes) -> None:
        if self.tree.get(path) != (blob := Blob.of(content)):
            self.tree[path] = blob
            self._contents.append(content)


def _strip_unreviewed_text(exported: ExportedEntry, choice: MirrorOptions) -> ExportedEntry:
    """Drop what nobody reviewed from a trusted entry's record, unless the choice asks for it.

    Any agent can attach a note to its feedback, and a fact may quote the turn that it came from.
    """
    history, sources = exported.history, exported.sources
    if not choice.with_proposals:
        history = tuple(
            _strip_note(one) if one.action in _UNREVIEWED_NOTES else one for one in history
        )
    if not choice.episodes:
        sources = tuple(
            replace(one, pointer=exported.entry.source_ref)
            if one.pointer and one.origin.startswith("session/")
            else one
            for one in sources
        )
    return replace(exported, history=history, sources=sources)


def _strip_note(event: ExportedEvent) -> ExportedEvent:
    details = {name: value for name, value in event.details.items() if name != "task"}
    return replace(event, note=None, details=details)


def _read_pages(tx: Transaction, ids: Iterable[int]) -> Iterator[list[Entry]]:
    ordered = sorted(ids)
    for start in range(0, len(ordered), _PAGE_SIZE):
        found = tx.entries_by_id(ordered[start : start + _PAGE_SIZE])
        yield [found[entry_id] for entry_id in sorted(found)]
