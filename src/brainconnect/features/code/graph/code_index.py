"""One map's concepts and edges in memory, cached until the map changes.

They are plain tuples, because a large repository has too many to make a record of each. A record
is made only for what a caller is shown.
"""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from brainconnect.core.search.names import fold_name
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.records import Concept, Edge

# Name, type, path, first line, last line, doc.
ConceptRow = tuple[str, str, str, int | None, int | None, str]
# Source, relation, target, path, line.
EdgeRow = tuple[str, str, str, str, int]

_TEST_PATH = re.compile(r"(?:^|/)(?:tests?/|__tests__/|test_)|[._](?:test|spec)\.|Tests?\.java$")
_CACHE_SIZE = 4
# By version and prefix, the least recently used first.
_cache: dict[tuple[str, str], "CodeIndex"] = {}
_cache_lock = threading.Lock()


class CodeIndex:
    """The concepts and edges of one version of a map. Threads share it, so never change it.

    `prefix` begins each of its ids, to keep them apart from those of another repository.
    """

    def __init__(
        self,
        key: parsed_code.MapKey,
        version: str,
        prefix: str,
        files: Iterable[parsed_code.MappedFile],
    ) -> None:
        self.key = key
        self.version = version
        self.prefix = prefix
        self.concepts: dict[str, ConceptRow] = {}
        self.edges: list[EdgeRow] = []
        for file in files:
            self._add_file(file)

    def concept(self, concept_id: str) -> Concept:
        """Return the record of a concept that is in this index."""
        name, kind, path, line, end_line, doc = self.concepts[concept_id]
        return Concept(
            id=concept_id,
            name=name,
            types=(kind,),
            origin="derived",
            scope=self.key.scope,
            trusted=False,
            path=path,
            line=line,
            end_line=end_line,
            doc=doc,
        )

    def type_of(self, concept_id: str) -> str:
        """Return the type that the parser gave a concept, such as Class."""
        return self.concepts[concept_id][1]

    def find_exact_name(self, name: str) -> list[str]:
        """Return the ids of the concepts that have this name, in this case."""
        in_any_case = self.ids_by_name.get(name.casefold(), ())
        return [concept_id for concept_id in in_any_case if self.concepts[concept_id][0] == name]

    @cached_property
    def ids_by_name(self) -> dict[str, list[str]]:
        """The ids for each name, in lower case."""
        ids = defaultdict(list)
        for concept_id, (name, _, _, _, _, _) in self.concepts.items():
            ids[name.casefold()].append(concept_id)
        return dict(ids)

    @cached_property
    def ids_by_folded_name(self) -> dict[str, list[str]]:
        """The ids for each folded name. A method is also under its own name, and so is a file."""
        ids = defaultdict(list)
        for concept_id, (name, _, path, *_) in self.concepts.items():
            separator = "/" if name == path else "."
            short_name = name.rstrip("/").rpartition(separator)[2]
            for spelling in {name, short_name}:
                ids[fold_name(spelling)].append(concept_id)
        ids.pop("", None)
        return dict(ids)

    @cached_property
    def edges_by_end(self) -> dict[str, list[EdgeRow]]:
        """The edges into and out of each concept."""
        edges = defaultdict(list)
        for row in self.edges:
            source, _, target, _, _ = row
            edges[source].append(row)
            if target != source:
                edges[target].append(row)
        return dict(edges)

    def _add_file(self, file: parsed_code.MappedFile) -> None:
        prefix = self.prefix
        path = file.path
        file_id = prefix + path
        self.concepts[file_id] = (path, "File", path, 1, None, file.doc)
        self._add_folders(path)
        names = {symbol.name for symbol in file.symbols}
        for name, kind, line, end_line, doc in file.symbols:
            symbol_id = f"{file_id}::{name}"
            self.concepts[symbol_id] = (name, kind, path, line, end_line, doc)
            self.edges.append((symbol_id, "DEFINED_IN", file_id, path, line))
            parent = name.rpartition(".")[0]
            if parent in names:
                self.edges.append((f"{file_id}::{parent}", "CONTAINS", symbol_id, path, line))
        self.edges += [
            (prefix + source, relation, prefix + target, path, line)
            for source, relation, target, line in file.edges
        ]

    def _add_folders(self, path: str) -> None:
        """Link a file to its folder, and add folders upwards until one is already there."""
        child_id = self.prefix + path
        for folder in parsed_code.folders_above(path):
            folder_id = self.prefix + folder
            self.edges.append((folder_id, "CONTAINS", child_id, path, 1))
            if folder_id in self.concepts:
                return
            self.concepts[folder_id] = (folder, "Folder", folder, None, None, "")
            child_id = folder_id


def load_code_index(
    tx: Transaction, key: parsed_code.MapKey, version: str, prefix: str
) -> CodeIndex:
    """Return a map's index, from the cache if it is there.

    A version is random, so one cache serves every ledger that this process opens.
    """
    with _cache_lock:
        index = _cache.pop((version, prefix), None)
        if index is None or index.key != key:
            index = CodeIndex(key, version, prefix, parsed_code.read_files(tx, key))
        _cache[version, prefix] = index
        if len(_cache) > _CACHE_SIZE:
            del _cache[next(iter(_cache))]
        return index


@lru_cache(maxsize=50_000)
def is_test_path(path: str) -> bool:
    """Return whether a path looks like that of a test."""
    return bool(_TEST_PATH.search(path))


def file_stem(path: str) -> str:
    """Return the name of a file or folder, without its extension."""
    return path.rstrip("/").rpartition("/")[2].rsplit(".", 1)[0]


def edge_from_row(row: EdgeRow) -> Edge:
    """Return the record of a parsed edge."""
    source, relation, target, path, line = row
    return Edge(
        source=source,
        relation=relation,
        target=target,
        origin="derived",
        trusted=False,
        path=path,
        line=line,
    )
