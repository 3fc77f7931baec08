"""Builds a graph of entries, the names in them, and the links between them.

Names are read from the text each time, and never stored, so none can outlive its entry or scope.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest

from brainconnect.core.ledger import conflicts, recall, visibility
from brainconnect.core.ledger.entities import find_entity_names, find_relations, states_relation
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.selection import Selection
from brainconnect.core.search import names, terms
from brainconnect.core.search.searcher import Searcher, SearchQuery
from brainconnect.core.store.transaction import Transaction, missing_entry_error
from brainconnect.features.overview.records import Graph, Link, Relation

_NAMES_PER_ENTRY = 6
_ENTRIES_PER_NAME = 5
_NAMES_TRIED = 60
_NAMES_SHOWN = 12

# Given a text and a name, says whether the text has that name.
_NameTest = Callable[[str, str], bool]


class EntryGraphBuilder:
    """Builds graphs of one `page` of entries, which pass the same checks as recalled ones."""

    def __init__(
        self, tx: Transaction, searcher: Searcher, selection: Selection, page: slice
    ) -> None:
        self._tx = tx
        self._searcher = searcher
        self._selection = selection
        self._page = page

    def around_newest(self) -> Graph:
        """Return the graph of the newest entries."""
        rows = self._tx.rows("newest_ids", self._selection, limit=self._page.stop + 1)
        return self.build([entry_id for (entry_id,) in rows])

    def around_name(self, name: str) -> Graph:
        """Return the graph of the entries that match a name, spelled as they spell it."""
        entries = self._find_mentioning(name, self._page.stop + 1, _matches_as_in_search)
        spellings = (
            other.text
            for entry in entries
            for other in find_entity_names(entry)
            if other.text.casefold() == name.casefold()
        )
        ids = [entry.id for entry in entries]
        return self.build(ids, [next(spellings, name)], _matches_as_in_search)

    def around_entry(self, entry_id: int) -> Graph:
        """Return the graph of an entry, its versions and rivals, and those with its names."""
        visible = self._read_visible([entry_id])
        if not visible:
            raise missing_entry_error(entry_id)
        entry = visible[0].entry
        sure_first = sorted(find_entity_names(entry), key=lambda name: not name.is_sure)
        its_names = sure_first[:_NAMES_PER_ENTRY]
        by_name = [self._find_mentioning(name.text, _ENTRIES_PER_NAME) for name in its_names]
        # One entry for each name in turn, so that the limit leaves every name some.
        related = (other.id for turn in zip_longest(*by_name) for other in turn if other)
        ids = [entry.id, *self._find_versions_and_rivals(entry), *related]
        return self.build(ids, [name.text for name in its_names if name.is_sure])

    def build(
        self,
        ids: list[int],
        wanted_names: Sequence[str] = (),
        has_wanted_name: _NameTest = names.mentions_name,
    ) -> Graph:
        """Return the graph of these entries, with the wanted names and others that they share."""
        # Each entry is followed by its versions and rivals, so that the limit seldom parts them.
        ordered_ids = []
        for visible in self._read_visible(ids):
            ordered_ids += [visible.entry.id, *self._find_versions_and_rivals(visible.entry)]
        candidates = self._read_visible(ordered_ids)
        included = candidates[self._page]
        has_more = len(candidates) > self._page.stop
        entries = {visible.entry.id: visible.entry for visible in included}
        mentions = _link_to_names(list(entries.values()), wanted_names, has_wanted_name)
        return Graph(
            entries=recall.build_items(self._tx, included, self._selection),
            entities=tuple(dict.fromkeys(link.target for link in mentions)),
            links=(*self._link_entries(entries), *mentions),
            truncated=has_more,
            next_offset=self._page.stop if has_more else None,
        )

    def follow_relations(self, name: str, hops: int, *, with_disputed: bool) -> Iterator[Relation]:
        """Yield the relations that extraction found, breadth first from a name."""
        reached = {name.casefold()}
        frontier = [name]
        seen = set()
        for depth in range(1, hops + 1):
            ends = []
            for start in frontier:
                for relation in self._find_relations_of(start, depth, with_disputed):
                    key = (relation.claim_id, relation.src, relation.rel, relation.dst)
                    if key not in seen:
                        seen.add(key)
                        ends += [relation.src, relation.dst]
                        yield relation
            frontier = [end for end in dict.fromkeys(ends) if end.casefold() not in reached]
            reached.update(end.casefold() for end in ends)

    def _find_relations_of(self, name: str, depth: int, with_disputed: bool) -> Iterator[Relation]:
        """Yield the relations that have this name at either end."""
        ids = (entry.id for entry in self._find_mentioning(name, self._page.stop))
        for visible in self._read_visible(ids):
            if visible.contradicted and not with_disputed:
                continue
            entry = visible.entry
            for src, rel, dst in find_relations(entry):
                if name.casefold() in (src.casefold(), dst.casefold()):
                    trusted = visible.trusted and states_relation(entry, src, rel, dst)
                    yield Relation(
                        src=src, rel=rel, dst=dst, claim_id=entry.id, depth=depth, trusted=trusted
                    )

    def _find_mentioning(
        self, name: str, limit: int, has_name: _NameTest = names.mentions_name
    ) -> list[Entry]:
        # The index has stems and parts of words, so some of its hits do not mention the name.
        hits = self._searcher.rank(self._tx, SearchQuery(name, "exact"), self._selection, 2 * limit)
        entries = (visible.entry for visible in self._read_visible(hit.id for hit in hits))
        return [entry for entry in entries if has_name(entry.text, name)][:limit]

    def _find_versions_and_rivals(self, entry: Entry) -> Iterator[int]:
        """Yield the ids of the entries that contradict an entry, or come before or after it."""
        contradictions = conflicts.find_open_contradictions(self._tx, [entry.id])
        for contradiction in contradictions.get(entry.id, ()):
            yield contradiction.other(entry.id)
        if entry.superseded_by:
            yield entry.superseded_by
        for predecessor in self._tx.entries("predecessors", id=entry.id):
            yield predecessor.id

    def _read_visible(self, ids: Iterable[int]) -> list[VisibleEntry]:
        return visibility.read_visible(self._tx, ids, self._selection, with_disputed=True)

    def _link_entries(self, entries: dict[int, Entry]) -> Iterator[Link]:
        """Yield the `supersedes` and `contradicts` links that have both ends among the entries."""
        contradictions = conflicts.find_open_contradictions(self._tx, list(entries))
        for entry in entries.values():
            if entry.superseded_by in entries:
                successor = entries[entry.superseded_by]
                yield Link(source=successor.ref, relation="supersedes", target=entry.ref)
            for contradiction in contradictions.get(entry.id, ()):
                if contradiction.claim_b == entry.id and contradiction.claim_a in entries:
                    rival = entries[contradiction.claim_a]
                    yield Link(source=entry.ref, relation="contradicts", target=rival.ref)


def _matches_as_in_search(text: str, name: str) -> bool:
    """Return whether a text has each word of a name, in any form. An acronym must be as written."""
    if names.mentions_name(text, name):
        return True
    words = terms.query_words(name)
    if name.isupper() or not words:
        return False
    text_terms = set(terms.index_terms(text))
    return all(word.whole in text_terms for word in words)


def _link_to_names(
    entries: list[Entry], wanted: Sequence[str], has_wanted_name: _NameTest
) -> list[Link]:
    """Link the entries to the wanted names, and to the commonest others that several share."""
    spellings = {name.casefold(): name for name in wanted}
    weights: Counter[str] = Counter()
    for entry in entries:
        for name, is_sure in find_entity_names(entry):
            spellings.setdefault(name.casefold(), name)
            weights[name.casefold()] += 2 if is_sure else 1
    # A word is taken for a name after one sure use, or after it has opened two sentences.
    others = [spellings[key] for key, weight in weights.most_common() if weight > 1]
    refs_by_name: dict[str, list[str]] = {}
    for name in dict.fromkeys([*wanted, *others[:_NAMES_TRIED]]):
        has_name = has_wanted_name if name in wanted else names.mentions_name
        refs = [entry.ref for entry in entries if has_name(entry.text, name)]
        # A second name for the same entries, as in a document's title, would only add lines.
        is_informative = len(refs) > 1 and refs not in refs_by_name.values()
        if name in wanted or (is_informative and len(refs_by_name) < _NAMES_SHOWN):
            refs_by_name[name] = refs
    return [
        Link(source=ref, relation="mentions", target=name)
        for name, refs in refs_by_name.items()
        for ref in refs
    ]
