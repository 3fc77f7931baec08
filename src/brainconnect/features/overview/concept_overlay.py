"""Adds the code graph's concepts and edges to a graph of entries, so that the page draws one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from brainconnect.core.ledger import anchors
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.graph_statements import strip_template
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Item
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.names import find_names
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph import mentions, traversal
from brainconnect.features.code.graph.concept_graph import load_graph, screen_concepts, screen_edges
from brainconnect.features.code.graph.records import Concept
from brainconnect.features.overview.entry_graph import EntryGraphBuilder
from brainconnect.features.overview.records import Graph, Link

_CONCEPTS_PER_ENTRY = 3
# With no name to start from, at least so many concepts are shown, if the limit allows.
_MIN_OVERVIEW_CONCEPTS = 10


class ConceptOverlay:
    """Adds concepts from parsed code, and from the entries that are promoted and valid now."""

    def __init__(
        self, tx: Transaction, searcher: Searcher, actor: Actor, selection: Selection, page: slice
    ) -> None:
        self._tx = tx
        self._searcher = searcher
        self._actor = actor
        self._page = page
        self._current = replace(selection, statuses=("promoted",), valid_at=times.now())
        self._concepts = load_graph(tx, actor, self._current)

    def around_name(self, builder: EntryGraphBuilder, name: str) -> Graph:
        """Return the graph around a name: one concept and its neighbours, or all that it fits."""
        matches = self._concepts.find_by_short_name(name)
        ids = [concept.id for concept in matches]
        if len(matches) != 1:
            walk = traversal.walk_from(self._concepts, ids, depth=0, limit=self._page.stop)
            return self._add_page(builder.around_name(name), walk, walk.ids[self._page])
        [concept] = matches
        walk = traversal.walk_from(self._concepts, ids, depth=1, limit=self._page.stop + 1)
        if concept.origin == "asserted":
            graph = builder.around_name(name)
        else:
            graph = self._build_entries_about(builder, concept)
        center, *neighbours = walk.ids
        graph = self._add_page(graph, walk, [center, *neighbours[self._page]])
        return replace(graph, center=graph.concepts[0].id if graph.concepts else None)

    def add_best_connected(self, graph: Graph) -> Graph:
        """Like `add_concepts`, and fill the first page's free room with an overview of the code."""
        if self._page.start or not self._concepts.indexes:
            return self.add_concepts(graph)
        limit = self._page.stop
        room = min(limit, max(_MIN_OVERVIEW_CONCEPTS, limit - len(graph.entries)))
        return self.add_concepts(graph, traversal.pick_best_connected(self._concepts, room))

    def add_concepts(self, graph: Graph, walk: traversal.Walk | None = None) -> Graph:
        """Add a walk's concepts, and those that the graph's entries are about.

        A name that means one parsed concept is replaced by that concept.
        """
        about_links = [link for link in graph.links if link.relation == "about"]
        replaced_names = set()
        for ref, name, concept in self._find_concepts_in(graph.entries):
            about_links.append(Link(source=ref, relation="about", target=concept.id))
            replaced_names.add(name)
        entities = tuple(name for name in graph.entities if name not in replaced_names)

        ids = list(walk.ids) if walk else []
        ids += (link.target for link in about_links)
        for name in entities:
            ids += (concept.id for concept in self._concepts.find_by_name(name) if not concept.path)
        ids = list(dict.fromkeys(ids))
        concepts = screen_concepts(self._concepts, ids)
        shown_ids = {concept.id for concept in concepts}

        links = [
            link
            for link in graph.links
            if link.relation != "about" and link.target not in replaced_names
        ]
        links += (link for link in dict.fromkeys(about_links) if link.target in shown_ids)
        return replace(
            graph,
            entities=entities,
            links=tuple(links),
            truncated=graph.truncated or bool(walk and walk.truncated),
            concepts=concepts,
            edges=screen_edges(traversal.find_edges_between(self._concepts, ids)),
        )

    def _add_page(self, graph: Graph, walk: traversal.Walk, ids: list[str]) -> Graph:
        """Add those of a walk's concepts that are on this page. If it was cut, a page follows."""
        graph = self.add_concepts(graph, walk._replace(ids=ids))
        return replace(graph, next_offset=self._page.stop) if walk.truncated else graph

    def _build_entries_about(self, builder: EntryGraphBuilder, concept: Concept) -> Graph:
        """Return the graph of the entries about a parsed concept, each with a link to it."""
        about = mentions.find_entries_about(
            self._tx, self._searcher, self._actor, self._current, concept, self._page.stop + 1
        )
        graph = builder.build([visible.entry.id for visible in about])
        refs = {visible.entry.ref for visible in about} & {item.id for item in graph.entries}
        links = (Link(source=ref, relation="about", target=concept.id) for ref in sorted(refs))
        return replace(graph, links=(*graph.links, *links))

    def _find_concepts_in(self, items: Sequence[Item]) -> Iterator[tuple[str, str, Concept]]:
        """Yield an entry's reference, a name, and the parsed concept that it means by that name."""
        ids = [parse_entry_id(item.id) for item in items]
        anchor_names = anchors.read_anchor_names(self._tx, ids, self._actor)
        for entry_id, item in zip(ids, items, strict=True):
            anchored = anchor_names.get(entry_id, ())
            written = (name.text for name in find_names(strip_template(item.text)))
            concepts = {}
            for name in (*anchored, *written):
                concept = self._find_parsed_concept(name)
                if concept and (name in anchored or mentions.is_named_in(concept, item.text)):
                    concepts[name] = concept
            for name in list(concepts)[:_CONCEPTS_PER_ENTRY]:
                yield item.id, name, concepts[name]

    def _find_parsed_concept(self, name: str) -> Concept | None:
        """Return the concept with this name, if there is only one and it was parsed."""
        matches = self._concepts.find_by_name(name)
        return matches[0] if len(matches) == 1 and matches[0].origin == "derived" else None
