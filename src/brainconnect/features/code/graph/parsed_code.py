"""Stores parsed code in the ledger. All the parsed files of one scope are called a map.

`store_files` saves each file's outline, and `link_files` then resolves the references between
files into edges. Each change gives the map a new random version, which caches use as their key.

Nobody reviews a map. So when a caller who is no reviewer sends one to a server, it is kept for that
caller alone, beside the scope's shared map.
"""

import json
import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from brainconnect.core.model import limits, times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import take_start
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import is_in_scopes
from brainconnect.core.safety.screen import Screen
from brainconnect.core.store.base import Store
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph.records import Parsed
from brainconnect.features.code.parsing.edges import resolve_edges
from brainconnect.features.code.parsing.records import Outline, Reference, ResolvedEdge, Symbol
from brainconnect.features.code.parsing.source_files import is_valid_source_path

# The owner of the map that everyone reads.
_SHARED = ""
_EMPTY_TOTALS = Parsed(files=0, lines=0, concepts=0, edges=0)


class MapKey(NamedTuple):
    """Identifies a map. The fields have the names of the SQL parameters."""

    scope: str
    owner: str


class MappedFile(NamedTuple):
    """One file of a map, with its symbols and the edges that start in it."""

    path: str
    doc: str
    symbols: list[Symbol]
    edges: list[ResolvedEdge]


def map_written_by(actor: Actor, scope: str) -> MapKey:
    """Return the map that this actor's `learn` writes to: the shared one, or its own."""
    if actor.is_remote and not actor.may("review"):
        return MapKey(scope, actor.name)
    return MapKey(scope, _SHARED)


def find_readable_maps(
    tx: Transaction, actor: Actor, scopes: Sequence[str] | None
) -> dict[MapKey, str]:
    """Return each scope's map with its version: the newer of the shared one and the actor's own.

    With None for `scopes`, every scope that the actor sees is included.
    """
    oldest_first = tx.rows("code_maps", owners=[_SHARED, actor.name])
    newest = {
        scope: (MapKey(scope, owner), version)
        for scope, owner, version in oldest_first
        if actor.sees(scope)
    }
    # The scopes that are named keep their order. A wildcard among them may cover more.
    named = [scope for scope in scopes or () if scope in newest]
    covered = [scope for scope in newest if scopes is None or is_in_scopes(scope, tuple(scopes))]
    return dict(newest[scope] for scope in (*named, *covered))


def read_file_hashes(tx: Transaction, key: MapKey) -> dict[str, str]:
    """Return the hash of each file in a map, by its path."""
    return dict(tx.rows("code_hashes", **key._asdict()))


def read_files(tx: Transaction, key: MapKey) -> Iterator[MappedFile]:
    """Yield a map's source files in order of path. Manifests are left out."""
    for path, doc, symbols, edges in tx.rows("code_structure", **key._asdict()):
        yield MappedFile(
            path,
            doc,
            list(map(Symbol._make, json.loads(symbols))),
            list(map(ResolvedEdge._make, json.loads(edges))),
        )


def read_outlines_before(
    tx: Transaction, key: MapKey, changed: Collection[str], earlier: Iterable[Outline]
) -> list[Outline]:
    """Return a map's outlines, with the `earlier` ones in place of those of the `changed` paths."""
    rows = tx.rows("code_outlines", **key._asdict())
    by_path = {
        path: _to_outline(path, *rest) for path, *rest, _edges in rows if path not in changed
    }
    by_path |= {outline.path: _screen_outline(outline) for outline in earlier}
    return [by_path[path] for path in sorted(by_path)]


def store_files(
    store: Store, key: MapKey, outlines: Iterable[Outline], deleted: Sequence[str]
) -> None:
    """Add, replace and delete files in a map. The new ones have no edges until `link_files`."""
    where = key._asdict()
    rows = [where | _to_columns(_screen_outline(outline)) for outline in outlines]
    with store.write() as tx:
        tx.run("touch_code_map", **where, at=times.now(), version=secrets.token_hex(8))
        tx.run_many("delete_code_file", (where | {"path": path} for path in deleted))
        tx.run_many("put_code_file", rows)
        if tx.value("count_code_files", **where) > limits.CODE_FILES:
            raise InvalidRequest(
                f"A scope holds at most {limits.CODE_FILES:,} source files; learn a subfolder, "
                "or list what to leave out in .brainconnectignore."
            )


def link_files(store: Store, key: MapKey) -> Parsed:
    """Resolve a map's references into edges, unless that is done, and return the map's totals.

    Every file is resolved again, because a change to one can alter the edges of any other.
    """
    where = key._asdict()
    while True:
        with store.read() as tx:
            maps = tx.rows("code_map", **where)
            if not maps:
                return _EMPTY_TOTALS
            # `store_files` clears the totals, so a map that has them is linked.
            [(version, totals)] = maps
            if totals:
                files, lines, concepts, edge_count = json.loads(totals)
                return Parsed(files=files, lines=lines, concepts=concepts, edges=edge_count)
            rows = tx.rows("code_outlines", **where)
        outlines = [_to_outline(*columns) for *columns, _edges in rows]
        edges = resolve_edges(outlines)
        updates = []
        for path, *_, old_edges in rows:
            new_edges = _to_json(edges.get(path, []))
            if new_edges != old_edges:
                updates.append(where | {"path": path, "edges": new_edges})
        totals = _to_json(_count_totals(outlines, edges))
        with store.write() as tx:
            # This changes no row if another run has stored files meanwhile. We then start again.
            if tx.run(
                "mark_code_linked", **where, old=version, new=secrets.token_hex(8), totals=totals
            ):
                tx.run_many("set_code_edges", updates)


def delete_map(tx: Transaction, key: MapKey) -> None:
    """Delete a map, with its files and vectors."""
    for statement in ("delete_code_vectors", "delete_code_files", "delete_code_map"):
        tx.run(statement, **key._asdict())


def folders_above(path: str) -> Iterator[str]:
    """Yield the ids of the folders that hold a path: `a/b/`, `a/`, and last the root, `./`."""
    path = path.removesuffix("/")
    while "/" in path:
        path = path.rpartition("/")[0]
        yield f"{path}/"
    yield "./"


def _count_totals(outlines: list[Outline], edges: dict[str, list[ResolvedEdge]]) -> list[int]:
    """Count the files, lines, concepts and edges that a `CodeIndex` of this map will have."""
    files = [outline for outline in outlines if outline.language]
    folders = {folder for file in files for folder in folders_above(file.path)}
    symbols = sum(len(file.symbols) for file in files)
    nested_symbols = 0
    for file in files:
        names = {symbol.name for symbol in file.symbols}
        nested_symbols += sum(symbol.name.rpartition(".")[0] in names for symbol in file.symbols)
    # Each symbol is DEFINED_IN its file. Each nested symbol, and each file and folder but the
    # root, has one CONTAINS edge from its parent.
    structural_edges = symbols + nested_symbols + max(0, len(files) + len(folders) - 1)
    resolved_edges = sum(map(len, edges.values()))
    lines = sum(file.lines for file in files)
    concepts = len(folders) + len(files) + symbols
    return [len(files), lines, concepts, structural_edges + resolved_edges]


def _screen_outline(outline: Outline) -> Outline:
    """Check an outline's names and scan its docstrings. It may not have come from our parser."""
    names = [outline.hash, outline.language]
    for symbol in outline.symbols:
        names += (symbol.name, symbol.type)
    if not is_valid_source_path(outline.path) or not all(map(_is_valid_name, names)):
        raise InvalidRequest("An outline has a bad path or name; send those that `learn` makes.")
    symbols = tuple(symbol._replace(doc=_screen_doc(symbol.doc)) for symbol in outline.symbols)
    return replace(outline, doc=_screen_doc(outline.doc), symbols=symbols)


def _is_valid_name(name: str) -> bool:
    return len(name) <= limits.LABEL_BYTES and name.isprintable() and " " not in name


def _screen_doc(doc: str) -> str:
    """Mask a docstring's secrets and cut it to size. One that gives orders is dropped."""
    if not doc:
        return doc
    screen = Screen("memory_candidate")
    masked = screen.text(doc.replace("\0", " ").encode(errors="replace").decode())
    return "" if screen.is_unsafe else take_start(masked, limits.DOC_CHARACTERS)


def _to_columns(outline: Outline) -> dict[str, object]:
    return {
        "path": outline.path,
        "hash": outline.hash,
        "language": outline.language,
        "doc": outline.doc,
        "lines": max(0, min(outline.lines, limits.CODE_FILE_BYTES)),
        "symbols": _to_json(outline.symbols),
        "uses": _to_json(outline.references),
    }


def _to_outline(path: str, language: str, lines: int, symbols: str, uses: str) -> Outline:
    return Outline(
        path=path,
        hash="",
        language=language,
        lines=lines,
        symbols=tuple(map(Symbol._make, json.loads(symbols))),
        references=tuple(map(Reference._make, json.loads(uses))),
    )


def _to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
