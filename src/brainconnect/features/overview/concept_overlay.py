"""Adds concepts and their edges to a neighbourhood of entries, for the page's one graph."""

from dataclasses import replace

from brainconnect.core.ledger import anchors
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.graph_statements import strip_template
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.names import find_names
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph import concept_graph, mentions, traversal
from brainconnect.features.code.graph.concept_graph import load_graph
from brainconnect.features.code.graph.records import Concept
from brainconnect.features.overview.entry_graph import Explorer
from brainconnect.features.overview.records import Graph, Link

_CONCEPTS_OF_AN_ENTRY = 3
_OVERVIEW = 10


class Joiner:
    def __init__(
        self, tx: Transaction, searcher: Searcher, actor: Actor, selection: Selection, limit: int
    ) -> None:
        self._tx = tx
        self._searcher = searcher
        self._actor = actor
        self._limit = limit
        self._current = replace(selection, statuses=("promoted",), valid_at=times.now())
        self._known = load_graph(tx, actor, self._current)

    def around(self, explorer: Explorer, name: str) -> Graph:
        """A name that fits one concept gives its neighbours; one that fits several, those."""
        found = self._known.called(name)
        depth = int(len(found) == 1)
        walk = traversal.walk_from(
            self._known, [one.id for one in found], depth, self._limit + depth
        )
        if len(found) != 1 or found[0].origin == "asserted":
            graph = self.joined(explorer.around_entity(name), walk)
        else:
            about = mentions.find_entries_about(
                self._tx, self._searcher, self._actor, self._current, found[0], self._limit + 1
            )
            graph = explorer.of_entries([one.entry.id for one in about])
            refs = {one.entry.ref for one in about}.intersection(item.id for item in graph.entries)
            links = (Link(source=ref, relation="about", target=found[0].id) for ref in sorted(refs))
            graph = self.joined(replace(graph, links=(*graph.links, *links)), walk)
        return replace(graph, center=graph.concepts[0].id if depth and graph.concepts else None)

    def with_overview(self, graph: Graph) -> Graph:
        room = max(_OVERVIEW, self._limit - len(graph.entries))
        walk = (
            traversal.pick_best_connected(self._known, min(room, self._limit))
            if self._known.code
            else None
        )
        return self.joined(graph, walk)

    def joined(self, graph: Graph, walk: traversal.Walk | None = None) -> Graph:
        """A name that means one parsed concept gives way to it."""
        ids = [parse_entry_id(item.id) for item in graph.entries]
        anchored = anchors.read_anchor_names(self._tx, ids, self._actor)
        links = [link for link in graph.links if link.relation == "about"]
        taken: set[str] = set()
        for number, item in zip(ids, graph.entries, strict=True):
            written = [
                *anchored.get(number, ()),
                *(name.text for name in find_names(strip_template(item.text))),
            ]
            meant = {
                name: concept
                for name in written
                if (concept := self._parsed(name))
                and (name in anchored.get(number, ()) or mentions.is_named_in(concept, item.text))
            }
            for name, concept in list(meant.items())[:_CONCEPTS_OF_AN_ENTRY]:
                links.append(Link(source=item.id, relation="about", target=concept.id))
                taken.add(name)
        entities = [name for name in graph.entities if name not in taken]
        asserted = (one for name in entities for one in self._known.named(name) if not one.path)
        reached = [*(walk.ids if walk else ()), *(link.target for link in links)]
        reached = list(dict.fromkeys((*reached, *(one.id for one in asserted))))
        concepts = concept_graph.screen_concepts(self._known, reached)
        shown = {one.id for one in concepts}
        return replace(
            graph,
            entities=tuple(entities),
            links=(
                *(
                    one
                    for one in graph.links
                    if one.relation != "about" and one.target not in taken
                ),
                *(one for one in dict.fromkeys(links) if one.target in shown),
            ),
            truncated=graph.truncated or bool(walk and walk.truncated),
            concepts=concepts,
            edges=concept_graph.screen_edges(traversal.find_edges_between(self._known, reached)),
        )

    def _parsed(self, name: str) -> Concept | None:
        found = self._known.named(name)
        return found[0] if len(found) == 1 and found[0].origin == "derived" else None
