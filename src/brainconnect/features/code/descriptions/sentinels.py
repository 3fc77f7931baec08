"""Which sentinels the entries cover, and which of a model's statements are worth a review."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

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
from brainconnect.features.code.graph.concept_graph import ConceptGraph
from brainconnect.features.code.graph.records import Concept
from brainconnect.features.code.lenses.records import Vocabulary

_NAME = re.compile(r"[\w$][\w$ .:/+#-]{0,199}")
_TERM = re.compile(r"[^\W\d_][\w -]{0,39}")
# Unless a lens declares one, these say no more than the parser does.
_EMPTY_TYPES = {"class", "interface", "type", "function", "method", "file", "folder", "module"}
_EMPTY_TYPES |= {"struct", "enum", "trait", "variable", "entity", "concept", "object", "thing"}
_EMPTY_TYPES |= {"unknown", "other", "none"}
# Between two parsed concepts, these are for the parser to say.
_PARSERS_RELATIONS = ("DEFINED_IN", "DEFINES", "CONTAINS", "CALLS", "IMPORTS")


def covered(tx: Transaction, atlas: ConceptGraph, target: str, under: str) -> Iterator[CoveredFile]:
    """`under` is a file, a folder, or "" for all."""
    for code in atlas.code[:1]:
        hashes = parsed_code.read_file_hashes(tx, code.where)
        marks = {row[0]: row for row in tx.rows("bookmarks", scope=code.where.scope, target=target)}
        named = {end for one in atlas.asserted_edges for end in (one.source, one.target)}
        named |= atlas.declared.keys()
        files: dict[str, dict[str, int]] = defaultdict(dict)
        for name, kind, path, line, *_ in code.rows.values():
            if kind != "Folder" and (not under or f"{path}/".startswith(f"{under}/")):
                files[path] |= {name: line or 1} if kind in SENTINEL_TYPES else {}
        for path, found in files.items():
            yield CoveredFile(
                path=mask_secrets(path),
                sentinels={mask_secrets(name): line for name, line in found.items()},
                missing=tuple(
                    mask_secrets(one) for one in found if make_code_id(path, one) not in named
                ),
                bookmark=_bookmark(content_hash(hashes[path]), marks.get(path)),
            )


def _bookmark(current: str, row: Sequence[object] | None) -> Bookmark:
    match row:
        case (_, version, int(read), int(reread), finished, str(failed)) if version == current:
            return Bookmark(
                hash=current,
                read_to=read,
                reread_to=reread,
                finished=bool(finished),
                failed_at=failed,
            )
    return Bookmark(hash=current)


class Sieve:
    """Takes a model's statements about one file. The atlas holds the rejected ones too."""

    def __init__(self, atlas: ConceptGraph, path: str, vocabulary: Vocabulary) -> None:
        # Each new statement, with its line.
        self.kept: dict[ConceptStatement | EdgeStatement, int] = {}
        self.repeats = self.dropped = 0
        self._atlas = atlas
        self._path = path
        self._vocabulary = vocabulary
        self._coined: dict[str, str] = {}

    def take_concept(self, said: DraftConcept) -> None:
        kind, name = self._vocabulary.preferred(said.type.strip()), self._id(said.name, coin=True)
        is_golden = any(one.type == kind for one in self._vocabulary.concepts)
        is_telling = _TERM.fullmatch(kind) and kind.casefold() not in _EMPTY_TYPES
        if not name or not (is_golden or is_telling) or fold_name(kind) == fold_name(said.name):
            self.dropped += 1
            return
        known = self._atlas.concept(name)
        if not known:
            self._coined[name.casefold()] = name
        is_known = fold_name(kind) in map(fold_name, known.types if known else ())
        line = known.line if known and known.path == self._path else None
        self._keep(ConceptStatement(name, kind), line or said.line, is_known)

    def take_edge(self, said: DraftEdge) -> None:
        source, target, verb = self._id(said.source), self._id(said.target), said.relation.strip()
        relation = normalize_relation(verb)
        golden = {one.rel: one for one in self._vocabulary.relations}.get(relation)
        if not (source and target and source != target and (golden or _TERM.fullmatch(verb))):
            self.dropped += 1
            return
        is_parsed = all(map(self._is_parsed, (source, target)))
        is_known = any(
            (one.source, one.relation, one.target) == (source, relation, target)
            for one in self._atlas.edges_at(source)
        )
        is_known |= bool(golden and golden.symmetric) and (
            EdgeStatement(target, relation, source) in self.kept
        )
        if not is_known and is_parsed and relation in _PARSERS_RELATIONS:
            self.dropped += 1
        else:
            self._keep(EdgeStatement(source, relation, target), said.line, is_known)

    def _keep(self, statement: ConceptStatement | EdgeStatement, line: int, is_known: bool) -> None:
        if is_known or statement in self.kept:
            self.repeats += 1
        else:
            self.kept[statement] = line

    def _is_parsed(self, concept_id: str) -> bool:
        return any(concept_id in code.rows for code in self._atlas.code)

    def _id(self, name: str, *, coin: bool = False) -> str | None:
        """This file's symbol, else one that it imports, else the only one. None is guessed at."""
        name = name.strip().removesuffix("()")
        if self._is_parsed(own := make_code_id(self._path, name)):
            return own if name and "`" not in own else None
        if not _NAME.fullmatch(name):
            return None
        found = [
            one for one in self._atlas.called(name) if not one.path or self._is_spelled(one, name)
        ]
        edges = self._atlas.edges_at(self._path)
        imported = {one.target for one in edges if one.relation == "DEPENDS_ON"}
        for near in ({self._path}, imported):
            found = [one for one in found if one.path in near] or found
        if found:
            return found[0].id if len(found) == 1 and "`" not in found[0].id else None
        is_coinable = coin and not re.search(r"::|/", name)
        return self._coined.get(name.casefold(), name if is_coinable else None)

    def _is_spelled(self, parsed: Concept, name: str) -> bool:
        """The concept `Billing` is not the function `billing`, nor another file's method."""
        is_inner = parsed.path == self._path and parsed.name.endswith(f".{name}")
        return is_inner or name in (parsed.id, parsed.name)
