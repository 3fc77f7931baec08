"""The edges between files' symbols."""

from collections.abc import Iterator, Sequence

from brainconnect.core.model.anchors import make_code_id
from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.languages import language_family
from brainconnect.features.code.parsing.modules import go, java, javascript, python, rust
from brainconnect.features.code.parsing.names import CALLABLE, Names, Place
from brainconnect.features.code.parsing.records import Outline, ResolvedEdge

_FAMILIES: dict[str, type[Names]] = {
    "python": python.Python,
    "javascript": javascript.JavaScript,
    "go": go.Go,
    "rust": rust.Rust,
    "java": java.Java,
}
_TYPES = ("Class", "Interface", "Type")


def resolve_edges(outlines: Sequence[Outline]) -> dict[str, list[ResolvedEdge]]:
    """DEPENDS_ON, CALLS and IMPLEMENTS, by the path of the file in which each was found."""
    ordered = sorted({one.path: one for one in outlines}.values(), key=lambda one: one.path)
    manifests = [one for one in ordered if not one.language]
    edges: dict[str, list[ResolvedEdge]] = {}
    seen: set[tuple[str, ...]] = set()
    for family, kind in _FAMILIES.items():
        files = [one for one in ordered if language_family(one.language) == family]
        names = kind(files, manifests)
        for file in files:
            for edge in sorted(_edges(names, file), key=lambda edge: (edge.line, edge)):
                if edge[:3] not in seen:
                    seen.add(edge[:3])
                    edges.setdefault(file.path, []).append(edge)
    return edges


def _edges(names: Names, file: Outline) -> Iterator[ResolvedEdge]:
    path = file.path
    targets: dict[str, str | None] = {}
    for kind, within, _, target, line in file.references:
        if kind == chains.IMPORT:
            if (found := names.dependency(path, chains.parse_chain(target))) and found != path:
                yield ResolvedEdge(path, "DEPENDS_ON", found, line)
        elif kind == chains.CALL:
            if target not in targets:
                targets[target] = _called(names, names.follow(path, chains.parse_chain(target)))
            if called := targets[target]:
                source = make_code_id(path, within if (path, within) in names.types else "")
                yield ResolvedEdge(source, "CALLS", called, line)
        elif kind in (chains.EXTENDS, chains.IMPLEMENTS):
            heir = names.owners.get(Place(path, within), Place(path, within))
            base = names.follow(path, chains.parse_chain(target))
            is_type = names.type_of(base) in _TYPES and not base.view
            if is_type and names.type_of(heir) and heir != base:
                yield ResolvedEdge(
                    make_code_id(*heir[:2]), "IMPLEMENTS", make_code_id(*base[:2]), line
                )


def _called(names: Names, place: Place) -> str | None:
    if place.view == chains.SUPER:
        place = next(iter(names.lineage(place)), place)
    is_callable = not place.view and names.type_of(place) in (*CALLABLE, "Class")
    return make_code_id(place.path, place.symbol) if is_callable else None
