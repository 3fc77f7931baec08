"""Reads the trusted facts as recall does, and files each under its subjects.

Only the facts that have changed are read at once. The cache has the size, the version and the
labels of the others, which is enough to lay out every page and to tell which are out of date. A
label is one of these:

- ("scope", scope), ("tag", tag) and ("source", location, title);
- ("name", spelling, is sure, is a person, is declared as a thing);
- ("section", heading), ("preference", heading) and ("day", day of promotion);
- ("project", scope, key, category), of a `project` entry;
- ("withheld",), of an entry that the safety scan keeps out.
"""

import re
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from brainconnect.core.ledger.conflicts import find_open_contradictions
from brainconnect.core.ledger.visibility import read_visible
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import TEAM_SCOPES
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.wiki.cache import Label, StaleCache, WikiCache
from brainconnect.features.wiki.items import ItemWriter, WikiFact
from brainconnect.features.wiki.subjects import Subject, SubjectIndex

# The first and the last id of each part.
Ranges = list[tuple[int, int]]
UNCLASSIFIED = "unclassified"
_WITHHELD = ("withheld",)
_BATCH_SIZE = 2_000


class TrustedFacts:
    """Every fact that is trusted, valid now and not withheld. It reads from `tx` as needed.

    Making one brings the cache's facts up to date. `changed_ids` is None if the cache is new.
    """

    def __init__(
        self, tx: Transaction, cache: WikiCache, changed_ids: set[int] | None, progress: Progress
    ) -> None:
        self._tx = tx
        self._cache = cache
        self._current = Selection(statuses=("promoted",), scopes=TEAM_SCOPES, valid_at=cache.now)
        self._writer = ItemWriter(self._find_source_titles())
        self._loaded: dict[int, WikiFact] = {}
        self._different_ids: set[int] = set()
        self._earlier_parts, cache.parts = cache.parts, {}
        if changed_ids is None:
            changed_ids = {entry_id for (entry_id,) in tx.rows("selected_ids", self._current)}
        self._refile(changed_ids, progress)
        self._refile(self._retitle_sources(), progress)
        # The bytes of each fact's item, by id.
        self.sizes = cache.sizes
        self.withheld = len(self.list_ids(*_WITHHELD))
        self.subjects = SubjectIndex()
        self._file_under_subjects()
        self._file_project_entries()
        self._note_name_pages()

    def list_ids(self, *label: str) -> list[int]:
        """Return the ids of the facts that have a label, in order."""
        return self._cache.groups.get(label, [])

    def sum_sizes(self, ids: Iterable[int]) -> int:
        """Return how many bytes these facts' items take."""
        return sum(map(self.sizes.__getitem__, ids))

    def has_changed(self, ids: Iterable[int]) -> bool:
        """Return whether any of these is new or different, or a name in it has another page."""
        return not self._different_ids.isdisjoint(ids)

    def find_parts(self, subject: Subject, split: Callable[[], Ranges]) -> tuple[Ranges, bool]:
        """Return the ranges of a subject's parts, and whether any of its facts has changed.

        `split` works the ranges out. It is not called if the last render's still hold.
        """
        has_changed = self.has_changed(subject.ids)
        count, ranges = self._earlier_parts.get(subject.path, (None, []))
        if has_changed or count != len(subject.ids):
            ranges = split()
        self._cache.parts[subject.path] = len(subject.ids), ranges
        return ranges, has_changed

    def load(self, ids: Sequence[int]) -> list[WikiFact]:
        """Return these facts. Raise `StaleCache` if one is not as the cache has it."""
        if missing := [entry_id for entry_id in ids if entry_id not in self._loaded]:
            for hit in read_visible(self._tx, missing, self._current):
                self._loaded[hit.entry.id], _ = self._writer.write(hit)
        for entry_id in missing:
            fact = self._loaded.get(entry_id)
            if fact is None or fact.version != self._cache.versions[entry_id]:
                raise StaleCache
        return [self._loaded[entry_id] for entry_id in ids]

    def _refile(self, ids: set[int], progress: Progress) -> None:
        """Take these entries out of the cache, and put back those that are facts now."""
        if not ids:
            return
        cache = self._cache
        old_versions = {entry_id: cache.versions.pop(entry_id, None) for entry_id in ids}
        for entry_id in ids:
            cache.sizes.pop(entry_id, None)
        for label, group in list(cache.groups.items()):
            if not ids.isdisjoint(group):
                group[:] = [entry_id for entry_id in group if entry_id not in ids]
                if not group:
                    del cache.groups[label]
        added: dict[Label, list[int]] = defaultdict(list)
        ordered = sorted(ids)
        for start in range(0, len(ordered), _BATCH_SIZE):
            batch = ordered[start : start + _BATCH_SIZE]
            for entry_id, labels in self._read(batch):
                for label in labels:
                    added[label].append(entry_id)
            progress("Reading facts", start + len(batch), len(ordered))
        for label, group in added.items():
            cache.groups[label] = sorted(cache.groups.get(label, []) + group)
        self._different_ids.update(
            entry_id
            for entry_id, old in old_versions.items()
            if cache.versions.get(entry_id) != old
        )

    def _read(self, ids: list[int]) -> Iterator[tuple[int, list[Label]]]:
        """Load those of these entries that are facts, and yield the id and labels of each."""
        selected = [row[0] for row in self._tx.rows("selected_among", self._current, ids=ids)]
        hidden = set(selected)
        for hit in read_visible(self._tx, sorted(selected), self._current):
            entry_id = hit.entry.id
            hidden.remove(entry_id)
            fact, labels = self._writer.write(hit)
            self._loaded[entry_id] = fact
            self._cache.sizes[entry_id] = len(fact.item.encode())
            self._cache.versions[entry_id] = fact.version
            yield entry_id, labels
        for entry_id in hidden - find_open_contradictions(self._tx, list(hidden)).keys():
            yield entry_id, [_WITHHELD]

    def _list_groups(self, kind: str) -> list[tuple[Label, list[int]]]:
        """Return the labels of one kind, less that word, with their ids. The oldest comes first."""
        groups = [(label[1:], ids) for label, ids in self._cache.groups.items() if label[0] == kind]
        return sorted(groups, key=lambda group: group[1][0])

    def _find_source_titles(self) -> dict[str, str | None]:
        titles: dict[str, str | None] = {}
        for (location, title), _ in self._list_groups("source"):
            titles.setdefault(location, title)
        return titles

    def _retitle_sources(self) -> set[int]:
        """Give sources the titles that they now have, and return the facts that link to those."""
        old, new = self._writer.source_titles, self._find_source_titles()
        self._writer.source_titles = new
        return {
            entry_id
            for (location, _), ids in self._list_groups("source")
            if old[location] != new[location]
            for entry_id in ids
        }

    def _file_under_subjects(self) -> None:
        subjects = self.subjects
        for (scope,), ids in self._list_groups("scope"):
            subjects.get_scope(scope).ids = list(ids)
        for (tag,), ids in self._list_groups("tag"):
            subjects.get_tag(tag).ids = list(ids)
        for (location, _), ids in self._list_groups("source"):
            source = subjects.get_source(location, self._writer.source_titles[location])
            source.ids = sorted(source.ids + ids)
        for (spelling, is_sure, is_person, is_thing), ids in self._list_groups("name"):
            name = subjects.get_name(spelling)
            name.ids = sorted(name.ids + ids) if name.ids else ids
            name.is_sure |= is_sure
            name.is_person |= is_person
            name.is_declared_thing |= is_thing
            if not is_person:
                name.plain_mentions += len(ids)
        subjects.assign_name_pages()

    def _file_project_entries(self) -> None:
        """Put each `project` entry on its project's page, and take the category from it."""
        projects = self.subjects.list_folder("projects")
        scopes = {project.scope for project in projects}
        by_folded_scope = {_fold_scope(project.scope): project for project in projects}
        labels = {
            entry_id: label for label, ids in self._list_groups("project") for entry_id in ids
        }
        for entry_id, (entry_scope, key, category) in sorted(labels.items()):
            project = self.subjects.get_scope(entry_scope)
            if not project.path.startswith("projects/"):
                # It is in some other scope, so only its key says which project it is about.
                if not key:
                    continue
                scope = f"project:{key}"
                if scope not in scopes and _fold_scope(scope) in by_folded_scope:
                    project = by_folded_scope[_fold_scope(scope)]
                else:
                    project = self.subjects.get_scope(scope)
                insort(project.ids, entry_id)
                # Which page that is depends on the other projects, so it is always looked at.
                self._different_ids.add(entry_id)
            if category and category.casefold() != UNCLASSIFIED:
                project.category = category

    def _note_name_pages(self) -> None:
        """Count a fact as changed if a name in it now brings another link to "See also"."""
        earlier, self._cache.name_pages = self._cache.name_pages, {}
        for key, name in self.subjects.names.items():
            if name.page:
                self._cache.name_pages[key] = name.page.path, name.page.title
            if self._cache.name_pages.get(key) != earlier.get(key):
                self._different_ids.update(name.ids)


def _fold_scope(scope: str) -> str:
    """Ignore case and separators, so that the key "Atlas Web" finds `project:atlas-web`."""
    return re.sub(r"[\s_-]+", "-", scope.casefold())
