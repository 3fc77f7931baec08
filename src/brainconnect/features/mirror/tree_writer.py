"""Brings a tree in line with the ledger, rendering only the files that are out of date."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from brainconnect.core.ledger.conflicts import find_open_contradictions, list_open_contradictions
from brainconnect.core.ledger.journal import read_chain_head
from brainconnect.core.ledger.rivals import read_open_suspicions
from brainconnect.core.ledger.verdicts import Suspicion
from brainconnect.core.model import times
from brainconnect.core.model.entry import Entry
from brainconnect.core.safety.screen import screen_for_reader
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.export_entries import EntryExporter, find_uids
from brainconnect.features.exchange.records import ExportedCitation, ExportedEntry, ExportedEvent
from brainconnect.features.mirror import index, layout, pages, record_files
from brainconnect.features.mirror.catalog import (
    CURATED,
    DISPUTED,
    FORMAT_VERSION,
    INDEX,
    RAW,
    SETTINGS,
    SUPERSEDED,
    CatalogItem,
    MirrorCatalog,
    MirrorOptions,
)
from brainconnect.features.mirror.git import FILE_MODE, Blob, MirrorRepository, Tree
from brainconnect.features.mirror.index import IndexPage
from brainconnect.features.mirror.record_files import make_left_out_list

_PAGE_SIZE = 2_000
_ACTIONS_WITH_UNREVIEWED_NOTES = ("feedback", "retracted")
# Git has no empty folders, so each of these gets a `.gitkeep`.
_KEPT_FOLDERS = (RAW, SUPERSEDED, "contradictions/")


@dataclass
class TreeWriter:
    """Renders the ledger's changes into `tree`, and updates `catalog` to match."""

    tx: Transaction
    repository: MirrorRepository
    catalog: MirrorCatalog
    tree: Tree
    # The record files that have been read, or merged from two sides, by path.
    record_lines: dict[str, record_files.RecordLines]
    # The entries whose records were taken out; and those of them that only an option excludes.
    removed: dict[str, Entry] = field(default_factory=dict)
    left_out: dict[str, Entry] = field(default_factory=dict)
    _new_contents: list[bytes] = field(default_factory=list)

    def update(self, dirty_ids: set[int], stale_paths: set[str], *, check_all: bool) -> None:
        """Render `dirty_ids` and all that changed since the last sync, and drop unused files.

        Only the links around those entries are checked. Give `check_all` if the catalog's items
        have been changed since the last update, so that any link may be wrong.
        """
        catalog = self.catalog
        now = times.now()
        touched = self.tx.rows("touched_since", seq=catalog.seq)
        dirty_ids = dirty_ids | {entry_id for entry_id, _ in touched}
        dirty_ids |= {row[0] for row in self.tx.rows("citing_files_since", seq=catalog.seq)}
        unexpired = {row[0] for row in self.tx.rows("promoted_with_later_end", now=now)}
        catalog.unexpired = len(unexpired)
        dirty_ids |= self._find_moved_by_clock(now, unexpired)
        # The path that a person chose was taken, and may be free now.
        dirty_ids |= {
            item.id
            for item in catalog.items.values()
            if item.home and item.home != item.path and item.path.startswith(CURATED)
        }
        erased = [entry_id for entry_id, action in touched if action == "erased"]
        if erased and catalog.items:
            self._forget_erased(set(find_uids(self.tx, erased).values()))
            # An erasure also removes other entries' notes and pointers that quoted the text.
            dirty_ids |= {item.id for item in catalog.items.values()}
        stale_paths = stale_paths | self._paths_in_use()
        # A fact's neighbours are relinked both where it was and where it now is.
        to_relink = None if check_all else self._find_dependents(dirty_ids)
        self._assign_paths(dirty_ids, now)
        if self.left_out:
            self._put(*make_left_out_list(sorted(self.left_out)))
            # Other entries' links and notes may mention these.
            dirty_ids |= {item.id for item in catalog.items.values()}
        if to_relink is not None:
            to_relink |= self._find_dependents(dirty_ids)
        doubted_before = catalog.doubted
        self._render_facts(dirty_ids, catalog.items.keys() if to_relink is None else to_relink)
        catalog.contradictions = sorted(self._render_contradictions())
        for path in stale_paths - self._paths_in_use() - catalog.broken.keys():
            self.tree.pop(path, None)
        has_other_doubts = catalog.doubted != doubted_before
        self._render_index(may_differ=check_all or bool(dirty_ids) or has_other_doubts)
        self._render_fixed_files()
        self.repository.write_blobs(self._new_contents)
        catalog.seq, catalog.head = read_chain_head(self.tx)

    def _find_moved_by_clock(self, now: str, unexpired: set[int]) -> set[int]:
        """Return the entries that have expired, or that hold again since the clock was put back."""
        return {
            item.id
            for item in self.catalog.items.values()
            if (item.until <= now if item.until else item.id in unexpired)
        }

    def _find_dependents(self, ids: set[int]) -> set[str]:
        items = self.catalog.items
        uids = {uid for uid, item in items.items() if item.id in ids}
        # If all of them are written again, there is no other to find.
        return uids if len(uids) == len(items) else layout.find_dependents(items, uids)

    def _paths_in_use(self) -> set[str]:
        catalog = self.catalog
        paths = {item.path for item in catalog.items.values()}
        return paths | {path for _, path in catalog.foreign.values()} | {*catalog.contradictions}

    def _forget_erased(self, erased_uids: set[str]) -> None:
        """Forget the paths of erased entries, since a file's name holds its first words.

        The successor of an edited entry keeps that entry's path, so it has to move too.
        """
        endings = tuple(f"-{uid[:8]}.md" for uid in erased_uids)
        for uid, item in self.catalog.items.items():
            if uid in erased_uids:
                self.catalog.broken.pop(item.path, None)
            elif item.home and item.home.endswith(endings):
                item.home = None

    def _assign_paths(self, dirty_ids: set[int], now: str) -> None:
        """Give each of these entries its path, or take it out of the mirror."""
        items, foreign = self.catalog.items, self.catalog.foreign
        # What another ledger mirrors is left alone, unless its option was switched off by name.
        switched_off: dict[str, Any] = dict.fromkeys(self.catalog.switched_off, False)
        foreign_options = replace(self.catalog.choice.with_every_option(), **switched_off)
        leaving: dict[str, tuple[Entry, CatalogItem]] = {}
        used_paths = {item.path.lower() for item in items.values() if item.id not in dirty_ids}
        for entries in _read_pages(self.tx, dirty_ids):
            ids = [entry.id for entry in entries]
            uids = find_uids(self.tx, ids)
            disputed = find_open_contradictions(self.tx, ids)
            for stored in entries:
                uid = uids[stored.id]
                entry = self._screen_if_mirrored(stored)
                if entry is None and uid in foreign and foreign_options.admits(stored):
                    continue
                if uid in foreign:
                    _, path = foreign.pop(uid)
                    items[uid] = CatalogItem(id=stored.id, path=path)
                if entry is None or self._is_withdrawn(uid, entry):
                    if uid in items:
                        leaving[uid] = stored, items.pop(uid)
                    continue
                item = items.setdefault(uid, CatalogItem(id=entry.id))
                folder = layout.choose_folder(entry, contradicted=entry.id in disputed, now=now)
                layout.fill_item(item, uid, entry, folder, used_paths)
                used_paths.add(item.path.lower())
        self._remove_records(leaving)

    def _is_withdrawn(self, uid: str, entry: Entry) -> bool:
        """Return whether another ledger withdrew an entry, and nobody here has confirmed it."""
        return self.catalog.withdrawn.get(uid) == entry.verified_seq

    def _remove_records(self, leaving: dict[str, tuple[Entry, CatalogItem]]) -> None:
        """Remove the records of these entries, and note why each leaves."""
        self._load_record_files(leaving)
        for uid, (entry, item) in leaving.items():
            broken = self.catalog.broken.get(item.path)
            if broken and self.tree.get(item.path) != Blob(broken[0]):
                # The person's broken version is not committed, so the tree still has ours.
                self.tree.pop(item.path, None)
            if self.record_lines[record_files.record_file_path(uid)].pop(uid, None):
                self.removed[uid] = entry
                if not self._is_withdrawn(uid, entry) and self._is_only_left_out(entry, item):
                    self.left_out[uid] = entry

    def _is_only_left_out(self, entry: Entry, item: CatalogItem) -> bool:
        """Return whether an entry leaves because of the options, and not of a decision."""
        was_moved = item.scope not in ("", entry.scope)
        was_demoted = entry.status == "pending" and item.path.startswith((CURATED, DISPUTED))
        is_mirrorable = MirrorOptions(scopes=(entry.scope,)).with_every_option().admits(entry)
        return (
            is_mirrorable
            and not (was_moved or was_demoted)
            and screen_for_reader(entry) is not None
        )

    def _load_record_files(self, uids: Iterable[str]) -> None:
        unread = {record_files.record_file_path(uid) for uid in uids} - self.record_lines.keys()
        self.record_lines |= record_files.read_record_files(self.repository, self.tree, unread)

    def _screen_if_mirrored(self, stored: Entry) -> Entry | None:
        return screen_for_reader(stored) if self.catalog.choice.admits(stored) else None

    def _render_facts(self, dirty_ids: set[int], to_relink: Iterable[str]) -> None:
        """Write the file and record of each entry that is dirty, relinked or not as we left it."""
        items, broken, tree = self.catalog.items, self.catalog.broken, self.tree
        suspicions = read_open_suspicions(self.tx, None)
        dirty_ids = (
            dirty_ids | self._update_rivals(suspicions, dirty_ids) | self._update_objections()
        )
        outdated_uids = {
            item.id: uid
            for uid, item in items.items()
            if item.id in dirty_ids
            or (tree.get(item.path) != (item.blob, FILE_MODE) and item.path not in broken)
        }
        uids = {uid for uid in to_relink if uid in items} | {*outdated_uids.values()}
        related = layout.find_related(items, uids)
        for uid in uids:
            item = items[uid]
            links = layout.hash_links(related.get(uid, ()))
            if links != item.links:
                item.links = links
                outdated_uids[item.id] = uid
        self._load_record_files(outdated_uids.values())
        # A catalog that has marked no fact yet may have pairs from before the index had marks.
        to_name = [
            each
            for each in suspicions
            if not (self.catalog.doubted and outdated_uids.keys().isdisjoint(each[:2]))
        ]
        newer = layout.find_newer_rivals(self.tx, items, to_name)
        objections = self.catalog.objections
        unchanged = set(self.catalog.doubted) - outdated_uids.keys()
        self.catalog.doubted = sorted({*unchanged, *newer, *map(int, objections)})

        exporter = EntryExporter(self.tx, self.catalog.choice.admits, is_private=False)
        for page in _read_pages(self.tx, outdated_uids):
            for exported in exporter.export(page):
                exported = _strip_unreviewed_text(exported, self.catalog.choice)
                uid = exported.uid
                item = items[uid]
                content = pages.render_fact(
                    exported,
                    item,
                    related.get(uid, ()),
                    newer[item.id],
                    objections.get(str(item.id), ()),
                )
                item.blob = Blob.from_content(content).sha
                if item.path not in broken:
                    self._put(item.path, content)
                lines = self.record_lines[record_files.record_file_path(uid)]
                lines[uid] = record_files.make_record_line(exported, item, lines.get(uid))

        for path, lines in self.record_lines.items():
            if content := record_files.join_record_lines(lines):
                self._put(path, content)
            else:
                self.tree.pop(path, None)

    def _update_rivals(self, suspicions: list[Suspicion], dirty_ids: set[int]) -> set[int]:
        """Catalogue the open pairs. Return both sides of each that came, went or is dirty."""
        before = {(first, second) for first, second in self.catalog.rivals}
        pairs = {(each.entry_id, each.other_id) for each in suspicions}
        self.catalog.rivals = [list(pair) for pair in sorted(pairs)]
        changed = (before ^ pairs) | {pair for pair in pairs if not dirty_ids.isdisjoint(pair)}
        return {side for pair in changed for side in pair}

    def _update_objections(self) -> set[int]:
        """Catalogue the doubts from reports and proposals. Return the ids whose doubts differ."""
        before = self.catalog.objections
        now = self.catalog.objections = layout.find_objections(self.tx, self.catalog.choice)
        return {int(key) for key in before | now if before.get(key) != now.get(key)}

    def _render_contradictions(self) -> list[str]:
        """Write a page for each open contradiction with a mirrored side, and return the paths."""
        paths = []
        for contradiction in list_open_contradictions(self.tx):
            ids = [contradiction.claim_a, contradiction.claim_b]
            uids = find_uids(self.tx, ids)
            entries = self.tx.entries_by_id(ids)
            sides = []
            for entry_id in ids:
                entry = self._screen_if_mirrored(entries[entry_id]) or entries[entry_id]
                sides.append((entry, self.catalog.items.get(uids[entry_id])))
            name = "-".join(uids[entry_id][:8] for entry_id in ids)
            path = f"contradictions/{name}.md"
            if path in self.tree and any(uid in self.catalog.foreign for uid in uids.values()):
                # The ledger that mirrors both sides has written the fuller page.
                paths.append(path)
            elif any(item for _, item in sides):
                events = self.tx.events("events_of_contradictions", ids=[contradiction.id])
                self._put(path, pages.render_contradiction(path, events[0].at, sides))
                paths.append(path)
            else:
                self.tree.pop(path, None)
        return paths

    def _render_index(self, *, may_differ: bool) -> None:
        """Write the index, if it is due."""
        if not may_differ and self.catalog.index and INDEX in self.tree:
            return
        catalog = self.catalog
        facts = pages.sort_for_index(
            item for item in catalog.items.values() if item.path.startswith(CURATED)
        )
        index_pages = list(index.split_into_pages(facts))
        root = (
            pages.render_index_of_pages(index_pages)
            if index_pages
            else pages.render_index(facts, set(catalog.doubted))
        )
        signatures = {page.path: page.make_signature() for page in index_pages}
        whole = Blob.from_content(root + "".join(signatures.values()).encode()).sha
        # A ledger with other options makes another index. Compare with our own last one, or the
        # two would replace each other's for ever.
        if self.removed or INDEX not in self.tree or whole != catalog.index:
            self._put(INDEX, root)
            self._render_index_pages(index_pages, signatures)
            catalog.index = whole

    def _render_index_pages(self, wanted: list[IndexPage], signatures: dict[str, str]) -> None:
        """Write the pages whose facts or files have changed, and drop those not `wanted`."""
        earlier, tree = self.catalog.index_pages, self.tree
        for path in [path for path in tree if path.endswith("/index.md")]:
            if path != INDEX and path not in signatures and index.is_index_path(path):
                del tree[path]
        doubted = set(self.catalog.doubted)
        for page in wanted:
            blob = tree.get(page.path)
            if not blob or earlier.get(page.path) != [signatures[page.path], blob.sha]:
                self._put(page.path, pages.render_index_page(page, doubted))
        self.catalog.index_pages = {
            path: [signature, tree[path].sha] for path, signature in signatures.items()
        }

    def _render_fixed_files(self) -> None:
        """Write the empty folders, the settings and the README, where they are due."""
        options = self.catalog.choice
        for folder in _KEPT_FOLDERS:
            self._put(f"{folder}.gitkeep", b"")
        if SETTINGS not in self.tree:
            settings = {"format": FORMAT_VERSION, **vars(options)}
            self._put(SETTINGS, json.dumps(settings).encode() + b"\n")
            # A README that a person wrote or changed stays.
            our_readmes = {
                Blob.from_content(pages.render_readme(review_edits=flag)) for flag in (True, False)
            }
            if self.tree.get("README.md") in (None, *our_readmes):
                self._put("README.md", pages.render_readme(review_edits=options.review_edits))

    def _put(self, path: str, content: bytes) -> None:
        blob = Blob.from_content(content)
        if self.tree.get(path) != blob:
            self.tree[path] = blob
            self._new_contents.append(content)


def _strip_unreviewed_text(exported: ExportedEntry, options: MirrorOptions) -> ExportedEntry:
    """Drop what nobody reviewed from a trusted entry's record, unless the options ask for it.

    Any agent can attach a note to its feedback, and a fact may quote the turn that it came from.
    """
    history, sources = exported.history, exported.sources
    if not options.with_proposals:
        history = tuple(map(_strip_note, history))
    if not options.episodes:
        sources = tuple(_strip_quote(citation, exported.entry) for citation in sources)
    return replace(exported, history=history, sources=sources)


def _strip_quote(citation: ExportedCitation, entry: Entry) -> ExportedCitation:
    if citation.pointer and citation.origin.startswith("session/"):
        return replace(citation, pointer=entry.source_ref)
    return citation


def _strip_note(event: ExportedEvent) -> ExportedEvent:
    if event.action not in _ACTIONS_WITH_UNREVIEWED_NOTES:
        return event
    details = {name: value for name, value in event.details.items() if name != "task"}
    return replace(event, note=None, details=details)


def _read_pages(tx: Transaction, ids: Iterable[int]) -> Iterator[list[Entry]]:
    ordered = sorted(ids)
    for start in range(0, len(ordered), _PAGE_SIZE):
        entries = tx.entries_by_id(ordered[start : start + _PAGE_SIZE])
        yield [entries[entry_id] for entry_id in sorted(entries)]
