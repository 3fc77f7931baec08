"""Operations by which the librarian reads code, finds what is undescribed, and files proposals."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from brainconnect.core import config
from brainconnect.core.ledger import drafts, sources
from brainconnect.core.ledger.journal import Journal, mask_label
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.entry import Status
from brainconnect.core.model.errors import InvalidRequest, NotFound, SafetyRefused, StateConflict
from brainconnect.core.model.scope import GLOBAL, Scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.arguments import Many, as_list
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, parse_given_scopes
from brainconnect.core.safety.screen import Screen, mask_secrets, run_optional_engines
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.descriptions.records import (
    Bookmark,
    CoveredFile,
    DraftConcept,
    DraftEdge,
    FiledConcepts,
    content_hash,
)
from brainconnect.features.code.descriptions.sentinels import DraftFilter, find_coverage
from brainconnect.features.code.graph.concept_graph import ConceptGraph, GraphStatement, load_graph
from brainconnect.features.code.lenses.records import LENS_PREFIX, Vocabulary, parse_lens_scope
from brainconnect.features.code.lenses.vocabularies import require_vocabulary
from brainconnect.features.code.parsing.languages import detect_language
from brainconnect.features.code.parsing.source_files import (
    SourceFile,
    is_valid_source_path,
    walk_source_files,
)

_STATEMENTS_PER_CALL = 200


class _Target(NamedTuple):
    """Where the code was learned, where its descriptions go, and in which vocabulary."""

    code_scope: str
    scope: str
    vocabulary: Vocabulary


@operation("advise", "local")
def masked_code(
    session: Session, root: config.PathLike, path: str, *, hash: str | None = None
) -> str:
    """A source file with its secrets masked, or "" for any other file. It must have `hash`."""
    if not (is_valid_source_path(path) and detect_language(path)):
        return ""
    file = next(walk_source_files(Path(root), Path(root, path), []), None)
    if not isinstance(file, SourceFile) or (hash and hash != content_hash(file.hash)):
        raise StateConflict("It is not as it was when it was learned; run this again.")
    code = file.content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    inspection = run_optional_engines(lambda screen: screen.text(code))
    screen = Screen("memory_candidate", inspection=inspection)
    masked = screen.text(code)
    if any(finding.kind == "scanner_error" for finding in screen.blocking_findings):
        raise SafetyRefused("It could not be scanned for secrets; see `brainconnect doctor`.")
    return masked


@operation("advise", "reads")
def sentinels(
    session: Session, under: str = "", *, scope: str | Scope | None = None, lens: str | None = None
) -> list[CoveredFile]:
    """The learned files at or under a path, with the sentinels that no entry describes."""
    under = text.clean_text(under, "path", limits.LABEL_BYTES)
    with session.ledger.store.read() as tx:
        target = _require_target(session, tx, scope, lens)
        graph = _load_descriptions(session, tx, target, ("pending", "promoted"))
        return list(find_coverage(tx, graph, target.scope, under))


@operation("advise", "writes")
def file_concepts(
    session: Session,
    path: str,
    bookmark: Bookmark,
    *,
    concepts: Many[DraftConcept] | None = None,
    edges: Many[DraftEdge] | None = None,
    scope: str | Scope | None = None,
    lens: str | None = None,
    proposed_by: str = "librarian",
) -> FiledConcepts:
    """Propose what is new in a model's words about a learned file, and mark how far it read.

    The proposals go to the lens, or without one to the file's scope.
    """
    concept_drafts = as_list(concepts)
    edge_drafts = as_list(edges)
    if len(concept_drafts) + len(edge_drafts) > _STATEMENTS_PER_CALL:
        raise InvalidRequest(f"A call takes {_STATEMENTS_PER_CALL} concepts and edges; split it.")
    columns = _bookmark_columns(bookmark)
    with session.ledger.store.read() as tx:
        target = _require_target(session, tx, scope, lens)
        graph = _load_descriptions(session, tx, target, ("pending", "promoted", "rejected"))
    if not graph.indexes or path not in graph.indexes[0].concepts:
        raise NotFound(f"{path!r} is not learned in {target.code_scope}; run `brainconnect learn`.")

    draft_filter = DraftFilter(graph, path, target.vocabulary)
    for concept in concept_drafts:
        draft_filter.add_concept(concept)
    for edge in edge_drafts:
        draft_filter.add_edge(edge)
    proposer = mask_label(proposed_by, "proposer's name") or "librarian"
    entry_drafts = [
        _draft_entry(statement, f"{path}:{line}", target.scope, proposer)
        for statement, line in draft_filter.new_statements.items()
    ]

    with session.ledger.writing(session.actor) as journal:
        # The lens may have been deleted since it was read.
        _require_target(session, journal.tx, scope, lens)
        proposed = _propose(
            journal, entry_drafts, target.code_scope, mask_secrets(path), bookmark.hash
        )
        journal.tx.run(
            "put_bookmark", scope=target.code_scope, target=target.scope, path=path, **columns
        )
    repeats = draft_filter.repeats + len(entry_drafts) - len(proposed)
    return FiledConcepts(proposed=proposed, repeats=repeats, dropped=draft_filter.dropped)


def _require_target(
    session: Session, tx: Transaction, scope: str | Scope | None, lens: str | None
) -> _Target:
    [code_scope] = parse_given_scopes(session, scope or session.default_scope)
    if code_scope.startswith(LENS_PREFIX):
        raise InvalidRequest("A lens holds no code; give it as the lens, not as the scope.")
    if lens is None:
        return _Target(code_scope, code_scope, Vocabulary(consolidation={}))
    stored = require_vocabulary(tx, session.actor, parse_lens_scope(lens))
    return _Target(code_scope, stored.entry.scope, stored.vocabulary)


def _load_descriptions(
    session: Session, tx: Transaction, target: _Target, statuses: tuple[Status, ...]
) -> ConceptGraph:
    """Return the graph of the code and its descriptions, or an empty one if it is not learned."""
    scopes = tuple(dict.fromkeys((target.code_scope, target.scope, GLOBAL)))
    graph = load_graph(tx, session.actor, Selection(statuses=statuses, scopes=scopes))
    is_learned = graph.indexes and graph.indexes[0].key.scope == target.code_scope
    return graph if is_learned else ConceptGraph()


def _bookmark_columns(bookmark: Bookmark) -> dict[str, object]:
    """Check a bookmark that the caller sent, and return it as SQL parameters."""
    for line in (bookmark.read_to, bookmark.reread_to):
        if not 0 <= line <= limits.CODE_FILE_BYTES + 1:
            raise InvalidRequest(
                "A bookmark's lines are not in the file; send those that were read."
            )
    return vars(bookmark) | {
        "hash": text.require_text(bookmark.hash, "hash", limits.LABEL_BYTES),
        "finished": int(bookmark.finished),
        "failed_at": times.parse(bookmark.failed_at or None, "time of the failure") or "",
    }


def _draft_entry(
    statement: GraphStatement, location: str, scope: str, proposer: str
) -> drafts.Draft:
    return drafts.make_draft(
        statement.text,
        scopes=[scope],
        proposed_by=proposer,
        proposed_by_type="librarian",
        data=statement.data,
        source_ref=location,
    )


def _propose(
    journal: Journal, entry_drafts: Iterable[drafts.Draft], scope: str, path: str, file_hash: str
) -> tuple[str, ...]:
    """Propose the drafts with the file as their source, and return the new entries' references."""

    def record_file() -> int:
        location = f"{scope}/{path}"
        return sources.record_source(
            journal, origin="code", content=None, location=location, title=path, digest=file_hash
        )

    proposed = []
    for draft in entry_drafts:
        submitted = submit(journal, draft, [SourceToCite(record_file, "extracted")])
        if submitted.is_new:
            proposed.append(submitted.entry.ref)
    return tuple(proposed)
