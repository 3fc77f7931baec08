"""One map's concepts and edges as plain tuples, kept between calls until the map changes."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from brainconnect.core.search.names import fold_name
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.records import Concept, Edge
from brainconnect.features.code.parsing.records import ResolvedEdge, Symbol

# Name, type, path, first line, last line, doc.
ConceptRow = tuple[str, str, str, int | None, int | None, str]
# Source, relation, target, path, line.
EdgeRow = tuple[str, str, str, str, int]

_TEST = re.compile(r"(?:^|/)(?:tests?/|__tests__/|test_)|[._](?:test|spec)\.|Tests?\.java$")
_KEPT = 4
_kept: dict[tuple[str, str], "CodeIndex"] = {}
_keeping = threading.Lock()


class CodeIndex:
    """Threads share it, so nothing may change it. `prefix` begins each of its ids."""

    def __init__(
        self,
        where: parsed_code.MapKey,
        version: str,
        prefix: str,
        files: Iterable[parsed_code.MappedFile],
    ) -> None:
        self.where = where
        self.version = version
        self.prefix = prefix
        self.rows: dict[str, ConceptRow] = {}
        self.ties: list[EdgeRow] = []
        for file in files:
            self._add(*file)

    def concept(self, concept_id: str) -> Concept:
        name, kind, path, line, end_line, doc = self.rows[concept_id]
        return Concept(
            id=concept_id,
            name=name,
            types=(kind,),
            origin="derived",
            scope=self.where.scope,
            trusted=False,
            path=path,
            line=line,
            end_line=end_line,
            doc=doc,
        )

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """Ids by their names in lower case."""
        found = defaultdict(list)
        for concept_id, row in self.rows.items():
            found[row[0].casefold()].append(concept_id)
        return dict(found)

    @cached_property
    def by_folded_name(self) -> dict[str, list[str]]:
        """A method is there without its class too, and a file without its folder."""
        found = defaultdict(list)
        for concept_id, (name, _, path, *_) in self.rows.items():
            short = name.rstrip("/").rpartition("/" if name == path else ".")[2]
            for one in {name, short}:
                found[fold_name(one)].append(concept_id)
        found.pop("", None)
        return dict(found)

    @cached_property
    def ties_at(self) -> dict[str, list[EdgeRow]]:
        found = defaultdict(list)
        for tie in self.ties:
            found[tie[0]].append(tie)
            if tie[2] != tie[0]:
                found[tie[2]].append(tie)
        return dict(found)

    def _add(
        self, path: str, doc: str, symbols: list[Symbol], resolved: list[ResolvedEdge]
    ) -> None:
        prefix, rows, ties = self.prefix, self.rows, self.ties
        file = inner = prefix + path
        rows[file] = (path, "File", path, 1, None, doc)
        for folder in parsed_code.folders_above(path):
            ties.append((prefix + folder, "CONTAINS", inner, path, 1))
            if (inner := prefix + folder) in rows:
                break
            rows[inner] = (folder, "Folder", folder, None, None, "")
        names = {symbol.name for symbol in symbols}
        for name, kind, line, end_line, about in symbols:
            symbol = f"{file}::{name}"
            rows[symbol] = (name, kind, path, line, end_line, about)
            ties.append((symbol, "DEFINED_IN", file, path, line))
            if (outer := name.rpartition(".")[0]) in names:
                ties.append((f"{file}::{outer}", "CONTAINS", symbol, path, line))
        ties += [(prefix + a, verb, prefix + b, path, line) for a, verb, b, line in resolved]


def load_code_index(
    tx: Transaction, where: parsed_code.MapKey, version: str, prefix: str
) -> CodeIndex:
    """A version is random, so it names one state of one map in any ledger."""
    with _keeping:
        key = (version, prefix)
        found = _kept.pop(key, None)
        if found is None or found.where != where:
            found = CodeIndex(where, version, prefix, parsed_code.read_files(tx, where))
        _kept[key] = found
        if len(_kept) > _KEPT:
            del _kept[next(iter(_kept))]
        return found


@lru_cache(maxsize=50_000)
def is_test_path(path: str) -> bool:
    return bool(_TEST.search(path))


def edge_from_row(tie: EdgeRow) -> Edge:
    source, relation, target, path, line = tie
    return Edge(
        source=source,
        relation=relation,
        target=target,
        origin="derived",
        trusted=False,
        path=path,
        line=line,
    )
