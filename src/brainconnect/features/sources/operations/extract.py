"""Reading sources, filing what is drawn from them, and the gate."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import access, review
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
    most = NO_LIMIT if limit is None else min(require_count(limit, "limit", None), NO_LIMIT)
    with session.ledger.store.read() as tx:
        return [
            documents.build_source_detail(tx, one)
            for one in _documents(session, tx, statuses, most)
        ]


@operation("advise", "reads")
def source(session: Session, ref: Ref) -> SourceDetail:
    """Show one source, with its summary and how much of it has been read."""
    with session.ledger.store.read() as tx:
        return documents.build_source_detail(tx, access.get_document(tx, session.actor, ref))


@operation("advise", "reads")
def next_piece(
    session: Session, ref: Ref, *, max_chars: int = 8_000, after: int | None = None
) -> Piece | None:
    """The next unread part of a source, or None. What the safety scan withholds is left out.

    `after` is an earlier piece's `last`, to pass over that piece.
    """
    start = 0 if after is None else require_count(after, "passage to start after", NO_LIMIT)
    max_chars = require_count(max_chars, "number of characters", limits.SOURCE_TEXT_BYTES)
    with session.ledger.store.read() as tx:
        document = access.get_document(tx, session.actor, ref)
        _require_current(document)
        if not (piece := passages.read_next_unread(tx, document.id, max_chars, start)):
            return None
        return Piece(
            source_id=document.id,
            title=mask_secrets(document.title),
            first=piece[0].id,
            last=piece[-1].id,
            text=mask_secrets("".join(one.text for one in piece)),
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
    from brainconnect.features.sources.extraction import (
        archive_drafts,
        check_claims,
        parse_extraction,
        submit_claims,
    )

    span = _span(first, last)
    if refile:
        session.actor.require("review", "file_claims with refile")
    by = mask_label(proposed_by, "proposer's name") or "file-claims"
    with session.ledger.store.read() as tx:
        document = access.get_document(tx, session.actor, ref)
        read = passages.read_passages(tx, "passages_of", id=document.id, **span)
    _require_new(document, refile)
    if first is not None and (not read or (read[0].id, read[-1].id) != (first, last)):
        raise InvalidRequest(f"That is no piece of {document.ref}; see `source read`.")
    if (given := parse_extraction(extraction)).source_id != document.id:
        raise InvalidRequest(f"The extraction's source_id is not {document.id}; check both.")
    ceiling = session.settings.gate.machine_confidence_ceiling
    checked = check_claims(given, document, read, by, ceiling)
    if span == passages.WHOLE_DOCUMENT and checked.dropped and not checked.drafts:
        raise InvalidRequest(f"No fact could be filed. The first: {checked.dropped[0].reason}")
    with session.ledger.writing(session.actor) as journal:
        document = access.get_document(journal.tx, session.actor, ref)
        _require_new(document, refile)
        if refile:
            archive_drafts(journal, document)
        return submit_claims(journal, document, given, checked, span)


@operation("advise", "writes")
def note_problem(session: Session, ref: Ref, problem: str) -> SourceDetail:
    """Record why a source could not be extracted just now."""
    with session.ledger.writing(session.actor, note=problem) as journal:
        document = access.get_document(journal.tx, session.actor, ref)
        if document.status == "new":
            documents.update_document(
                journal.tx, document, problem=f"{journal.now}: {journal.note}"
            )
        return documents.build_source_detail(
            journal.tx, access.get_document(journal.tx, session.actor, ref)
        )


@operation("review", "writes")
def reject_source(session: Session, ref: Ref, *, reason: str | None = None) -> SourceDetail:
    """Keep a source and its later versions from extraction and search; reject its drafts."""
    with session.ledger.writing(session.actor, note=reason) as journal:
        documents.reject_document(journal, access.get_document(journal.tx, session.actor, ref))
        return documents.build_source_detail(
            journal.tx, access.get_document(journal.tx, session.actor, ref)
        )


@operation("review", "writes")
def reopen_source(
    session: Session, ref: Ref, *, override_reason: str | None = None
) -> SourceDetail:
    """Have a source scanned and extracted again, also if it was rejected.

    With `override_reason`, at the command line only, it is its withheld passages that are.
    """
    if override_reason is not None:
        review.require_console(session.actor)
        text.require_text(override_reason, "override's reason", limits.NOTE_BYTES)
    with session.ledger.store.read() as tx:
        body = tx.value("source_text", id=access.get_document(tx, session.actor, ref).id)
    is_clean = documents.passes_safety_scan(body or "")
    with session.ledger.writing(session.actor, note=override_reason) as journal:
        document = access.get_document(journal.tx, session.actor, ref)
        documents.reopen_document(
            journal, document, release=override_reason is not None, is_clean=is_clean
        )
        return documents.build_source_detail(
            journal.tx, access.get_document(journal.tx, session.actor, ref)
        )


@operation("advise", "reads")
def search_sources(
    session: Session, terms: str, *, scopes: Scopes = None, limit: int = 20
) -> list[PassageHit]:
    """Find passages of sources that hold every term. They are raw material, and untrusted."""
    terms = mask_secrets(text.require_text(terms, "query", limits.QUERY_BYTES))
    within = parse_given_scopes(session, scopes) or session.actor.visible_scopes
    with session.ledger.store.read() as tx:
        return passages.search_passages(tx, terms, within, require_count(limit, "limit"))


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
    _require_local(session, "raw/")
    statuses = ("extracted", "outdated", *["new"] * include_new)
    with session.ledger.store.read() as tx:
        erased = {one.id for one in tx.documents("erased_documents")}
        if ref is None:
            chosen = [d for d in _documents(session, tx, statuses) if d.id not in erased]
        else:
            chosen = [access.get_document(tx, session.actor, ref)]
            if chosen[0].id in erased or not chosen[0].text_hash:
                raise StateConflict(f"{chosen[0].ref} has no text, so there is no file of it.")
        filed = [
            raw_files.write_source_file(tx, session.settings.home, one)
            for one in chosen
            if one.text_hash
        ]
    return [replace(one, old_path=mask_secrets(one.old_path)) for one in filed]


@operation("review", "local")
def index_evidence(session: Session) -> str:
    """Write `raw/INDEX.md`, which lists the files there. Returns its path in the home."""
    _require_local(session, "raw/")
    with session.ledger.store.read() as tx:
        raw_files.write_index(session.settings.home, _documents(session, tx, SOURCE_STATUSES))
    return raw_files.INDEX_PATH


def _documents(
    session: Session, tx: Transaction, statuses: Any, limit: int = NO_LIMIT
) -> list[Document]:
    within = access.scope_parameters(session.actor.visible_scopes)
    return tx.documents("documents_by_status", statuses=statuses, limit=limit, **within)


def _require_local(session: Session, what: str) -> None:
    if session.remote:
        raise InvalidRequest(f"{what} is in the server's home; run this on the server's host.")


def _span(first: int | None, last: int | None) -> dict[str, int]:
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
