"""One graph of what a caller may see: parsed code, and the concepts and edges in entries.

Metadata is anyone's to write, so a type or an edge is trusted only if a trusted entry's text says
just that. The rest is shown, untrusted. Whatever decides something, as a rule does, must use only
`Atlas.vouched_types` and the edges that are derived or trusted.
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
    parse_graph_statement,
)
from brainconnect.core.model.graph_statements import normalize_relation as normalize_relation
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.code_index import CodeIndex, edge_from_row, load_code_index
from brainconnect.features.code.graph.records import Concept, Edge
from brainconnect.features.code.lenses.records import Vocabulary
from brainconnect.features.code.lenses.vocabularies import among

_LISTED_MATCHES = 8
_KEPT = 2
_latest: list[tuple[object, "ConceptGraph"]] = []


class ConceptGraph:
    """Its text is as stored: screen what is shown. Calls share it, so never change it."""

    def __init__(
        self,
        code: Iterable[CodeIndex] = (),
        entries: Iterable[VisibleEntry] = (),
        vocabularies: Iterable[Vocabulary] = (),
    ) -> None:
        self._vocabularies = list(vocabularies)
        self.code = list(code)
        # The concepts that entries make or add to, and the edges that they make.
        self.declared: dict[str, Concept] = {}
        self.asserted_edges: list[Edge] = []
        # What each entry says that says nothing else, by its reference. Its names are ids.
        self.statements: dict[str, ConceptStatement | EdgeStatement] = {}
        self._asserted_names: dict[str, str] = {}
        self._vouched: dict[str, dict[str, None]] = defaultdict(dict)
        self._edges_at: dict[str, list[Edge]] = defaultdict(list)
        self._entries = list(entries)
        for shown in self._entries:
            self._add_concepts(shown)
        for shown in self._entries:
            self._add_edges(shown)
        self._add_reverse_edges()

    def with_code(self, code: CodeIndex) -> "ConceptGraph":
        """A new atlas of the same entries, with `code` in place of the map that it stands for."""
        others = (one for one in self.code if one.where != code.where)
        return ConceptGraph([code, *others], self._entries, self._vocabularies)

    def concept(self, concept_id: str) -> Concept | None:
        parsed = (code.concept(concept_id) for code in self.code if concept_id in code.rows)
        return self.declared.get(concept_id) or next(parsed, None)

    def edges_at(self, concept_id: str) -> list[Edge]:
        """Those in and out, the asserted ones first."""
        parsed = (
            edge_from_row(tie) for code in self.code for tie in code.ties_at.get(concept_id, ())
        )
        return [*self._edges_at.get(concept_id, ()), *parsed]

    def edges_of(self, relation: str | None) -> Iterator[Edge]:
        """Those of one relation, or all, the asserted ones first."""
        yield from (one for one in self.asserted_edges if relation in (None, one.relation))
        for code in self.code:
            yield from (edge_from_row(tie) for tie in code.ties if relation in (None, tie[1]))

    def typed(self) -> Iterator[tuple[str, tuple[str, ...], bool]]:
        """Each concept's id, its types, and whether it is derived. Those in entries come first."""
        yield from ((one.id, one.types, one.origin == "derived") for one in self.declared.values())
        for code in self.code:
            yield from (
                (i, row[1:2], True) for i, row in code.rows.items() if i not in self.declared
            )

    def vouched_types(self, concept_id: str) -> tuple[str, ...]:
        """The parser's type, and those that a trusted entry's text gives the concept."""
        parsed = (code.rows[concept_id][1] for code in self.code if concept_id in code.rows)
        return tuple(dict.fromkeys((*parsed, *self._vouched.get(concept_id, ()))))

    def named(self, name: str) -> list[Concept]:
        """The concept with this id, else all with this name: in this case, else in any."""
        if exact := self.concept(name):
            return [exact]
        key = name.casefold()
        ids = [one for code in self.code for one in code.by_name.get(key, ())]
        ids += filter(None, [self._asserted_names.get(key)])
        found = list(filter(None, map(self.concept, ids)))
        return [one for one in found if one.name == name] or found

    def called(self, name: str) -> list[Concept]:
        """Like `named`, and else by the end of an id: `read`, `store.py` or `store.py::Store`."""
        if found := self.named(name) or self.named(name.replace("\\", "/").removeprefix("./")):
            return found
        ends = (f"/{name}", f"/{name}/")
        ids = (
            one
            for code in self.code
            for one, row in code.rows.items()
            if one.endswith(ends) or ("::" in one and row[0].endswith(f".{name}"))
        )
        return self.named(f"{name}/") or list(filter(None, map(self.concept, ids)))

    def one(self, name: str) -> Concept:
        """The concept that a person means by a name; none, or several, is an error."""
        if found := require_unambiguous(name, self.called(name)):
            return found
        raise NotFound(f"No concept is named {name!r} in these scopes; `ask` finds near names.")

    def _add_concepts(self, shown: VisibleEntry) -> None:
        entry, said = shown.entry, parse_graph_statement(shown.entry.text)
        for name, kind in entities.find_declared_entities(entry):
            concept = self._meant(name, shown)
            stated = entities.find_stated_type(entry, name, kind) if kind else None
            for words in self._vocabularies:
                stated, kind = (one and words.preferred(one) for one in (stated, kind))
            if stated and shown.trusted:
                self._vouched[concept.id][stated] = None
            vouched = self.vouched_types(concept.id)
            types = tuple(dict.fromkeys(filter(None, (*concept.types, stated or kind))))
            about = said.description if isinstance(said, ConceptStatement) else ""
            if stated:
                self.statements[entry.ref] = ConceptStatement(concept.id, stated, about)
            self.declared[concept.id] = replace(
                concept,
                types=types,
                untrusted_types=tuple(one for one in types if one not in vouched),
                doc=concept.doc or (about if shown.trusted or not concept.trusted else ""),
                claims=tuple(dict.fromkeys((*concept.claims, entry.ref))),
                trusted=concept.origin == "asserted" and (concept.trusted or shown.trusted),
            )

    def _add_edges(self, shown: VisibleEntry) -> None:
        entry, said = shown.entry, parse_graph_statement(shown.entry.text)
        for src, verb, dst in entities.find_relations(entry):
            ends = self._meant(src, shown).id, self._meant(dst, shown).id
            # "Payments verified by the bank settle late" has the form of an edge too.
            is_meant = said is not None or all(map(self.vouched_types, ends))
            is_stated = entities.states_relation(entry, src, verb, dst)
            made = Edge(
                source=ends[0],
                relation=normalize_relation(verb),
                target=ends[1],
                origin="asserted",
                trusted=shown.trusted and is_meant and is_stated,
                claim=entry.ref,
                weight=said.weight if isinstance(said, EdgeStatement) else 1.0,
            )
            if is_stated:
                self.statements[entry.ref] = EdgeStatement(
                    ends[0], made.relation, ends[1], made.weight
                )
            self.asserted_edges.append(made)
            for end in set(ends):
                self._edges_at[end].append(made)

    def _add_reverse_edges(self) -> None:
        """What an entry says with a lens's symmetric relation holds both ways."""
        symmetric = {r.rel for words in self._vocabularies for r in words.relations if r.symmetric}
        edges = [one for one in self.asserted_edges if one.relation in symmetric]
        said = {(one.source, one.relation, one.target, one.trusted) for one in edges}
        for one in edges:
            if (one.target, one.relation, one.source, one.trusted) not in said:
                back = replace(one, source=one.target, target=one.source)
                self.asserted_edges.append(back)
                for end in (one.source, one.target):
                    self._edges_at[end].append(back)

    def _meant(self, name: str, shown: VisibleEntry) -> Concept:
        """A name that fits exactly one parsed concept is that concept. None is guessed at."""
        own = [code for code in self.code if code.where.scope == shown.entry.scope]
        for maps_searched in (own, self.code):
            ids = list(_parsed_as(name, maps_searched))
            if len(ids) == 1 and (found := self.concept(ids[0])):
                return found
        concept_id = self._asserted_names.setdefault(name.casefold(), name)
        if concept_id not in self.declared:
            self.declared[concept_id] = Concept(
                id=name,
                name=name,
                types=(),
                origin="asserted",
                scope=shown.entry.scope,
                trusted=shown.trusted,
            )
        return self.declared[concept_id]


def load_graph(tx: Transaction, actor: Actor, selection: Selection) -> ConceptGraph:
    """Disputed entries add nothing; pending ones do if the selection admits them."""
    code = load_code_indexes(tx, actor, selection)
    ids = [one for (one,) in tx.rows("entries_in_graph", selection)]
    # Every change to an entry is an event, and what time alone changes is in the ids.
    state = (tx.rows("last_event"), selection.scopes, ids, code)
    for built_from, built in _latest[:]:
        if built_from == state:
            return built
    vocabularies = [one.vocabulary for one in among(tx, selection.scopes or ())]
    built = ConceptGraph(code, visibility.read_visible(tx, ids, selection), vocabularies)
    _latest[:] = [(state, built), *_latest[: _KEPT - 1]]
    return built


def load_code_indexes(tx: Transaction, actor: Actor, selection: Selection) -> list[CodeIndex]:
    readable = parsed_code.find_readable_maps(tx, actor, selection.scopes).items()
    # A second repository's paths may be the same as the first one's.
    return [
        load_code_index(tx, where, version, f"{where.scope}/" if number else "")
        for number, (where, version) in enumerate(readable)
    ]


def require_unambiguous(name: str, found: list[Concept]) -> Concept | None:
    if len(found) > 1:
        listed = ", ".join(one.id for one in found[:_LISTED_MATCHES])
        more = ", and more" if len(found) > _LISTED_MATCHES else ""
        raise InvalidRequest(f"{name!r} fits {len(found)} concepts; give one id: {listed}{more}.")
    return found[0] if found else None


def _parsed_as(name: str, code: list[CodeIndex]) -> Iterator[str]:
    for one in code:
        if exact := next((i for i in (one.prefix + name, name) if i in one.rows), None):
            yield exact
            return
        yield from (i for i in one.by_name.get(name.casefold(), ()) if one.rows[i][0] == name)


def screen_concepts(atlas: ConceptGraph, ids: Iterable[str]) -> tuple[Concept, ...]:
    return tuple(filter(None, (screen_concept(one) for one in map(atlas.concept, ids) if one)))


def screen_concept(found: Concept) -> Concept | None:
    """A doc that gives orders is left out, and so is a concept whose name does."""
    if found.origin == "asserted":
        return found
    names, about = Screen("memory_recall"), Screen("memory_recall")
    shown = {name: names.field(getattr(found, name)) for name in ("id", "name", "path", "types")}
    doc = about.field(found.doc)
    return None if names.is_unsafe else replace(found, **shown, doc="" if about.is_unsafe else doc)


def screen_edges(found: Iterable[Edge]) -> tuple[Edge, ...]:
    return tuple(filter(None, map(_edge, found)))


def _edge(found: Edge) -> Edge | None:
    screen = Screen("memory_recall")
    shown = {name: screen.field(getattr(found, name)) for name in ("source", "target", "path")}
    return None if screen.is_unsafe and found.origin == "derived" else replace(found, **shown)
