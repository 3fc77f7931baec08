"""The graph that one caller may see: parsed code, joined with the concepts and edges in entries.

Anyone can write an entry's metadata, and a reviewer reads only its text. So a type or an edge is
trusted only if the text of a trusted entry says exactly that. The rest is shown, marked untrusted.
Code that decides something, as a rule does, must use only `ConceptGraph.trusted_types` and the
edges that are derived or trusted.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from brainconnect.core.ledger import entities, visibility
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.graph_statements import (
    ConceptStatement,
    EdgeStatement,
    normalize_relation,
    parse_graph_statement,
)
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.code_index import CodeIndex, edge_from_row, load_code_index
from brainconnect.features.code.graph.records import Concept, Edge
from brainconnect.features.code.lenses.records import Vocabulary
from brainconnect.features.code.lenses.vocabularies import load_vocabularies

GraphStatement = ConceptStatement | EdgeStatement

_LISTED_MATCHES = 8
_CACHE_SIZE = 2
# The latest graphs, newest first, each with the state of the ledger that it was built from.
_cache: list[tuple[object, "ConceptGraph"]] = []


class ConceptGraph:
    """Looks up concepts and edges. Calls share one instance, so never change it.

    Parsed text is held as it was stored. Pass whatever is shown through the `screen_` functions.
    """

    def __init__(
        self,
        indexes: Iterable[CodeIndex] = (),
        entries: Iterable[VisibleEntry] = (),
        vocabularies: Iterable[Vocabulary] = (),
    ) -> None:
        self.indexes = list(indexes)
        # The concepts that entries create or give a type to, by id.
        self.declared: dict[str, Concept] = {}
        self.asserted_edges: list[Edge] = []
        # The entries that state one type or one edge and nothing else, by reference. The names in
        # these statements are concepts' ids.
        self.statements: dict[str, GraphStatement] = {}
        self._entries = list(entries)
        self._vocabularies = list(vocabularies)
        self._asserted_ids_by_name: dict[str, str] = {}
        self._trusted_types: dict[str, list[str]] = defaultdict(list)
        self._asserted_edges_by_end: dict[str, list[Edge]] = defaultdict(list)
        # Concepts come first, because an edge's trust can depend on the types of its ends.
        for visible in self._entries:
            self._add_concepts(visible)
        for visible in self._entries:
            self._add_edges(visible)
        self._add_reverse_edges()

    def with_code(self, index: CodeIndex) -> "ConceptGraph":
        """Return a graph of the same entries, over another version of one of its maps."""
        others = (other for other in self.indexes if other.key != index.key)
        return ConceptGraph([index, *others], self._entries, self._vocabularies)

    @property
    def has_code(self) -> bool:
        """Whether any parsed code is in it."""
        return any(index.concepts for index in self.indexes)

    def concept(self, concept_id: str) -> Concept | None:
        """Return the concept with this id, if there is one."""
        if concept_id in self.declared:
            return self.declared[concept_id]
        for index in self.indexes:
            if concept_id in index.concepts:
                return index.concept(concept_id)
        return None

    def edges_at(self, concept_id: str) -> list[Edge]:
        """Return the edges into and out of a concept, the asserted ones first."""
        edges = list(self._asserted_edges_by_end.get(concept_id, ()))
        for index in self.indexes:
            edges += map(edge_from_row, index.edges_by_end.get(concept_id, ()))
        return edges

    def edges_of(self, relation: str | None) -> Iterator[Edge]:
        """Yield the edges of one relation, or with None all edges, the asserted ones first."""
        yield from (edge for edge in self.asserted_edges if relation in (None, edge.relation))
        for index in self.indexes:
            for row in index.edges:
                _, row_relation, _, _, _ = row
                if relation in (None, row_relation):
                    yield edge_from_row(row)

    def concept_types(self) -> Iterator[tuple[str, tuple[str, ...], bool]]:
        """Yield each concept's id, its types, and whether it is derived: declared ones first."""
        for concept in self.declared.values():
            yield concept.id, concept.types, concept.origin == "derived"
        for index in self.indexes:
            for concept_id, (_, kind, _, _, _, _) in index.concepts.items():
                if concept_id not in self.declared:
                    yield concept_id, (kind,), True

    def trusted_types(self, concept_id: str) -> tuple[str, ...]:
        """Return the parser's type for a concept, and those that a trusted entry's text gives."""
        parsed = (
            index.type_of(concept_id) for index in self.indexes if concept_id in index.concepts
        )
        return tuple(dict.fromkeys((*parsed, *self._trusted_types.get(concept_id, ()))))

    def find_by_name(self, name: str) -> list[Concept]:
        """Return the concept with this id, or else all with this name, preferring its own case."""
        if concept := self.concept(name):
            return [concept]
        folded = name.casefold()
        ids = [each for index in self.indexes for each in index.ids_by_name.get(folded, ())]
        if folded in self._asserted_ids_by_name:
            ids.append(self._asserted_ids_by_name[folded])
        concepts = self._concepts_with_ids(ids)
        return [concept for concept in concepts if concept.name == name] or concepts

    def find_by_short_name(self, name: str) -> list[Concept]:
        """Like `find_by_name`, but the end of an id will do: `read`, or `store.py::Store`."""
        as_path = name.replace("\\", "/").removeprefix("./")
        as_folder = f"{name}/"
        for spelling in (name, as_path, as_folder):
            if concepts := self.find_by_name(spelling):
                return concepts
        path_endings = (f"/{name}", f"/{name}/")
        member_ending = f".{name}"
        return self._concepts_with_ids(
            concept_id
            for index in self.indexes
            for concept_id, (full_name, _, _, _, _, _) in index.concepts.items()
            if concept_id.endswith(path_endings)
            or ("::" in concept_id and full_name.endswith(member_ending))
        )

    def require_concept(self, name: str) -> Concept:
        """Return the concept that a person means by a name. None, or several, is an error."""
        if concept := require_unambiguous(name, self.find_by_short_name(name)):
            return concept
        raise NotFound(f"No concept is named {name!r} in these scopes; `ask` finds near names.")

    def _concepts_with_ids(self, ids: Iterable[str]) -> list[Concept]:
        return [concept for concept in map(self.concept, ids) if concept]

    def _add_concepts(self, visible: VisibleEntry) -> None:
        entry = visible.entry
        statement = parse_graph_statement(entry.text)
        description = statement.description if isinstance(statement, ConceptStatement) else ""
        for name, kind in entities.find_declared_entities(entry):
            concept = self._resolve_or_create(name, visible)
            # `kind` may come from metadata alone. `stated_type` is in the entry's text.
            stated_type = entities.find_stated_type(entry, name, kind) if kind else None
            kind = self._preferred_spelling(kind)
            stated_type = self._preferred_spelling(stated_type)
            if stated_type:
                self.statements[entry.ref] = ConceptStatement(concept.id, stated_type, description)
                if visible.trusted:
                    self._trusted_types[concept.id].append(stated_type)
            self.declared[concept.id] = self._with_declaration(
                concept, visible, stated_type or kind, description
            )

    def _with_declaration(
        self, concept: Concept, visible: VisibleEntry, kind: str | None, description: str
    ) -> Concept:
        """Return a concept with what one more entry says of it."""
        types = concept.types
        if kind and kind not in types:
            types = (*types, kind)
        doc = concept.doc
        # An untrusted entry must not put its words on a trusted concept.
        if not doc and (visible.trusted or not concept.trusted):
            doc = description
        trusted_types = self.trusted_types(concept.id)
        return replace(
            concept,
            types=types,
            untrusted_types=tuple(each for each in types if each not in trusted_types),
            doc=doc,
            claims=tuple(dict.fromkeys((*concept.claims, visible.entry.ref))),
            trusted=concept.origin == "asserted" and (concept.trusted or visible.trusted),
        )

    def _preferred_spelling(self, kind: str | None) -> str | None:
        if kind:
            for vocabulary in self._vocabularies:
                kind = vocabulary.preferred(kind)
        return kind

    def _add_edges(self, visible: VisibleEntry) -> None:
        entry = visible.entry
        statement = parse_graph_statement(entry.text)
        for source_name, verb, target_name in entities.find_relations(entry):
            source = self._resolve_or_create(source_name, visible).id
            target = self._resolve_or_create(target_name, visible).id
            # Prose such as "Payments verified by the bank settle late" has the form of an edge
            # too, so it counts as one only between concepts that have trusted types.
            is_intended = statement is not None or all(map(self.trusted_types, (source, target)))
            is_stated = entities.states_relation(entry, source_name, verb, target_name)
            edge = Edge(
                source=source,
                relation=normalize_relation(verb),
                target=target,
                origin="asserted",
                trusted=visible.trusted and is_intended and is_stated,
                claim=entry.ref,
                weight=statement.weight if isinstance(statement, EdgeStatement) else 1.0,
            )
            if is_stated:
                self.statements[entry.ref] = EdgeStatement(
                    source, edge.relation, target, edge.weight
                )
            self._add_edge(edge)

    def _add_reverse_edges(self) -> None:
        """Add the missing reverse of each edge whose relation a lens declares symmetric."""
        symmetric = {
            relation.rel
            for vocabulary in self._vocabularies
            for relation in vocabulary.relations
            if relation.symmetric
        }
        edges = [edge for edge in self.asserted_edges if edge.relation in symmetric]
        present = {(edge.source, edge.relation, edge.target, edge.trusted) for edge in edges}
        for edge in edges:
            if (edge.target, edge.relation, edge.source, edge.trusted) not in present:
                self._add_edge(replace(edge, source=edge.target, target=edge.source))

    def _add_edge(self, edge: Edge) -> None:
        self.asserted_edges.append(edge)
        for end in {edge.source, edge.target}:
            self._asserted_edges_by_end[end].append(edge)

    def _resolve_or_create(self, name: str, visible: VisibleEntry) -> Concept:
        """Return the concept that a name in an entry means.

        A name that fits exactly one parsed concept is that concept, and the entry's own scope is
        searched first. Any other name is a concept of its own: nothing is guessed.
        """
        scope = visible.entry.scope
        own_indexes = [index for index in self.indexes if index.key.scope == scope]
        for indexes in (own_indexes, self.indexes):
            ids = list(_find_parsed_ids(name, indexes))
            if len(ids) == 1 and (concept := self.concept(ids[0])):
                return concept
        concept_id = self._asserted_ids_by_name.setdefault(name.casefold(), name)
        if concept_id not in self.declared:
            self.declared[concept_id] = Concept(
                id=name,
                name=name,
                types=(),
                origin="asserted",
                scope=scope,
                trusted=visible.trusted,
            )
        return self.declared[concept_id]


def load_graph(tx: Transaction, actor: Actor, selection: Selection) -> ConceptGraph:
    """Return the graph of the selected entries and their scopes' code, cached if nothing changed.

    Disputed entries add nothing to it. Pending ones do, if the selection admits them.
    """
    indexes = load_code_indexes(tx, actor, selection)
    ids = [entry_id for (entry_id,) in tx.rows("entries_in_graph", selection)]
    # Every change to an entry is an event. What time alone changes, as by expiry, shows in the ids.
    state = (tx.rows("last_event"), selection.scopes, ids, indexes)
    # Another thread may replace the cache's contents, so read a copy.
    for cached_state, cached_graph in list(_cache):
        if cached_state == state:
            return cached_graph
    vocabularies = [stored.vocabulary for stored in load_vocabularies(tx, selection.scopes or ())]
    graph = ConceptGraph(indexes, visibility.read_visible(tx, ids, selection), vocabularies)
    _cache[:] = [(state, graph), *_cache[: _CACHE_SIZE - 1]]
    return graph


def load_code_indexes(tx: Transaction, actor: Actor, selection: Selection) -> list[CodeIndex]:
    """Return the index of each selected scope that has parsed code."""
    indexes: list[CodeIndex] = []
    for key, version in parsed_code.find_readable_maps(tx, actor, selection.scopes).items():
        # A second repository may have the same paths as the first, so its ids get a prefix.
        prefix = f"{key.scope}/" if indexes else ""
        indexes.append(load_code_index(tx, key, version, prefix))
    return indexes


def require_unambiguous(name: str, matches: list[Concept]) -> Concept | None:
    """Return the only concept that a name matched, or None. Several are an error."""
    if len(matches) > 1:
        listed = ", ".join(concept.id for concept in matches[:_LISTED_MATCHES])
        more = ", and more" if len(matches) > _LISTED_MATCHES else ""
        raise InvalidRequest(f"{name!r} fits {len(matches)} concepts; give one id: {listed}{more}.")
    return matches[0] if matches else None


def screen_concept(concept: Concept) -> Concept | None:
    """Make a concept safe to show, or return None if its name gives orders to an agent.

    Secrets are masked, and a doc that gives orders is left out.
    """
    # What comes from entries has passed the ledger's own safety scan.
    if concept.origin == "asserted":
        return concept
    name_screen = Screen("memory_recall")
    names = {
        key: name_screen.field(getattr(concept, key)) for key in ("id", "name", "path", "types")
    }
    doc_screen = Screen("memory_recall")
    doc = doc_screen.field(concept.doc)
    if name_screen.is_unsafe:
        return None
    return replace(concept, **names, doc="" if doc_screen.is_unsafe else doc)


def screen_concepts(graph: ConceptGraph, ids: Iterable[str]) -> tuple[Concept, ...]:
    """Return those of the concepts with these ids that are safe to show."""
    screened = (screen_concept(concept) for concept in map(graph.concept, ids) if concept)
    return tuple(concept for concept in screened if concept)


def screen_edges(edges: Iterable[Edge]) -> tuple[Edge, ...]:
    """Mask the edges' secrets, and leave out each parsed edge whose names give orders."""
    screened = []
    for edge in edges:
        screen = Screen("memory_recall")
        names = {key: screen.field(getattr(edge, key)) for key in ("source", "target", "path")}
        if not (screen.is_unsafe and edge.origin == "derived"):
            screened.append(replace(edge, **names))
    return tuple(screened)


def _find_parsed_ids(name: str, indexes: list[CodeIndex]) -> Iterator[str]:
    """Yield the parsed concepts with this name, stopping at an index that has it as an id."""
    for index in indexes:
        for concept_id in (index.prefix + name, name):
            if concept_id in index.concepts:
                yield concept_id
                return
        yield from index.find_exact_name(name)
