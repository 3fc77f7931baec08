"""One graph of what a caller may see: parsed code, and the concepts and edges in entries."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from brainconnect.codegraph import maps
from brainconnect.domain.actor import Actor
from brainconnect.domain.concepts import Concept, Edge
from brainconnect.domain.outline import code_id
from brainconnect.domain.selection import Selection
from brainconnect.ledger.entities import declared_in, relations_in
from brainconnect.ledger.visible import Shown, sift
from brainconnect.search.ranked import Ranked
from brainconnect.store.transaction import Transaction

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])")


class Atlas:
    """Its text is as stored: screen what is shown."""

    def __init__(self) -> None:
        self.concepts: dict[str, Concept] = {}
        self.edges: list[Edge] = []
        self._by_name: dict[str, list[str]] = defaultdict(list)

    def named(self, name: str) -> list[Concept]:
        """The concept with this id, else all with this name: in this case, else in any."""
        if name in self.concepts:
            return [self.concepts[name]]
        found = [self.concepts[one] for one in self._by_name.get(name.casefold(), ())]
        return [one for one in found if one.name == name] or found

    def add_code(self, scope: str, files: Iterable[maps.MappedFile]) -> None:
        # A second repository's paths may be the same as the first one's.
        prefix = f"{scope}/" if self.concepts else ""

        def concept(path: str, name: str, kind: str, **fields: object) -> None:
            self._add(
                Concept(
                    id=prefix + code_id(path, name),
                    name=name or path,
                    types=(kind,),
                    origin="derived",
                    scope=scope,
                    trusted=False,
                    path=path,
                    **fields,  # type: ignore[arg-type]
                )
            )

        def edge(source: str, relation: str, target: str, path: str, line: int) -> None:
            self.edges.append(
                Edge(
                    source=prefix + source,
                    relation=relation,
                    target=prefix + target,
                    origin="derived",
                    trusted=False,
                    path=path,
                    line=line,
                )
            )

        for path, doc, symbols, resolved in files:
            concept(path, "", "File", line=1, doc=doc)
            inner = path
            for folder in maps.folders_above(path):
                edge(folder, "CONTAINS", inner, path, 1)
                if prefix + folder in self.concepts:
                    break
                concept(folder, "", "Folder")
                inner = folder
            names = {symbol.name for symbol in symbols}
            for name, kind, line, end_line, doc in symbols:
                concept(path, name, kind, line=line, end_line=end_line, doc=doc)
                edge(code_id(path, name), "DEFINED_IN", path, path, line)
                if (outer := name.rpartition(".")[0]) in names:
                    edge(code_id(path, outer), "CONTAINS", code_id(path, name), path, line)
            for source, relation, target, line in resolved:
                edge(source, relation, target, path, line)

    def add_entry(self, shown: Shown) -> None:
        entry = shown.entry
        for name, kind in declared_in(entry):
            concept = self._meant(name, shown)
            self.concepts[concept.id] = replace(
                concept,
                types=tuple(dict.fromkeys((*concept.types, *filter(None, [kind])))),
                claims=tuple(dict.fromkeys((*concept.claims, entry.ref))),
                trusted=concept.trusted or shown.trusted,
            )
        self.edges += [
            Edge(
                source=self._meant(source, shown).id,
                relation=relation_name(verb),
                target=self._meant(target, shown).id,
                origin="asserted",
                trusted=shown.trusted,
                claim=entry.ref,
            )
            for source, verb, target in relations_in(entry)
        ]

    def _meant(self, name: str, shown: Shown) -> Concept:
        """A name that fits exactly one parsed concept is that concept. None is guessed at."""
        found = self.named(name)
        asserted = [one for one in found if one.origin == "asserted"]
        if asserted or (len(found) == 1 and name in (found[0].id, found[0].name)):
            return (asserted or found)[0]
        scope, trusted = shown.entry.scope, shown.trusted
        return self._add(
            Concept(id=name, name=name, types=(), origin="asserted", scope=scope, trusted=trusted)
        )

    def _add(self, concept: Concept) -> Concept:
        self.concepts[concept.id] = concept
        self._by_name[concept.name.casefold()].append(concept.id)
        return concept


def load(tx: Transaction, actor: Actor, selection: Selection) -> Atlas:
    """Disputed entries add nothing; pending ones do if the selection admits them."""
    atlas = Atlas()
    for where in maps.readable(tx, actor, selection.scopes):
        atlas.add_code(where.scope, maps.files(tx, where))
    offered = [Ranked(entry_id, {}) for (entry_id,) in tx.rows("entries_in_graph", selection)]
    for shown in sift(tx, offered, selection, len(offered), with_disputed=False).shown:
        atlas.add_entry(shown)
    return atlas


def relation_name(verb: str) -> str:
    """`depends on` and `dependsOn` are `DEPENDS_ON`."""
    return "_".join(filter(None, _WORD_BREAK.split(verb))).upper()
