"""Finds the sentinels that entries cover, and picks the model's drafts that are worth a review."""

import re
from collections.abc import Iterator

from brainconnect.core.model.anchors import make_code_id
from brainconnect.core.model.graph_statements import (
    ConceptStatement,
    EdgeStatement,
    normalize_relation,
)
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.names import fold_name
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.descriptions.records import (
    SENTINEL_TYPES,
    Bookmark,
    CoveredFile,
    DraftConcept,
    DraftEdge,
    content_hash,
)
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.code_index import CodeIndex
from brainconnect.features.code.graph.concept_graph import ConceptGraph, GraphStatement
from brainconnect.features.code.graph.records import Concept
from brainconnect.features.code.lenses.records import Vocabulary

_VALID_NAME = re.compile(r"[\w$][\w$ .:/+#-]{0,199}")
_VALID_TERM = re.compile(r"[^\W\d_][\w -]{0,39}")
# These types say no more than the parser does, so they are dropped unless a lens declares them.
_UNINFORMATIVE_TYPES = frozenset(
    """class interface type function method file folder module struct enum trait variable entity
    concept object thing unknown other none""".split()
)
# Between two parsed concepts, the parser knows these relations better than a model does.
_PARSED_RELATIONS = ("DEFINED_IN", "DEFINES", "CONTAINS", "CALLS", "IMPORTS")


def find_coverage(
    tx: Transaction, graph: ConceptGraph, target_scope: str, under: str
) -> Iterator[CoveredFile]:
    """Yield each file of the graph's first map that is at or under a path. "" means all files."""
    if not graph.indexes:
        return
    index = graph.indexes[0]
    hashes = parsed_code.read_file_hashes(tx, index.key)
    bookmarks = _read_bookmarks(tx, index.key.scope, target_scope)
    described = {end for edge in graph.asserted_edges for end in (edge.source, edge.target)}
    described.update(graph.declared)
    for path, lines in _find_sentinels(index, under).items():
        current_hash = content_hash(hashes[path])
        bookmark = bookmarks.get(path)
        if bookmark is None or bookmark.hash != current_hash:
            bookmark = Bookmark(hash=current_hash)
        missing = (name for name in lines if make_code_id(path, name) not in described)
        yield CoveredFile(
            path=mask_secrets(path),
            sentinels={mask_secrets(name): line for name, line in lines.items()},
            missing=tuple(map(mask_secrets, missing)),
            bookmark=bookmark,
        )


class DraftFilter:
    """Sorts a model's drafts about one file into new statements, repeats and useless ones.

    The graph must hold rejected entries too, so that what was rejected is not proposed again.
    """

    def __init__(self, graph: ConceptGraph, path: str, vocabulary: Vocabulary) -> None:
        # Each new statement, with its line.
        self.new_statements: dict[GraphStatement, int] = {}
        self.repeats = 0
        self.dropped = 0
        self._graph = graph
        self._path = path
        self._vocabulary = vocabulary
        # The concepts that these drafts introduce, by their names in lower case.
        self._new_concepts: dict[str, str] = {}

    def add_concept(self, draft: DraftConcept) -> None:
        """Sort one concept. Add all concepts before the edges, which may name them."""
        kind = self._vocabulary.preferred(draft.type.strip())
        concept_id = self._resolve_name(draft.name, allow_new=True)
        is_declared = any(declared.type == kind for declared in self._vocabulary.concepts)
        is_informative = _VALID_TERM.fullmatch(kind) and kind.casefold() not in _UNINFORMATIVE_TYPES
        repeats_name = fold_name(kind) == fold_name(draft.name)
        if not concept_id or not (is_declared or is_informative) or repeats_name:
            self.dropped += 1
            return
        line = draft.line
        is_known = False
        if concept := self._graph.concept(concept_id):
            is_known = fold_name(kind) in map(fold_name, concept.types)
            if concept.path == self._path and concept.line:
                line = concept.line
        else:
            self._new_concepts[concept_id.casefold()] = concept_id
        self._keep_if_new(ConceptStatement(concept_id, kind), line, is_known)

    def add_edge(self, draft: DraftEdge) -> None:
        """Sort one edge."""
        source = self._resolve_name(draft.source)
        target = self._resolve_name(draft.target)
        verb = draft.relation.strip()
        relation = normalize_relation(verb)
        declared = {each.rel: each for each in self._vocabulary.relations}.get(relation)
        if not (
            source and target and source != target and (declared or _VALID_TERM.fullmatch(verb))
        ):
            self.dropped += 1
            return
        is_known = any(
            (edge.source, edge.relation, edge.target) == (source, relation, target)
            for edge in self._graph.edges_at(source)
        )
        if declared and declared.symmetric:
            is_known = is_known or EdgeStatement(target, relation, source) in self.new_statements
        joins_parsed = self._is_parsed(source) and self._is_parsed(target)
        if not is_known and joins_parsed and relation in _PARSED_RELATIONS:
            self.dropped += 1
        else:
            self._keep_if_new(EdgeStatement(source, relation, target), draft.line, is_known)

    def _keep_if_new(self, statement: GraphStatement, line: int, is_known: bool) -> None:
        if is_known or statement in self.new_statements:
            self.repeats += 1
        else:
            self.new_statements[statement] = line

    def _is_parsed(self, concept_id: str) -> bool:
        return any(concept_id in index.concepts for index in self._graph.indexes)

    def _resolve_name(self, name: str, *, allow_new: bool = False) -> str | None:
        """Return the id that a model means by a name, or None rather than a guess.

        That is this file's symbol, or else one in a file that it imports, or else the only one of
        that name. An id with a backtick is refused, since an entry quotes names with those.
        """
        name = name.strip().removesuffix("()")
        own_id = make_code_id(self._path, name)
        if self._is_parsed(own_id):
            return own_id if name and "`" not in own_id else None
        if not _VALID_NAME.fullmatch(name):
            return None
        if matches := self._find_nearest(name):
            is_usable = len(matches) == 1 and "`" not in matches[0].id
            return matches[0].id if is_usable else None
        if name.casefold() in self._new_concepts:
            return self._new_concepts[name.casefold()]
        looks_like_code = "::" in name or "/" in name
        return name if allow_new and not looks_like_code else None

    def _find_nearest(self, name: str) -> list[Concept]:
        """Return the concepts of a name, narrowed to this file or its imports if any is there."""
        matches = [
            concept
            for concept in self._graph.find_by_short_name(name)
            if not concept.path or self._is_exact_name(concept, name)
        ]
        edges = self._graph.edges_at(self._path)
        imported = {edge.target for edge in edges if edge.relation == "DEPENDS_ON"}
        for paths in ({self._path}, imported):
            if nearby := [concept for concept in matches if concept.path in paths]:
                matches = nearby
        return matches

    def _is_exact_name(self, parsed: Concept, name: str) -> bool:
        """Match case exactly, and take a method without its class only if it is in this file."""
        is_own_member = parsed.path == self._path and parsed.name.endswith(f".{name}")
        return is_own_member or name in (parsed.id, parsed.name)


def _find_sentinels(index: CodeIndex, under: str) -> dict[str, dict[str, int]]:
    """Return the line of each sentinel by its name, for every file, even one that has none."""
    files: dict[str, dict[str, int]] = {}
    for name, kind, path, line, _, _ in index.concepts.values():
        if kind != "Folder" and (not under or f"{path}/".startswith(f"{under}/")):
            lines = files.setdefault(path, {})
            if kind in SENTINEL_TYPES:
                lines[name] = line or 1
    return files


def _read_bookmarks(tx: Transaction, code_scope: str, target_scope: str) -> dict[str, Bookmark]:
    rows = tx.rows("bookmarks", scope=code_scope, target=target_scope)
    return {
        path: Bookmark(
            hash=file_hash,
            read_to=read_to,
            reread_to=reread_to,
            finished=bool(finished),
            failed_at=failed_at,
        )
        for path, file_hash, read_to, reread_to, finished, failed_at in rows
    }
