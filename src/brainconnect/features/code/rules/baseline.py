"""The graph as it was before a change, so that rules can tell which violations are new."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from brainconnect.features.code.datalog.program import Row, Value
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.code_index import CodeIndex
from brainconnect.features.code.parsing.edges import resolve_edges
from brainconnect.features.code.parsing.records import Outline
from brainconnect.features.code.rules.records import Renamed
from brainconnect.features.code.rules.tables import RuleGraph

# What follows a path in a symbol's id, and what stands between the two ends in an edge's id.
_ID_SEPARATOR = re.compile(r"(::| [A-Z][A-Z_]* )")


class Baseline:
    """The earlier graph, built from the `outlines` of every file before the change."""

    def __init__(
        self,
        current: RuleGraph,
        key: parsed_code.MapKey,
        outlines: Sequence[Outline],
        renamed: Sequence[Renamed],
    ) -> None:
        self._current = current
        self._key = key
        self._outlines = outlines
        self._new_paths = _map_to_new_paths(renamed, current.nodes)

    @cached_property
    def graph(self) -> RuleGraph:
        """Today's entries over the earlier code. It is built only if some rule has a violation."""
        edges = resolve_edges(list(self._outlines))
        files = (
            parsed_code.MappedFile(file.path, "", list(file.symbols), edges.get(file.path, []))
            for file in self._outlines
            if file.language
        )
        return self._current.with_code(CodeIndex(self._key, version="", prefix="", files=files))

    def follow_renames(self, row: Row) -> Row:
        """Rewrite a row of the earlier graph with the paths that its files have now."""
        return tuple(map(self._with_new_paths, row)) if self._new_paths else row

    def _with_new_paths(self, value: Value) -> Value:
        if not isinstance(value, str):
            return value
        return "".join(self._new_paths.get(part, part) for part in _ID_SEPARATOR.split(value))


def _map_to_new_paths(renamed: Sequence[Renamed], present: Collection[str]) -> Mapping[str, str]:
    """Return the new path of each moved file by its old one, and of each folder that is gone."""
    new_paths = {move.old: move.new for move in renamed}
    for move in renamed:
        old_folders = parsed_code.folders_above(move.old)
        new_folders = parsed_code.folders_above(move.new)
        for old, new in zip(old_folders, new_folders, strict=False):
            if old not in present:
                new_paths.setdefault(old, new)
    return new_paths
