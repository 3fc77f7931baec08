"""Resolves the references in a repository's outlines into edges. It loads no parser."""

from collections.abc import Iterator, Sequence

from brainconnect.core.model.anchors import make_code_id
from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import parse_chain
from brainconnect.features.code.parsing.go.resolver import GoResolver
from brainconnect.features.code.parsing.java.resolver import JavaResolver
from brainconnect.features.code.parsing.javascript.resolver import JavaScriptResolver
from brainconnect.features.code.parsing.languages import language_family
from brainconnect.features.code.parsing.python.resolver import PythonResolver
from brainconnect.features.code.parsing.records import Outline, ResolvedEdge
from brainconnect.features.code.parsing.resolver import CALLABLE_TYPES, CodePlace, NameResolver
from brainconnect.features.code.parsing.rust.resolver import RustResolver

_RESOLVER_BY_FAMILY: dict[str, type[NameResolver]] = {
    "python": PythonResolver,
    "javascript": JavaScriptResolver,
    "go": GoResolver,
    "rust": RustResolver,
    "java": JavaResolver,
}
_BASE_TYPES = ("Class", "Interface", "Type")


def resolve_edges(outlines: Sequence[Outline]) -> dict[str, list[ResolvedEdge]]:
    """Return the DEPENDS_ON, CALLS and IMPLEMENTS edges, by the file in which each was found.

    An edge is listed once, at its first line. No edge leads from one language to another.
    """
    by_path = {outline.path: outline for outline in outlines}
    ordered = [by_path[path] for path in sorted(by_path)]
    manifests = [outline for outline in ordered if not outline.language]
    edges: dict[str, list[ResolvedEdge]] = {}
    seen: set[tuple[str, str, str]] = set()
    for family, resolver_class in _RESOLVER_BY_FAMILY.items():
        files = [outline for outline in ordered if language_family(outline.language) == family]
        resolver = resolver_class(files, manifests)
        for file in files:
            for edge in sorted(_find_edges(resolver, file), key=lambda edge: (edge.line, edge)):
                key = (edge.source, edge.relation, edge.target)
                if key not in seen:
                    seen.add(key)
                    edges.setdefault(file.path, []).append(edge)
    return edges


def _find_edges(resolver: NameResolver, file: Outline) -> Iterator[ResolvedEdge]:
    path = file.path
    callees: dict[str, str | None] = {}
    for kind, within, _, target, line in file.references:
        if kind == chains.IMPORT:
            imported_path = resolver.find_imported_path(path, parse_chain(target))
            if imported_path and imported_path != path:
                yield ResolvedEdge(path, "DEPENDS_ON", imported_path, line)
        elif kind == chains.CALL:
            if target not in callees:
                callees[target] = _find_callee(resolver, path, target)
            if callee := callees[target]:
                caller = within if (path, within) in resolver.symbol_types else ""
                yield ResolvedEdge(make_code_id(path, caller), "CALLS", callee, line)
        elif kind in (chains.EXTENDS, chains.IMPLEMENTS):
            subtype = CodePlace(path, within)
            subtype = resolver.extended_types.get(subtype, subtype)
            base = resolver.follow_chain(path, parse_chain(target))
            is_base_type = resolver.get_type(base) in _BASE_TYPES and not base.view
            if is_base_type and resolver.get_type(subtype) and subtype != base:
                yield ResolvedEdge(_make_id(subtype), "IMPLEMENTS", _make_id(base), line)


def _find_callee(resolver: NameResolver, path: str, target: str) -> str | None:
    """Return the id of the function, method or class that a call reaches, if it is known."""
    callee = resolver.follow_chain(path, parse_chain(target))
    # `super(...)` calls the nearest base class.
    if callee.view == chains.SUPER and (ancestors := resolver.list_ancestry(callee)):
        callee = ancestors[0]
    if callee.view or resolver.get_type(callee) not in (*CALLABLE_TYPES, "Class"):
        return None
    return _make_id(callee)


def _make_id(place: CodePlace) -> str:
    return make_code_id(place.path, place.symbol)
