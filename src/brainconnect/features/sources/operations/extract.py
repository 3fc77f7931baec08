"""Operations on the sources in the ledger: reading them, filing claims, the gate and `raw/`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import access, review_scan
from brainconnect.core.ledger.journal import mask_label
from brainconnect.core.model import limits, text
from brainconnect.core.model.document import SOURCE_STATUSES, Document, PassageHit
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.refs import Ref
from brainconnect.core.operations.arguments import Scopes, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, parse_given_scopes
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import NO_LIMIT, Transaction
from brainconnect.features.sources import documents, passages, raw_files
from brainconnect.features.sources.gate import run_gate
from brainconnect.features.sources.records import Evidence, Filed, Gated, Piece, SourceDetail


@operation("advise", "reads")
def sources(
    session: Session, *, status: str | None = "new", limit: int | None = None
) -> list[SourceDetail]:
    """List sources, oldest first: by default, those that await extraction."""
    statuses = [text.parse_choice(status, "status", SOURCE_STATUSES)] if status else SOURCE_STATUSES
    max_rows = NO_LIMIT if limit is None else min(require_count(limit, "limit", None), NO_LIMIT)
    with session.ledger.store.read() as tx:
        return [
            documents.build_source_detail(tx, document)
            for document in _list_documents(session, tx, statuses, max_rows)
        ]


@operation("advise", "reads")
def source(session: Session, ref: Ref) -> SourceDetail:
    """Show one source, with its summary and how much of it has been read."""
    with session.ledger.store.read() as tx:
        return _read_detail(session, tx, ref)


@operation("advise", "reads")
def next_piece(
    session: Session, ref: Ref, *, max_chars: int = 8_000, after: int | None = None
) -> Piece | None:
    """Return the next unread part of a source, or None, without what the safety scan withholds.

    `after` is an earlier piece's `last`, to pass over that piece.
    """
    start = 0 if after is None else require_count(after, "passage to start after", NO_LIMIT)
    max_chars = require_count(max_chars, "number of characters", limits.SOURCE_TEXT_BYTES)
    with session.ledger.store.read() as tx:
        document = access.get_document(tx, session.actor, ref)
        _require_current(document)
        if not (unread := passages.read_next_unread(tx, document.id, max_chars, start)):
            return None
        return Piece(
            source_id=document.id,
            title=mask_secrets(document.title),
            first=unread[0].id,
            last=unread[-1].id,
            text=mask_secrets("".join(passage.text for passage in unread)),
            unread=documents.build_source_detail(tx, document).unread,
        )


@operation("advise", "writes")
def file_claims(
    session: Session,
    ref: Ref,
    extraction: Mapping[str, Any],
    *,
    first: int | None = None,
    last: int | None = None,
    refile: bool = False,
    proposed_by: str = "file-claims",
) -> Filed:
    """Propose the facts drawn from a source, or from the piece that is `first` to `last`.

    One whose quote is not there is dropped. `refile`, for reviewers, archives earlier drafts.
    """
    # Slow to load: pydantic.
    from brainconnect.features.sources.extraction import (
        archive_drafts,
        check_claims,
        parse_extraction,
        submit_claims,
    )

    span = _parse_span(first, last)
    if refile:
        session.actor.require("review", "file_claims with refile")
    proposer = mask_label(proposed_by, "proposer's name") or "file-claims"
    with session.ledger.store.read() as tx:
        document = access.get_document(tx, session.actor, ref)
        piece = passages.read_passages(tx, "passages_of", id=document.id, **span)
    _require_new(document, refile)
    if first is not None and (not piece or (piece[0].id, piece[-1].id) != (first, last)):
        raise InvalidRequest(f"That is no piece of {document.ref}; see `source read`.")
    parsed = parse_extraction(extraction)
    if parsed.source_id != document.id:
        raise InvalidRequest(f"The extraction's source_id is not {document.id}; check both.")
    ceiling = session.settings.gate.machine_confidence_ceiling
    checked = check_claims(parsed, document, piece, proposer, ceiling)
    if span == passages.WHOLE_DOCUMENT and checked.dropped and not checked.drafts:
        raise InvalidRequest(f"No fact could be filed. The first: {checked.dropped[0].reason}")
    with session.ledger.writing(session.actor) as journal:
        # Another reader may have filed or rejected it in the meantime.
        document = access.get_document(journal.tx, session.actor, ref)
        _require_new(document, refile)
        if refile:
            archive_drafts(journal, document)
        return submit_claims(journal, document, parsed, checked, span)


@operation("advise", "writes")
def note_problem(session: Session, ref: Ref, problem: str) -> SourceDetail:
    """Record why a source could not be extracted just now."""
    with session.ledger.writing(session.actor, note=problem) as journal:
        document = access.get_document(journal.tx, session.actor, ref)
        if document.status == "new":
            dated_problem = f"{journal.now}: {journal.note}"
            documents.update_document(journal.tx, document, problem=dated_problem)
        return _read_detail(session, journal.tx, ref)


@operation("review", "writes")
def reject_source(session: Session, ref: Ref, *, reason: str | None = None) -> SourceDetail:
    """Keep a source and its later versions from extraction and search; reject its drafts."""
    with session.ledger.writing(session.actor, note=reason) as journal:
        documents.reject_document(journal, access.get_document(journal.tx, session.actor, ref))
        return _read_detail(session, journal.tx, ref)


@operation("review", "writes")
def reopen_source(
    session: Session, ref: Ref, *, override_reason: str | None = None
) -> SourceDetail:
    """Have a source scanned and extracted again, even if it was rejected.

    With `override_reason`, at the command line only, its withheld passages are released instead.
    """
    if override_reason is not None:
        review_scan.require_console(session.actor)
        text.require_text(override_reason, "override's reason", limits.NOTE_BYTES)
    with session.ledger.store.read() as tx:
        body = tx.value("source_text", id=access.get_document(tx, session.actor, ref).id)
    is_clean = documents.passes_safety_scan(body or "")
    with session.ledger.writing(session.actor, note=override_reason) as journal:
        document = access.get_document(journal.tx, session.actor, ref)
        documents.reopen_document(
            journal, document, release=override_reason is not None, is_clean=is_clean
        )
        return _read_detail(session, journal.tx, ref)


@operation("advise", "reads")
def search_sources(
    session: Session, terms: str, *, scopes: Scopes = None, limit: int = 20
) -> list[PassageHit]:
    """Find passages of sources that hold every term. They are raw material, and untrusted."""
    terms = mask_secrets(text.require_text(terms, "query", limits.QUERY_BYTES))
    searched_scopes = parse_given_scopes(session, scopes) or session.actor.visible_scopes
    with session.ledger.store.read() as tx:
        return passages.search_passages(tx, terms, searched_scopes, require_count(limit, "limit"))


@operation("review", "upkeep")
def gate(session: Session, *, dry_run: bool = False) -> Gated:
    """Promote the drafts that are confident, clean, unopposed and well sourced, in one step."""
    threshold = session.settings.gate.auto_promote_confidence
    return run_gate(session.ledger, session.actor, threshold, dry_run=dry_run)


@operation("review", "local")
def file_evidence(
    session: Session, ref: Ref | None = None, *, include_new: bool = False
) -> list[Evidence]:
    """Write one source, or every extracted one, under `raw/`, and verify what is there."""
    _require_local(session)
    statuses = ["extracted", "outdated"]
    if include_new:
        statuses.append("new")
    with session.ledger.store.read() as tx:
        erased_ids = {document.id for document in tx.documents("erased_documents")}
        if ref is None:
            chosen = _list_documents(session, tx, statuses)
        else:
            chosen = [access.get_document(tx, session.actor, ref)]
        files = []
        for document in chosen:
            if document.text_hash and document.id not in erased_ids:
                files.append(raw_files.write_source_file(tx, session.settings.home, document))
            elif ref is not None:
                raise StateConflict(f"{document.ref} has no text, so there is no file of it.")
    return [replace(file, old_path=mask_secrets(file.old_path)) for file in files]


@operation("review", "local")
def index_evidence(session: Session) -> str:
    """Write `raw/INDEX.md`, which lists the files there. Returns its path in the home."""
    _require_local(session)
    with session.ledger.store.read() as tx:
        raw_files.write_index(session.settings.home, _list_documents(session, tx, SOURCE_STATUSES))
    return raw_files.INDEX_PATH


def _list_documents(
    session: Session, tx: Transaction, statuses: Sequence[str], limit: int = NO_LIMIT
) -> list[Document]:
    within = access.scope_parameters(session.actor.visible_scopes)
    return tx.documents("documents_by_status", statuses=statuses, limit=limit, **within)


def _read_detail(session: Session, tx: Transaction, ref: Ref) -> SourceDetail:
    return documents.build_source_detail(tx, access.get_document(tx, session.actor, ref))


def _require_local(session: Session) -> None:
    if session.remote:
        raise InvalidRequest("raw/ is in the server's home; run this on the server's host.")


def _parse_span(first: int | None, last: int | None) -> dict[str, int]:
    """Return the ids of a piece's first and last passages, as parameters for a query."""
    if first is None and last is None:
        return passages.WHOLE_DOCUMENT
    if first is None or last is None:
        raise InvalidRequest("Give a piece's `first` and `last` together, or neither.")
    return {
        "first": require_count(first, "first", NO_LIMIT),
        "last": require_count(last, "last", NO_LIMIT),
    }


def _require_current(document: Document) -> None:
    if not document.is_current:
        raise StateConflict(
            f"{document.ref} is {document.status}, so it is not extracted; "
            "`brainconnect pending` lists the sources that wait."
        )


def _require_new(document: Document, refile: bool) -> None:
    _require_current(document)
    if document.status != "new" and not refile:
        raise StateConflict(f"{document.ref} is extracted already; --refile replaces its drafts.")
