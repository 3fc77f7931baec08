"""Brings a tree in line with the ledger, rendering only the files that are out of date."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from brainconnect.domain import times
from brainconnect.domain.entry import Entry
from brainconnect.ledger.carrying.packing import Packer, uids
from brainconnect.ledger.conflicts import all_open, open_by_entry
from brainconnect.ledger.journal import last_event
from brainconnect.safety.screen import readable
from brainconnect.store.transaction import Transaction
from brainconnect.views.mirror import layout, pages, records
from brainconnect.views.mirror.catalog import (
    CURATED,
    FORMAT,
    INDEX,
    RAW,
    SETTINGS,
    SUPERSEDED,
    Catalog,
    Item,
)
from brainconnect.views.mirror.git import Blob, Repository, Tree

_PAGE = 2_000
_KEPT_FOLDERS = (RAW, SUPERSEDED, "contradictions/")


@dataclass
class Projection:
    """Changes `catalog` and `tree` in place."""

    tx: Transaction
    repository: Repository
    catalog: Catalog
    tree: Tree
    # Record files that have been read, or merged from two sides.
    shards: dict[str, records.Lines]
    _contents: list[bytes] = field(default_factory=list)

    def update(self, dirty: set[int], *, spent: set[str], withdrawn: set[int]) -> None:
        catalog, now = self.catalog, times.now()
        touched = self.tx.rows("touched_since", seq=catalog.seq)
        dirty = dirty | {entry_id for entry_id, _ in touched}
        dirty |= {item.id for item in catalog.items.values() if item.until and item.until <= now}
        erased = [entry_id for entry_id, action in touched if action == "erased"]
        if erased and catalog.items:
            self._forget(set(uids(self.tx, erased).values()))
            # An erasure also removes other entries' notes and pointers that quoted the text.
            dirty |= {item.id for item in catalog.items.values()}
        spent = spent | {item.path for item in catalog.items.values()} | {*catalog.contradictions}
        left = self._place(dirty, withdrawn, now)
        self._render(dirty, left)
        catalog.contradictions = sorted(self._contradictions())
        in_use = {item.path for item in catalog.items.values()} | {*catalog.contradictions}
        for path in spent - in_use - catalog.broken.keys():
            self.tree.pop(path, None)
        self._frame()
        self.repository.store(self._contents)
        catalog.seq, catalog.head = last_event(self.tx)

    def _forget(self, erased: set[str]) -> None:
        """A successor keeps the name of the file that a person edited, and so the old words."""
        endings = tuple(f"-{uid[:8]}.md" for uid in erased)
        for uid, item in self.catalog.items.items():
            if uid in erased:
                self.catalog.broken.pop(item.path, None)
            elif item.home and item.home.endswith(endings):
                item.home = None

    def _place(self, dirty: set[int], withdrawn: set[int], now: str) -> list[str]:
        """Returns the uids that have left the mirror."""
        items, left = self.catalog.items, []
        taken = {item.path.lower() for item in items.values() if item.id not in dirty}
        for entries in _pages(self.tx, dirty):
            ids = [entry.id for entry in entries]
            uid_of, disputed = uids(self.tx, ids), open_by_entry(self.tx, ids)
            for stored in entries:
                uid, entry = uid_of[stored.id], self._shown(stored)
                if entry is None or entry.id in withdrawn:
                    left += [uid] if items.pop(uid, None) else []
                    continue
                item = items.setdefault(uid, Item(id=entry.id))
                folder = layout.folder_of(entry, contradicted=entry.id in disputed, now=now)
                layout.describe(item, uid, entry, folder, taken)
                taken.add(item.path.lower())
        return left

    def _shown(self, stored: Entry) -> Entry | None:
        return readable(stored) if self.catalog.choice.admits(stored) else None

    def _render(self, dirty: set[int], left: list[str]) -> None:
        items, broken = self.catalog.items, self.catalog.broken
        related, due = layout.related(items), {}
        for uid, item in items.items():
            links = layout.signature(related.get(uid, ()))
            is_intact = item.path in broken or self.tree.get(item.path) == Blob(item.blob)
            if item.id in dirty or links != item.links or not is_intact:
                item.links, due[item.id] = links, uid
        unread = {records.path_of(uid) for uid in (*due.values(), *left)} - self.shards.keys()
        self.shards |= records.read(self.repository, self.tree, unread)
        for uid in left:
            self.shards[records.path_of(uid)].pop(uid, None)
        packer = Packer(self.tx, self.catalog.choice.admits, is_private=False)
        for dossier in (one for page in _pages(self.tx, due) for one in packer.pack(page)):
            uid, item = dossier.uid, items[dossier.uid]
            content = pages.fact(dossier, item, related.get(uid, ()))
            item.blob = Blob.of(content).sha
            if item.path not in broken:
                self._put(item.path, content)
            lines = self.shards[records.path_of(uid)]
            lines[uid] = records.line(dossier, item, lines.get(uid))
        for path, lines in self.shards.items():
            if content := records.joined(lines):
                self._put(path, content)
            else:
                self.tree.pop(path, None)

    def _contradictions(self) -> Iterator[str]:
        for one in all_open(self.tx):
            ids = [one.claim_a, one.claim_b]
            uid_of, entries = uids(self.tx, ids), self.tx.entries_by_id(ids)
            sides = [
                (self._shown(entries[i]) or entries[i], self.catalog.items.get(uid_of[i]))
                for i in ids
            ]
            if any(item for _, item in sides):
                path = f"contradictions/{'-'.join(uid_of[i][:8] for i in ids)}.md"
                opened_at = self.tx.events("events_of_contradictions", ids=[one.id])[0].at
                self._put(path, pages.contradiction(path, opened_at, sides))
                yield path

    def _frame(self) -> None:
        choice, items = self.catalog.choice, self.catalog.items.values()
        self._put(INDEX, pages.index(item for item in items if item.path.startswith(CURATED)))
        for folder in _KEPT_FOLDERS:
            self._put(f"{folder}.gitkeep", b"")
        if SETTINGS not in self.tree:
            self._put(SETTINGS, json.dumps({"format": FORMAT, **vars(choice)}).encode() + b"\n")
            ours = {Blob.of(pages.readme(review_edits=way)) for way in (True, False)}
            if self.tree.get("README.md") in (None, *ours):
                self._put("README.md", pages.readme(review_edits=choice.review_edits))

    def _put(self, path: str, content: bytes) -> None:
        if self.tree.get(path) != (blob := Blob.of(content)):
            self.tree[path] = blob
            self._contents.append(content)


def _pages(tx: Transaction, ids: Iterable[int]) -> Iterator[list[Entry]]:
    ordered = sorted(ids)
    for start in range(0, len(ordered), _PAGE):
        found = tx.entries_by_id(ordered[start : start + _PAGE])
        yield [found[entry_id] for entry_id in sorted(found)]
