"""A neighbourhood of entries, the names in them, and their links.

Entities are read from the text each time, so they can never outlive an entry or its scope.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

from brainconnect.core.ledger import conflicts, recall, visibility
from brainconnect.core.ledger.entities import find_entity_names, find_relations, states_relation
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.selection import Selection
from brainconnect.core.search import names
from brainconnect.core.search.searcher import Searcher, SearchQuery
from brainconnect.core.store.transaction import Transaction, missing_entry_error
from brainconnect.features.overview.records import Graph, Link, Relation

_NAMES_OF_AN_ENTRY = 6
_ENTRIES_OF_A_NAME = 5
_NAMES_TRIED = 60
_NAMES_SHOWN = 12


class Explorer:
    """Every entry passes through the one read path, as a recalled one does."""

    def __init__(
        self, tx: Transaction, searcher: Searcher, selection: Selection, limit: int
    ) -> None:
        self._tx = tx
        self._searcher = searcher
        self._selection = selection
        self._limit = limit

    def newest(self) -> Graph:
        rows = self._tx.rows("newest_ids", self._selection, limit=self._limit + 1)
        return self._graph([row[0] for row in rows], [])

    def around_entity(self, name: str) -> Graph:
        mentioning = self._mentioning(name, self._limit + 1)
        spellings = (found.text for entry in mentioning for found in find_entity_names(entry))
        spelled = next((one for one in spellings if one.casefold() == name.casefold()), name)
        return self._graph([entry.id for entry in mentioning], [spelled])

    def of_entries(self, ids: list[int]) -> Graph:
        return self._graph(ids, [])

    def around_entry(self, entry_id: int) -> Graph:
        shown = self._shown([entry_id])
        if not shown:
            raise missing_entry_error(entry_id)
        entry = shown[0].entry
        own = sorted(find_entity_names(entry), key=lambda name: not name.is_sure)
        own = own[:_NAMES_OF_AN_ENTRY]
        by_name = [self._mentioning(name.text, _ENTRIES_OF_A_NAME) for name in own]
        in_turns = (other.id for others in zip_longest(*by_name) for other in others if other)
        ids = [entry.id, *self._linked([entry]), *in_turns]
        return self._graph(ids, [name.text for name in own if name.is_sure])

    def relations(self, name: str, hops: int, *, with_disputed: bool) -> Iterator[Relation]:
        """The relations that extraction found, outwards from a name."""
        reached, frontier, seen = {name.casefold()}, [name], set()
        for depth in range(1, hops + 1):
            ends = []
            for start in frontier:
                for one in self._shown(entry.id for entry in self._mentioning(start, self._limit)):
                    if one.contradicted and not with_disputed:
                        continue
                    for src, rel, dst in find_relations(one.entry):
                        edge = (one.entry.id, src, rel, dst)
                        if (
                            start.casefold() in (src.casefold(), dst.casefold())
                            and edge not in seen
                        ):
                            seen.add(edge)
                            ends += [src, dst]
                            yield Relation(
                                src=src,
                                rel=rel,
                                dst=dst,
                                claim_id=one.entry.id,
                                depth=depth,
                                trusted=one.trusted and states_relation(one.entry, src, rel, dst),
                            )
            frontier = [end for end in dict.fromkeys(ends) if end.casefold() not in reached]
            reached.update(end.casefold() for end in ends)

    def _mentioning(self, name: str, limit: int) -> list[Entry]:
        # The index has stems and parts of words, so it offers more than mention the name.
        offered = self._searcher.rank(
            self._tx, SearchQuery(name, "exact"), self._selection, 2 * limit
        )
        shown = self._shown(one.id for one in offered)
        return [one.entry for one in shown if names.mentions_name(one.entry.text, name)][:limit]

    def _linked(self, entries: list[Entry]) -> Iterator[int]:
        contradictions = conflicts.find_open_contradictions(
            self._tx, [entry.id for entry in entries]
        )
        for entry in entries:
            yield from (one.other(entry.id) for one in contradictions.get(entry.id, ()))
            yield from filter(None, [entry.superseded_by])
            yield from (old.id for old in self._tx.entries("predecessors", id=entry.id))

    def _shown(self, ids: Iterable[int]) -> list[VisibleEntry]:
        return visibility.read_visible(self._tx, ids, self._selection, with_disputed=True)

    def _graph(self, ids: list[int], wanted: list[str]) -> Graph:
        found = self._shown(ids)
        # Each entry is followed by its versions and rivals, so that the cut seldom parts them.
        pairs = ([one.entry.id, *self._linked([one.entry])] for one in found)
        found = self._shown(chain.from_iterable(pairs))
        shown = found[: self._limit]
        entries = {one.entry.id: one.entry for one in shown}
        mentions = _mentions(list(entries.values()), wanted)
        return Graph(
            entries=recall.build_items(self._tx, shown, self._selection),
            entities=tuple(dict.fromkeys(link.target for link in mentions)),
            links=(*self._links_between(entries), *mentions),
            truncated=len(found) > len(shown),
        )

    def _links_between(self, entries: dict[int, Entry]) -> Iterator[Link]:
        contradictions = conflicts.find_open_contradictions(self._tx, list(entries))
        for entry in entries.values():
            if successor := entries.get(entry.superseded_by or 0):
                yield Link(source=successor.ref, relation="supersedes", target=entry.ref)
            for one in contradictions.get(entry.id, ()):
                if one.claim_b == entry.id and (first := entries.get(one.claim_a)):
                    yield Link(source=entry.ref, relation="contradicts", target=first.ref)


def _mentions(entries: list[Entry], wanted: list[str]) -> list[Link]:
    """Links to the wanted names, and to the commonest others that tie entries together."""
    spelled = {name.casefold(): name for name in wanted}
    weight: Counter[str] = Counter()
    for entry in entries:
        for name, is_sure in find_entity_names(entry):
            spelled.setdefault(name.casefold(), name)
            weight[name.casefold()] += 2 if is_sure else 1
    # One sure use makes it a name; so does opening two sentences.
    others = [spelled[key] for key, sum_of_uses in weight.most_common() if sum_of_uses > 1]
    tied: dict[str, list[str]] = {}
    for name in dict.fromkeys([*wanted, *others[:_NAMES_TRIED]]):
        refs = [entry.ref for entry in entries if names.mentions_name(entry.text, name)]
        # A second name for the same entries, as in a document's title, adds only lines.
        is_news = len(refs) > 1 and refs not in tied.values() and len(tied) < _NAMES_SHOWN
        if name in wanted or is_news:
            tied[name] = refs
    return [
        Link(source=ref, relation="mentions", target=name)
        for name, refs in tied.items()
        for ref in refs
    ]
