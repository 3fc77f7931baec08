"""The graph as rules see it: parsed structure, and what a trusted entry's text asserts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from brainconnect.core.model.anchors import make_code_id
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.features.code.datalog.program import RELATIONS, Row, Value
from brainconnect.features.code.graph.code_index import CodeIndex
from brainconnect.features.code.graph.concept_graph import ConceptGraph
from brainconnect.features.code.lenses.vocabularies import Held
from brainconnect.features.code.parsing.languages import detect_language

# In the wording of `concept create` and of imported graphs, and not in a document's prose.
_ON_PURPOSE = " is of the type "


class Node(NamedTuple):
    name: str
    path: str | None
    line: int | None


class Link(NamedTuple):
    source: str
    relation: str
    target: str
    path: str | None
    line: int | None
    weight: float = 1.0
    proposed_by: str = ""

    @property
    def id(self) -> str:
        return f"{self.source} {self.relation} {self.target}"


class Anchoring(NamedTuple):
    entry_id: int
    repository: str
    path: str
    symbol: str


class RuleGraph:
    """`entries` holds the trusted ones that the atlas cites, and any that are `anchored`."""

    def __init__(
        self,
        atlas: ConceptGraph,
        entries: Mapping[int, Entry],
        anchored: Collection[Anchoring] = (),
        lenses: Sequence[Held] = (),
    ) -> None:
        self.lenses = lenses
        self._atlas, self._entries, self._anchored = atlas, entries, anchored
        asserted = [one for one in atlas.asserted_edges if one.trusted]
        self.links = [Link(*tie) for code in atlas.code for tie in code.ties] + [
            Link(e.source, e.relation, e.target, None, None, e.weight, self._proposer(e.claim))
            for e in asserted
        ]
        ends = {end for one in asserted for end in (one.source, one.target)}
        # A name that entries merely mention is no part of it.
        self._asserted = {
            one.id: one
            for one in atlas.declared.values()
            if one.origin == "asserted" and (one.id in ends or atlas.vouched_types(one.id))
        }
        self.nodes = {one.id: Node(one.name, None, None) for one in self._asserted.values()} | {
            concept_id: Node(name, path, line)
            for code in atlas.code
            for concept_id, (name, _, path, line, _, _) in code.rows.items()
        }

    def with_code(self, code: CodeIndex) -> "RuleGraph":
        """The same entries, laid over another state of one scope's code."""
        return RuleGraph(self._atlas.with_code(code), self._entries, self._anchored, self.lenses)

    @property
    def has_code(self) -> bool:
        return any(code.rows for code in self._atlas.code)

    def table(self, relation: str, columns: Collection[str]) -> list[Row]:
        """Its rows, with None in the columns that are not asked for."""
        rows = {
            "concepts": self._concepts,
            "edges": lambda: self._edges(with_ids="id" in columns),
            "provenance": lambda: ((one, n.path) for one, n in self.nodes.items() if n.path),
            "annotations": self._annotations,
        }[relation]()
        kept = [column in columns for column in RELATIONS[relation]]
        cut = (tuple([v if k else None for v, k in zip(row, kept, strict=True)]) for row in rows)
        return list(dict.fromkeys(cut))

    def type_meant(self, kind: str) -> str:
        """What a lens's alias stands for. The parser's types stay, so one in use is no alias."""
        if self.lenses and kind.casefold() not in self.words["concepts"]:
            for lens in self.lenses:
                kind = lens.vocabulary.preferred(kind)
        return kind

    def detached(self) -> Iterator[str]:
        """The names in entries that mean code, and fit no parsed concept or several."""
        for name in self._asserted if self.has_code else ():
            namesakes = [
                one
                for code in self._atlas.code
                for one in code.by_name.get(name.casefold(), ())
                if code.rows[one][0] == name
            ]
            if len(namesakes) > 1 or ("::" in name and detect_language(name.partition("::")[0])):
                yield name

    def orphans(self) -> list[str]:
        """A parsed concept always has an edge, to its file or its folder."""
        linked = {end for link in self.links for end in (link.source, link.target)}
        return sorted(
            one.id
            for one in self._asserted.values()
            if one.id not in linked
            and any(_ON_PURPOSE in self._entries[parse_entry_id(ref)].text for ref in one.claims)
        )

    def place(self, first: Value, second: Value) -> tuple[str | None, int | None]:
        """Where a row points: at an edge, by its id or its two ends, or else at a concept."""
        node = self.nodes.get(str(first))
        link = None
        if node is None:
            link = self._by_id.get(str(first))
        elif second in self.nodes and second != node.name:
            link = self._by_ends.get((str(first), str(second)))
        if link and link.path:
            return link.path, link.line
        node = self.nodes.get(link.source) if link else node
        return (node.path, node.line) if node else (None, None)

    def dependencies(self) -> Iterator[tuple[str, str]]:
        return ((one.source, one.target) for one in self.links if one.relation == "DEPENDS_ON")

    def dependency(self, source: str, target: str) -> Link | None:
        return self._by_ends.get((source, target))

    @cached_property
    def words(self) -> dict[str, set[str]]:
        """The types and relations that are in use, in lower case."""
        types = {str(row[2]) for row in self._concepts()}
        used = {"concepts": types, "edges": {link.relation for link in self.links}}
        return {relation: {word.casefold() for word in used[relation]} for relation in used}

    @cached_property
    def _by_id(self) -> dict[str, Link]:
        return {link.id: link for link in reversed(self.links)}

    @cached_property
    def _by_ends(self) -> dict[tuple[str, str], Link]:
        return {(link.source, link.target): link for link in reversed(self.links)}

    def _concepts(self) -> Iterator[Row]:
        for concept_id, node in self.nodes.items():
            asserted = self._asserted.get(concept_id)
            by = self._proposer(next(iter(asserted.claims), None)) if asserted else ""
            for kind in self._atlas.vouched_types(concept_id) or ("",):
                yield concept_id, node.name, kind, None, by

    def _edges(self, *, with_ids: bool) -> Iterator[Row]:
        for one in self.links:
            edge_id = one.id if with_ids else None
            yield edge_id, one.source, one.target, one.relation, one.weight, one.proposed_by

    def _annotations(self) -> Iterator[Row]:
        prefixes = {code.where.scope: code.prefix for code in self._atlas.code}
        about = [
            (one.entry_id, prefixes[one.repository] + make_code_id(one.path, one.symbol))
            for one in self._anchored
            if one.repository in prefixes
        ]
        for number, concept_id in about:
            if concept_id in self.nodes and (entry := self._entries.get(number)):
                for kind in (entry.kind, *entry.tags):
                    yield (
                        entry.ref,
                        concept_id,
                        entry.text,
                        kind,
                        entry.confidence,
                        entry.recorded_at,
                    )

    def _proposer(self, ref: str | None) -> str:
        return self._entries[parse_entry_id(ref)].proposed_by if ref else ""
