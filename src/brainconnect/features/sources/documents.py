"""Stores raw material, and keeps track of its versions."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from brainconnect.core.ledger import feedback, review, sources
from brainconnect.core.ledger.journal import Journal, mask_label
from brainconnect.core.model import limits, text
from brainconnect.core.model.display import take_start
from brainconnect.core.model.document import Document, SourceStatus
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.safety.screen import mask_secrets, screen_source
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.sources import passages
from brainconnect.features.sources.quotes import QuoteFinder
from brainconnect.features.sources.records import Added, Outcome, SourceDetail

_TITLE_CHARACTERS = 150


@dataclass(frozen=True, kw_only=True)
class SourceLocation:
    """Where material came from, and where it goes. Nothing in it holds a secret."""

    name: str
    location: str
    url: str | None
    origin: str
    scope: str
    by_hand: bool


@dataclass(frozen=True, kw_only=True)
class PreparedDocument:
    """Screened and cut up, which is the slow part, before the write lock is taken."""

    title: str
    mime_type: str
    text: str
    cuts: list[passages.NewPassage]
    file_hash: str
    original: bytes | None
    warnings: list[str]


def prepare_document(
    body: str, *, title: str, mime_type: str, file_hash: str | None, original: bytes | None
) -> PreparedDocument:
    body = text.require_text(body, "source's text", limits.SOURCE_TEXT_BYTES)
    clean, orders, had_secret = screen_source(body)
    title = (
        mask_label(take_start(" ".join(title.split()), _TITLE_CHARACTERS), "title") or "Untitled"
    )
    warnings = []
    if had_secret:
        warnings.append(f"A secret was masked{', so the original is not kept' * bool(original)}.")
    if orders:
        warnings.append("Part of it is withheld from search and from the model by the safety scan.")
    return PreparedDocument(
        # A title goes to the model, and with every fact to its reader.
        title="Untitled" if screen_source(title)[1] else title,
        mime_type=mask_label(mime_type, "media type") or "text/plain",
        text=clean,
        cuts=passages.split_passages(clean, orders),
        file_hash=file_hash or sources.hash_content(clean),
        original=None if had_secret or orders else original,
        warnings=warnings,
    )


def prepare_empty_document(title: str) -> PreparedDocument:
    return PreparedDocument(
        title=take_start(title, _TITLE_CHARACTERS),
        mime_type="",
        text="",
        cuts=[],
        file_hash="",
        original=None,
        warnings=[],
    )


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def find_current_version(tx: Transaction, place: SourceLocation) -> Document | None:
    found = tx.documents("document_at", location=place.location, scope=place.scope)
    return found[0] if found else None


def is_known_for(document: Document, place: SourceLocation) -> bool:
    """What was erased comes back only if a person adds it again, and never from a folder."""
    return document.status != "erased" or not place.by_hand


def add_document(journal: Journal, place: SourceLocation, material: PreparedDocument) -> Added:
    tx, text_hash = journal.tx, sources.hash_content(material.text)
    earlier = find_current_version(tx, place)
    if earlier and earlier.text_hash == text_hash and is_known_for(earlier, place):
        update_document(tx, earlier._replace(file_hash=material.file_hash))
        return build_added(place, "unchanged", earlier)
    if earlier and earlier.status == "rejected":
        return build_added(place, "skipped", earlier, f"Skipped: {earlier.ref} was rejected.")
    same_text = tx.documents("document_with_text", text_hash=text_hash, scope=place.scope)
    twins = [one for one in same_text if is_known_for(one, place)]
    document = twins[0] if twins else _store(journal, place, material, text_hash, earlier)
    rechecks = _outdate(journal, earlier, document) if earlier else ()
    if twins:
        return build_added(place, "known", document, None, rechecks)
    outcome: Outcome = "updated" if earlier and earlier.text_hash else "added"
    return build_added(place, outcome, document, " ".join(material.warnings) or None, rechecks)


def add_empty_document(journal: Journal, place: SourceLocation, problem: str | None) -> Added:
    """Remember an address that gave no text of its own."""
    if not (document := find_current_version(journal.tx, place)):
        document = _store(journal, place, prepare_empty_document(place.name), "", None)
    if not document.text_hash:
        set_status(journal.tx, document, "failed" if problem else "extracted")
        update_document(journal.tx, document, problem=problem or "Another source has its text.")
    return build_added(place, "failed" if problem else "known", document, problem)


def build_added(
    place: SourceLocation,
    outcome: Outcome,
    document: Document | None = None,
    warning: str | None = None,
    rechecks: tuple[int, ...] = (),
) -> Added:
    return Added(
        file=place.name,
        outcome=outcome,
        origin=place.origin,
        source_id=document and document.id,
        mime_type=document and document.mime_type,
        warning=warning,
        rechecks=rechecks,
    )


def insert_document(
    tx: Transaction, source_id: int, material: PreparedDocument, **columns: Any
) -> None:
    """Make a new source a document, with its original. Its passages are stored apart."""
    tx.run(
        "add_document",
        **columns,
        source_id=source_id,
        mime_type=material.mime_type,
        file_hash=material.file_hash,
        text_hash=material.text and sources.hash_content(material.text),
        original_hash=material.original and hash_bytes(material.original),
    )
    if material.original:
        tx.run("add_original", id=source_id, content=material.original)


def update_document(tx: Transaction, document: Document, **about: Any) -> None:
    merged = {name: value for name, value in (document.about | about).items() if value}
    tx.run(
        "set_document",
        id=document.id,
        about=json.dumps(merged),
        file_hash=document.file_hash,
        by_hand=document.by_hand,
    )


def set_status(tx: Transaction, document: Document, status: SourceStatus) -> None:
    tx.run("set_source_status", id=document.id, status=status)


def refresh_status(tx: Transaction, document: Document) -> SourceStatus:
    """A source is new for as long as it has a passage that a model may read and has not."""
    [(total, unread, withheld)] = tx.rows("count_passages", id=document.id)
    status: SourceStatus = "new" if unread else "quarantined" if withheld == total else "extracted"
    set_status(tx, document, status)
    return status


def reject_document(journal: Journal, document: Document) -> None:
    """Its pending drafts go with it, unless another source that stands has them too."""
    tx = journal.tx
    if not (document.is_current or document.status == "quarantined"):
        raise StateConflict(f"{document.ref} is {document.status}, so there is nothing to reject.")
    set_status(tx, document, "rejected")
    journal.append("source_rejected", {"source": document.id}, note=journal.note)
    for drawn in tx.draft_links("drafts_of_source", id=document.id):
        entry = tx.entry(drawn.entry_id)
        everywhere = tx.draft_links("drafts_of_entries", ids=[entry.id])
        backers = tx.documents("documents_by_id", ids=[one.source_id for one in everywhere])
        is_backed = any(one.is_current for one in backers)
        is_draft = entry.status == "pending" and any(one.created for one in everywhere)
        if is_draft and not is_backed and journal.actor.sees(entry.scope):
            with journal.deciding(entry.id):
                review.reject(journal, entry, note=f"{document.ref} was rejected")


def passes_safety_scan(text: str) -> bool:
    """For what was withheld because an engine could not run, or under an older rule."""
    _, orders, has_secret = screen_source(text)
    return not (orders or has_secret)


def reopen_document(journal: Journal, document: Document, *, release: bool, is_clean: bool) -> None:
    tx = journal.tx
    if document.status not in ("new", "extracted", "quarantined", "rejected"):
        raise StateConflict(f"{document.ref} is {document.status}; add its file or page again.")
    if not release:
        tx.run("mark_passages", id=document.id, done=0, **passages.WHOLE_DOCUMENT)
        if is_clean:
            tx.run("release_passages", id=document.id)
    elif not tx.run("release_passages", id=document.id):
        raise InvalidRequest(f"Nothing of {document.ref} is withheld; leave the override out.")
    action = "source_safety_overridden" if release else "source_reopened"
    journal.append(action, {"source": document.id}, note=journal.note)
    update_document(tx, document, problem=None)
    refresh_status(tx, document)


def build_source_detail(tx: Transaction, document: Document) -> SourceDetail:
    [(total, unread, withheld)] = tx.rows("count_passages", id=document.id)
    about = document.about
    return SourceDetail(
        id=document.id,
        title=mask_secrets(document.title),
        path=mask_secrets(document.location),
        url=document.url and mask_secrets(document.url),
        origin=document.origin,
        scope=document.scope,
        status=document.status,
        mime_type=document.mime_type,
        hash=document.original_hash or document.text_hash,
        ingested_at=document.recorded_at,
        author=document.author,
        category=about.get("category"),
        tags=tuple(about.get("tags", ())),
        passages=total,
        unread=unread,
        withheld=withheld,
        previous=document.previous_id,
        summary=about.get("summary") and mask_secrets(about["summary"]),
        questions=tuple(map(mask_secrets, about.get("questions", ()))),
        problem=about.get("problem"),
    )


def _store(
    journal: Journal,
    place: SourceLocation,
    material: PreparedDocument,
    text_hash: str,
    earlier: Document | None,
) -> Document:
    tx, previous_id = journal.tx, earlier and earlier.id
    source_id = sources.add_source(
        journal,
        # The same text may come back as a later version, or into another scope.
        digest=sources.hash_content(f"{place.scope}\n{journal.next_seq}\n{text_hash}"),
        origin=place.origin,
        location=place.location,
        title=material.title,
        content=material.text,
    )
    insert_document(
        tx,
        source_id,
        material,
        scope=place.scope,
        url=place.url,
        author=journal.actor.name,
        by_hand=int(place.by_hand),
        previous_id=previous_id,
        about="{}",
    )
    old = passages.read_passages(tx, "passages_of", id=previous_id or 0, **passages.WHOLE_DOCUMENT)
    passages.store_passages(tx, source_id, material.cuts, {one.text for one in old if one.done})
    journal.append("source_added", {"source": source_id, "previous": previous_id})
    [document] = tx.documents("documents_by_id", ids=[source_id])
    return document._replace(status=refresh_status(tx, document))


def _outdate(journal: Journal, earlier: Document, later: Document) -> tuple[int, ...]:
    """Queue the trusted facts for a re-check. Drafts whose quote is still there move on."""
    tx = journal.tx
    set_status(tx, earlier, "outdated")
    journal.append("source_outdated", {"source": earlier.id})
    quotable = QuoteFinder(
        passages.read_passages(tx, "passages_of", id=later.id, **passages.WHOLE_DOCUMENT)
    )
    drawn = {one.entry_id: one for one in tx.draft_links("drafts_of_source", id=earlier.id)}
    rechecks = []
    for entry in tx.entries("entries_citing", id=earlier.id):
        [old] = [c for c in tx.citations([entry.id])[entry.id] if c.source_id == earlier.id]
        if found := quotable.find(old.pointer or ""):
            tx.run(
                "add_citation",
                entry_id=entry.id,
                source_id=later.id,
                evidence_type=old.evidence_type,
                reviewed=0,
                heading=f"{later.title}:{found.line}",
                pointer=old.pointer,
            )
            if entry.id in drawn:
                tx.run("add_draft", **drawn[entry.id]._replace(source_id=later.id)._asdict())
        if entry.status == "promoted":
            fate = "is still in it" if found else "is no longer in it"
            note = f"Its source has changed (now {later.ref}), and the quote {fate}."
            feedback.record_feedback(journal, "stale", entry=entry, actor_type="tool", note=note)
            rechecks += [entry.id] * journal.actor.sees(entry.scope)
    return tuple(rechecks)
