"""The graph as rules see it: only parsed code, and what the text of a trusted entry asserts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from brainconnect.core.ledger.anchors import read_anchors
from brainconnect.core.ledger.visibility import VisibleEntry, read_visible
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor, make_code_id
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.datalog.program import RELATIONS, Row
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.code_index import CodeIndex, load_code_index
from brainconnect.features.code.graph.concept_graph import ConceptGraph, load_graph
from brainconnect.features.code.graph.records import Edge
from brainconnect.features.code.lenses import vocabularies
from brainconnect.features.code.lenses.records import LENS_PREFIX, is_client_lens
from brainconnect.features.code.lenses.vocabularies import StoredVocabulary
from brainconnect.features.code.parsing.languages import detect_language

# `concept create` and imported graphs write this phrase. A document's prose does not.
_ADDED_ON_PURPOSE = " is of the type "


class RuleNode(NamedTuple):
    """A concept's name, and where it is in the code."""

    name: str
    path: str | None
    line: int | None


class RuleEdge(NamedTuple):
    """A parsed or trusted edge. Its first five fields are those of an `EdgeRow`."""

    source: str
    relation: str
    target: str
    path: str | None
    line: int | None
    weight: float = 1.0
    proposed_by: str = ""

    @property
    def id(self) -> str:
        """Its value in the `id` column of `*edges`."""
        return f"{self.source} {self.relation} {self.target}"


class RuleGraph:
    """Gives rules their tables, and finds where in the code a violation is.

    `entries` holds the trusted entries that the graph cites, and those in `anchors`, which pairs an
    entry's id with one of its anchors.
    """

    def __init__(
        self,
        graph: ConceptGraph,
        entries: Mapping[int, Entry],
        anchors: Collection[tuple[int, Anchor]],
        lenses: Sequence[StoredVocabulary],
    ) -> None:
        self._graph = graph
        self._entries = entries
        self._anchors = anchors
        self.lenses = lenses

        trusted_edges = [edge for edge in graph.asserted_edges if edge.trusted]
        self._edges = [RuleEdge(*row) for index in graph.indexes for row in index.edges]
        self._edges += map(self._to_rule_edge, trusted_edges)

        # A name that entries merely mention, with no trusted type or edge, is left out.
        ends = {end for edge in trusted_edges for end in (edge.source, edge.target)}
        self._asserted = {
            concept.id: concept
            for concept in graph.declared.values()
            if concept.origin == "asserted"
            if concept.id in ends or graph.trusted_types(concept.id)
        }
        self.nodes = {
            concept.id: RuleNode(concept.name, None, None) for concept in self._asserted.values()
        }
        for index in graph.indexes:
            for concept_id, (name, _, path, line, _, _) in index.concepts.items():
                self.nodes[concept_id] = RuleNode(name, path, line)

    def with_code(self, index: CodeIndex) -> "RuleGraph":
        """Return a graph of the same entries, over another version of one of its maps."""
        return RuleGraph(self._graph.with_code(index), self._entries, self._anchors, self.lenses)

    @property
    def has_code(self) -> bool:
        """Whether any parsed code is in it."""
        return self._graph.has_code

    @cached_property
    def words_in_use(self) -> dict[str, set[str]]:
        """The types of `concepts` and the relations of `edges`, in lower case."""
        return {
            "concepts": {str(kind).casefold() for _, _, kind, _, _ in self._concept_rows()},
            "edges": {edge.relation.casefold() for edge in self._edges},
        }

    def build_table(self, relation: str, columns: Collection[str]) -> list[Row]:
        """Return a stored relation's distinct rows, with None in the columns not asked for."""
        if relation == "concepts":
            rows = self._concept_rows()
        elif relation == "edges":
            rows = self._edge_rows(with_ids="id" in columns)
        elif relation == "provenance":
            rows = ((concept_id, node.path) for concept_id, node in self.nodes.items() if node.path)
        else:
            rows = self._annotation_rows()
        is_kept = [column in columns for column in RELATIONS[relation]]
        blanked = (
            tuple([value if keep else None for value, keep in zip(row, is_kept, strict=True)])
            for row in rows
        )
        return list(dict.fromkeys(blanked))

    def resolve_alias(self, kind: str) -> str:
        """Return the type that a lens's alias stands for.

        A type that is in use stays as it is, because aliases do not rename the parser's types.
        """
        if self.lenses and kind.casefold() not in self.words_in_use["concepts"]:
            for lens in self.lenses:
                kind = lens.vocabulary.preferred(kind)
        return kind

    def find_detached_names(self) -> Iterator[str]:
        """Yield the names in entries that seem to mean code, but fit no symbol or several."""
        if not self.has_code:
            return
        for name in self._asserted:
            matches = sum(len(index.find_exact_name(name)) for index in self._graph.indexes)
            is_symbol_id = "::" in name and detect_language(name.partition("::")[0])
            if matches > 1 or is_symbol_id:
                yield name

    def find_orphans(self) -> list[str]:
        """Return the concepts that were added on purpose and have no edge.

        A parsed concept always has one, to its file or its folder.
        """
        connected = {end for edge in self._edges for end in (edge.source, edge.target)}
        return sorted(
            concept.id
            for concept in self._asserted.values()
            if concept.id not in connected
            if any(_ADDED_ON_PURPOSE in self._entry(ref).text for ref in concept.claims)
        )

    def locate(self, violation: Row) -> tuple[str | None, int | None]:
        """Return the path and line of what a row names: an edge, by id or ends, or a concept."""
        first, second = violation
        node = self.nodes.get(str(first))
        edge = None
        if node is None:
            edge = self._edges_by_id.get(str(first))
        elif second in self.nodes and second != node.name:
            edge = self.find_edge(str(first), str(second))
        if edge and edge.path:
            return edge.path, edge.line
        if edge:
            # An asserted edge has no place of its own.
            node = self.nodes.get(edge.source)
        return (node.path, node.line) if node else (None, None)

    def dependencies(self) -> Iterator[tuple[str, str]]:
        """Yield the source and target of each DEPENDS_ON edge."""
        return ((edge.source, edge.target) for edge in self._edges if edge.relation == "DEPENDS_ON")

    def find_edge(self, source: str, target: str) -> RuleEdge | None:
        """Return the first edge, of any relation, from one concept to another."""
        return self._edges_by_ends.get((source, target))

    # These two are built in reverse, so that the first edge with a key is the one that stays.

    @cached_property
    def _edges_by_id(self) -> dict[str, RuleEdge]:
        return {edge.id: edge for edge in reversed(self._edges)}

    @cached_property
    def _edges_by_ends(self) -> dict[tuple[str, str], RuleEdge]:
        return {(edge.source, edge.target): edge for edge in reversed(self._edges)}

    def _concept_rows(self) -> Iterator[Row]:
        """Yield a row for each type of each concept. One that has none gets the type ""."""
        for concept_id, node in self.nodes.items():
            asserted = self._asserted.get(concept_id)
            proposer = ""
            if asserted and asserted.claims:
                proposer = self._entry(asserted.claims[0]).proposed_by
            for kind in self._graph.trusted_types(concept_id) or ("",):
                yield concept_id, node.name, kind, None, proposer

    def _edge_rows(self, *, with_ids: bool) -> Iterator[Row]:
        for edge in self._edges:
            edge_id = edge.id if with_ids else None
            yield edge_id, edge.source, edge.target, edge.relation, edge.weight, edge.proposed_by

    def _annotation_rows(self) -> Iterator[Row]:
        """Yield rows for each entry that is anchored to a concept: for its kind, and each tag."""
        prefixes = {index.key.scope: index.prefix for index in self._graph.indexes}
        for entry_id, anchor in self._anchors:
            if anchor.repository not in prefixes:
                continue
            concept_id = prefixes[anchor.repository] + make_code_id(anchor.path, anchor.symbol)
            entry = self._entries.get(entry_id)
            if entry and concept_id in self.nodes:
                for kind in (entry.kind, *entry.tags):
                    yield (
                        entry.ref,
                        concept_id,
                        entry.text,
                        kind,
                        entry.confidence,
                        entry.recorded_at,
                    )

    def _to_rule_edge(self, edge: Edge) -> RuleEdge:
        proposer = self._entry(edge.claim).proposed_by if edge.claim else ""
        return RuleEdge(edge.source, edge.relation, edge.target, None, None, edge.weight, proposer)

    def _entry(self, ref: str) -> Entry:
        return self._entries[parse_entry_id(ref)]


def load_rule_graph(
    tx: Transaction, actor: Actor, selection: Selection, own_map: parsed_code.MapKey | None = None
) -> RuleGraph:
    """Load the graph for a check, refusing any state in which rules would pass by mistake.

    `own_map` is the map to use for the first scope, even if somebody else's is newer.
    """
    lenses = _require_lenses(tx, actor, selection)
    if own_map is None:
        graph = load_graph(tx, actor, selection)
    else:
        graph = _load_with_own_map(tx, actor, selection, own_map)
    for index in graph.indexes:
        _require_linked(tx, index.key)
    cited = {ref for concept in graph.declared.values() for ref in concept.claims}
    cited.update(edge.claim for edge in graph.asserted_edges if edge.claim)
    anchored_entries = {
        visible.entry.id: visible.entry
        for visible in _read_entries(tx, "anchored_entries", selection)
    }
    anchors = [
        (entry_id, anchored.anchor)
        for entry_id, its_anchors in read_anchors(tx, anchored_entries, actor).items()
        for anchored in its_anchors
    ]
    entries = tx.entries_by_id(map(parse_entry_id, cited)) | anchored_entries
    return RuleGraph(graph, entries, anchors, lenses)


def _require_lenses(tx: Transaction, actor: Actor, selection: Selection) -> list[StoredVocabulary]:
    """Return the selected lenses. A misspelt one is refused, since it has no rules to fail."""
    lenses = []
    for scope in selection.scopes or ():
        if not scope.startswith(LENS_PREFIX):
            continue
        # An MCP client's lens is in use without ever being created.
        if is_client_lens(scope) and not vocabularies.find_vocabulary_entry(tx, scope):
            continue
        lenses.append(vocabularies.require_vocabulary(tx, actor, scope))
    return lenses


def _require_linked(tx: Transaction, key: parsed_code.MapKey) -> None:
    """Refuse a map that is not linked yet. It lacks imports and calls, so most rules would pass."""
    if not all(totals for _, totals in tx.rows("code_map", **key._asdict())):
        raise StateConflict(
            f"The last `learn` into {key.scope} has not finished; wait, or run it again."
        )


def _load_with_own_map(
    tx: Transaction, actor: Actor, selection: Selection, own_map: parsed_code.MapKey
) -> ConceptGraph:
    scopes = selection.scopes or ()
    indexes = [
        load_code_index(tx, own_map, version, "")
        for version, _ in tx.rows("code_map", **own_map._asdict())
    ]
    for key, version in parsed_code.find_readable_maps(tx, actor, scopes[1:]).items():
        indexes.append(load_code_index(tx, key, version, f"{key.scope}/"))
    lenses = vocabularies.load_vocabularies(tx, scopes)
    entries = _read_entries(tx, "entries_in_graph", selection)
    return ConceptGraph(indexes, entries, [lens.vocabulary for lens in lenses])


def _read_entries(tx: Transaction, statement: str, selection: Selection) -> list[VisibleEntry]:
    """Return the visible entries among those whose ids an SQL statement selects."""
    return read_visible(tx, (entry_id for (entry_id,) in tx.rows(statement, selection)), selection)
