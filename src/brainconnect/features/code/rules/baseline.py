"""The graph as it was before a change, so that rules can tell what the change brought."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from brainconnect.features.code.datalog.program import Row, Value
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.code_index import CodeIndex
from brainconnect.features.code.parsing import source_files
from brainconnect.features.code.parsing.languages import detect_language, is_manifest
from brainconnect.features.code.parsing.records import Outline
from brainconnect.features.code.rules.records import Changes, Renamed
from brainconnect.features.code.rules.tables import RuleGraph
from brainconnect.features.code.rules.working_tree import WorkingTree

# What follows a path in a symbol's id, and what stands between the two ends in an edge's.
_ID_SEPARATOR = re.compile(r"(::| [A-Z][A-Z_]* )")


def outline_base_files(
    repository: WorkingTree, changes: Changes, parsed: Collection[str]
) -> Iterator[Outline]:
    """Parse the changed files as the merge base has them, without their docstrings.

    `parsed` is the paths in the working tree's map. What `learn` passes over is left out here too.
    """
    from brainconnect.features.code.parsing.outline import build_outline

    root = repository.root
    gone = (*changes.deleted, *(one.old for one in changes.renamed))
    paths = [path for path in changes.modified if path in parsed]
    paths += (
        path
        for path in gone
        if source_files.is_valid_source_path(path)
        and (detect_language(path) or is_manifest(path))
        and source_files.find_inherited_ignores(root, root / path) is not None
    )
    for path, content in repository.contents(changes.merge_base or "", paths):
        found = build_outline(path, content, "")
        yield replace(found, doc="", symbols=tuple(one._replace(doc="") for one in found.symbols))


class Baseline:
    """`outlines` are those of every file before the change. They are linked only when needed."""

    def __init__(
        self,
        current: RuleGraph,
        where: parsed_code.MapKey,
        outlines: Sequence[Outline],
        renamed: Sequence[Renamed],
    ) -> None:
        self._current, self._where, self._outlines = current, where, outlines
        self._new_paths = _new_paths(renamed, current.nodes)

    @cached_property
    def graph(self) -> RuleGraph:
        from brainconnect.features.code.parsing.edges import resolve_edges

        edges = resolve_edges(list(self._outlines))
        files = (
            parsed_code.MappedFile(one.path, "", list(one.symbols), edges.get(one.path, []))
            for one in self._outlines
            if one.language
        )
        return self._current.with_code(CodeIndex(self._where, "", "", files))

    def follow_renames(self, row: Row) -> Row:
        """Respell a row of the earlier graph with the paths that its files have now."""
        return tuple(map(self._renamed, row)) if self._new_paths else row

    def _renamed(self, value: Value) -> Value:
        if not isinstance(value, str):
            return value
        return "".join(self._new_paths.get(part, part) for part in _ID_SEPARATOR.split(value))


def _new_paths(renamed: Sequence[Renamed], present: Collection[str]) -> Mapping[str, str]:
    """Each moved file's new path by its old one, and that of each folder that moved whole."""
    moved = {one.old: one.new for one in renamed}
    for one in renamed:
        for old, new in zip(
            parsed_code.folders_above(one.old), parsed_code.folders_above(one.new), strict=False
        ):
            if old not in present:
                moved.setdefault(old, new)
    return moved
