"""Parsed code, as the ledger keeps it: one map for each scope.

Nobody reviews a map, so one that a server's non-reviewer sends is for that caller alone.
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
from brainconnect.features.code.parsing.records import Outline, Reference, ResolvedEdge, Symbol
from brainconnect.features.code.parsing.source_files import is_valid_source_path

_SHARED = ""


class MapKey(NamedTuple):
    scope: str
    owner: str


class MappedFile(NamedTuple):
    path: str
    doc: str
    symbols: list[Symbol]
    edges: list[ResolvedEdge]


def map_written_by(actor: Actor, scope: str) -> MapKey:
    return MapKey(scope, actor.name if actor.is_remote and not actor.may("review") else _SHARED)


def find_readable_maps(
    tx: Transaction, actor: Actor, scopes: Sequence[str] | None
) -> dict[MapKey, str]:
    """For each scope, the newer of the shared map and the caller's own, with its version."""
    rows = tx.rows("code_maps", owners=[_SHARED, actor.name])
    newest = {scope: (owner, version) for scope, owner, version in rows if actor.sees(scope)}
    # Those that are named keep their order. A wildcard may cover more.
    named = (scope for scope in scopes or () if scope in newest)
    covered = (scope for scope in newest if scopes is None or is_in_scopes(scope, tuple(scopes)))
    wanted = dict.fromkeys((*named, *covered))
    return {MapKey(scope, newest[scope][0]): newest[scope][1] for scope in wanted}


def read_file_hashes(tx: Transaction, where: MapKey) -> dict[str, str]:
    return dict(tx.rows("code_hashes", **where._asdict()))


def read_files(tx: Transaction, where: MapKey) -> Iterator[MappedFile]:
    for path, doc, symbols, edges in tx.rows("code_structure", **where._asdict()):
        yield MappedFile(
            path,
            doc,
            list(map(Symbol._make, json.loads(symbols))),
            list(map(ResolvedEdge._make, json.loads(edges))),
        )


def read_outlines_before(
    tx: Transaction, where: MapKey, changed: Collection[str], earlier: Iterable[Outline]
) -> list[Outline]:
    """A map's outlines, with the `earlier` ones in place of those of the `changed` paths."""
    rows = tx.rows("code_outlines", **where._asdict())
    by_path = {row[0]: _outline(*row[:-1]) for row in rows if row[0] not in changed}
    by_path |= {one.path: _screened(one) for one in earlier}
    return [by_path[path] for path in sorted(by_path)]


def store_files(
    store: Store, where: MapKey, outlines: Iterable[Outline], deleted: Sequence[str]
) -> None:
    """Their edges wait for `link`."""
    place = where._asdict()
    rows = [place | _columns(_screened(outline)) for outline in outlines]
    with store.write() as tx:
        tx.run("touch_code_map", **place, at=times.now(), version=secrets.token_hex(8))
        tx.run_many("delete_code_file", (place | {"path": path} for path in deleted))
        tx.run_many("put_code_file", rows)
        if tx.value("count_code_files", **place) > limits.CODE_FILES:
            raise InvalidRequest(
                f"A scope holds at most {limits.CODE_FILES:,} source files; learn a subfolder, "
                "or list what to leave out in .brainconnectignore."
            )


def link(store: Store, where: MapKey) -> Parsed:
    """Resolve every file's references again: a change to one file can alter any other's."""
    place = where._asdict()
    while True:
        with store.read() as tx:
            [(version, totals)] = tx.rows("code_map", **place) or [("", "[0,0,0,0]")]
            if totals:
                return Parsed(**dict(zip(Parsed.__annotations__, json.loads(totals), strict=True)))
            rows = tx.rows("code_outlines", **place)
        from brainconnect.features.code.parsing.edges import resolve_edges

        outlines = [_outline(*row[:-1]) for row in rows]
        edges = resolve_edges(outlines)
        changed = [
            place | {"path": path, "edges": now}
            for path, *_, before in rows
            if (now := _json(edges.get(path, []))) != before
        ]
        with store.write() as tx:
            marks = {"old": version, "new": secrets.token_hex(8)}
            # If another run stored files meanwhile, start again.
            if tx.run("mark_code_linked", **place, **marks, totals=_totals(outlines, edges)):
                tx.run_many("set_code_edges", changed)


def delete_map(tx: Transaction, where: MapKey) -> None:
    for statement in ("delete_code_vectors", "delete_code_files", "delete_code_map"):
        tx.run(statement, **where._asdict())


def folders_above(path: str) -> Iterator[str]:
    """Folders' ids, the nearest first. The root's is `./`."""
    while "/" in (path := path.removesuffix("/")):
        path = path.rpartition("/")[0] + "/"
        yield path
    yield "./"


def _totals(outlines: list[Outline], edges: dict[str, list[ResolvedEdge]]) -> str:
    code = [one for one in outlines if one.language]
    folders = len({folder for one in code for folder in folders_above(one.path)})
    symbols = sum(len(one.symbols) for one in code)
    nested = sum(
        symbol.name.rpartition(".")[0] in names
        for one in code
        for names in [{symbol.name for symbol in one.symbols}]
        for symbol in one.symbols
    )
    structural = symbols + nested + max(0, len(code) + folders - 1)
    resolved = sum(map(len, edges.values()))
    lines = sum(one.lines for one in code)
    return _json([len(code), lines, folders + len(code) + symbols, structural + resolved])


def _screened(outline: Outline) -> Outline:
    """A docstring that gives orders is dropped. A sender may be no parser of ours."""
    names = [outline.hash, outline.language, *(one.name for one in outline.symbols)]
    names += (one.type for one in outline.symbols)
    if not is_valid_source_path(outline.path) or not all(map(_is_name, names)):
        raise InvalidRequest("An outline has a bad path or name; send those that `learn` makes.")
    symbols = tuple(one._replace(doc=_screened_doc(one.doc)) for one in outline.symbols)
    return replace(outline, doc=_screened_doc(outline.doc), symbols=symbols)


def _is_name(text: str) -> bool:
    return len(text) <= limits.LABEL_BYTES and text.isprintable() and " " not in text


def _screened_doc(doc: str) -> str:
    if not doc:
        return doc
    screen = Screen("memory_candidate")
    shown = screen.text(doc.replace("\0", " ").encode(errors="replace").decode())
    return "" if screen.is_unsafe else take_start(shown, limits.DOC_CHARACTERS)


def _columns(outline: Outline) -> dict[str, object]:
    return {
        "path": outline.path,
        "hash": outline.hash,
        "language": outline.language,
        "doc": outline.doc,
        "lines": max(0, min(outline.lines, limits.CODE_FILE_BYTES)),
        "symbols": _json(outline.symbols),
        "uses": _json(outline.references),
    }


def _outline(path: str, language: str, lines: int, symbols: str, uses: str) -> Outline:
    return Outline(
        path=path,
        hash="",
        language=language,
        lines=lines,
        symbols=tuple(map(Symbol._make, json.loads(symbols))),
        references=tuple(map(Reference._make, json.loads(uses))),
    )


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
