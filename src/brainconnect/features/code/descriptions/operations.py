"""What the librarian needs to describe code: its text, its sentinels, and a way to propose."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from brainconnect.core import config
from brainconnect.core.ledger import drafts, sources
from brainconnect.core.ledger.journal import Journal, mask_label
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.entry import Status
from brainconnect.core.model.errors import InvalidRequest, NotFound, SafetyRefused, StateConflict
from brainconnect.core.model.graph_statements import ConceptStatement, EdgeStatement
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
from brainconnect.features.code.lenses.records import LENS_PREFIX, Vocabulary, parse_lens_scope

if TYPE_CHECKING:
    from brainconnect.features.code.graph.concept_graph import ConceptGraph

_STATEMENTS_A_CALL = 200


@operation("advise", "local")
def masked_code(
    session: Session, root: config.PathLike, path: str, *, hash: str | None = None
) -> str:
    """A source file with its secrets masked, or "" for any other file. It must have `hash`."""
    from brainconnect.features.code.parsing.languages import detect_language
    from brainconnect.features.code.parsing.source_files import (
        SourceFile,
        is_valid_source_path,
        walk_source_files,
    )

    if not (is_valid_source_path(path) and detect_language(path)):
        return ""
    found = next(walk_source_files(Path(root), Path(root, path), []), None)
    if not isinstance(found, SourceFile) or (hash and hash != content_hash(found.hash)):
        raise StateConflict("It is not as it was when it was learned; run this again.")
    code = found.content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    screen = Screen("memory_candidate", inspection=run_optional_engines(lambda one: one.text(code)))
    shown = screen.text(code)
    if any(one.kind == "scanner_error" for one in screen.blocking_findings):
        raise SafetyRefused("It could not be scanned for secrets; see `brainconnect doctor`.")
    return shown


@operation("advise", "reads")
def sentinels(
    session: Session, under: str = "", *, scope: str | Scope | None = None, lens: str | None = None
) -> list[CoveredFile]:
    """The learned files at or under a path, with the sentinels that no entry describes."""
    from brainconnect.features.code.descriptions import sentinels

    under = text.clean_text(under, "path", limits.LABEL_BYTES)
    with session.ledger.store.read() as tx:
        code, target, _ = _places(session, tx, scope, lens)
        known = _described(session, tx, code, target, ("pending", "promoted"))
        return list(sentinels.covered(tx, known, target, under))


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
    from brainconnect.features.code.descriptions.sentinels import Sieve

    typings, linkings = as_list(concepts), as_list(edges)
    if len(typings) + len(linkings) > _STATEMENTS_A_CALL:
        raise InvalidRequest(f"A call takes {_STATEMENTS_A_CALL} concepts and edges; split it.")
    row = _columns(bookmark)
    with session.ledger.store.read() as tx:
        code, target, vocabulary = _places(session, tx, scope, lens)
        known = _described(session, tx, code, target, ("pending", "promoted", "rejected"))
    if not any(path in one.rows for one in known.code[:1]):
        raise NotFound(f"{path!r} is not learned in {code}; run `brainconnect learn`.")
    sieve = Sieve(known, path, vocabulary)
    for typing in typings:
        sieve.take_concept(typing)
    for linking in linkings:
        sieve.take_edge(linking)
    by = mask_label(proposed_by, "proposer's name") or "librarian"
    drafted = [_draft(said, f"{path}:{line}", target, by) for said, line in sieve.kept.items()]
    with session.ledger.writing(session.actor) as journal:
        _places(session, journal.tx, scope, lens)
        proposed = _propose(journal, drafted, code, mask_secrets(path), bookmark.hash)
        journal.tx.run("put_bookmark", scope=code, target=target, path=path, **row)
    repeats = sieve.repeats + len(drafted) - len(proposed)
    return FiledConcepts(proposed=proposed, repeats=repeats, dropped=sieve.dropped)


def _places(
    session: Session, tx: Transaction, scope: str | Scope | None, lens: str | None
) -> tuple[str, str, Vocabulary]:
    """The code's scope, the proposals' scope, and the vocabulary."""
    from brainconnect.features.code.lenses.vocabularies import required

    [code] = parse_given_scopes(session, scope or session.default_scope)
    if code.startswith(LENS_PREFIX):
        raise InvalidRequest("A lens holds no code; give it as the lens, not as the scope.")
    if lens is None:
        return code, code, Vocabulary(consolidation={})
    found = required(tx, session.actor, parse_lens_scope(lens))
    return code, found.entry.scope, found.vocabulary


def _described(
    session: Session, tx: Transaction, code: str, target: str, statuses: tuple[Status, ...]
) -> "ConceptGraph":
    from brainconnect.features.code.graph import concept_graph

    scopes = tuple(dict.fromkeys((code, target, GLOBAL)))
    found = concept_graph.load_graph(tx, session.actor, Selection(statuses=statuses, scopes=scopes))
    is_learned = found.code and found.code[0].where.scope == code
    return found if is_learned else concept_graph.ConceptGraph()


def _columns(mark: Bookmark) -> dict[str, object]:
    if not all(0 <= line <= limits.CODE_FILE_BYTES + 1 for line in (mark.read_to, mark.reread_to)):
        raise InvalidRequest("A bookmark's lines are not in the file; send those that were read.")
    return vars(mark) | {
        "hash": text.require_text(mark.hash, "hash", limits.LABEL_BYTES),
        "finished": int(mark.finished),
        "failed_at": times.parse(mark.failed_at or None, "time of the failure") or "",
    }


def _draft(said: ConceptStatement | EdgeStatement, place: str, scope: str, by: str) -> drafts.Draft:
    data = (
        {"entities": [{"name": said.name, "kind": said.type}]}
        if isinstance(said, ConceptStatement)
        else {"relations": [{"src": said.source, "rel": said.relation, "dst": said.target}]}
    )
    return drafts.make_draft(
        said.text,
        scopes=[scope],
        proposed_by=by,
        proposed_by_type="librarian",
        data=data,
        source_ref=place,
    )


def _propose(
    journal: Journal, drafted: Iterable[drafts.Draft], scope: str, path: str, version: str
) -> tuple[str, ...]:
    def record_source() -> int:
        location = f"{scope}/{path}"
        return sources.record_source(
            journal, origin="code", content=None, location=location, title=path, digest=version
        )

    proposed = []
    for draft in drafted:
        submitted = submit(journal, draft, [SourceToCite(record_source, "extracted")])
        if submitted.is_new:
            proposed.append(submitted.entry.ref)
    return tuple(proposed)
