"""Stores sources, and keeps track of their versions and their status.

A `Document` is a source that was added for extraction, together with its scope, hashes and summary.
"""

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

_MAX_TITLE_CHARACTERS = 150


@dataclass(frozen=True, kw_only=True)
class SourceLocation:
    """Where a source came from, and the scope that it goes to. Secrets in it are masked."""

    # The file's name or the URL, for messages.
    name: str
    # The whole path or the URL. Within a scope, it ties a source's versions together.
    location: str
    url: str | None
    origin: str
    scope: str
    # Whether a person chose it, and it was not picked up from a folder or a bookmark.
    by_hand: bool


@dataclass(frozen=True, kw_only=True)
class PreparedDocument:
    """A source's text, scanned and cut into passages.

    That is the slow part of adding a source, so it is done before the write lock is taken.
    """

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
    """Mask a source's secrets, find any injected orders in it, and cut it into passages.

    The original file is dropped if the scan finds either, since it cannot be masked.
    """
    body = text.require_text(body, "source's text", limits.SOURCE_TEXT_BYTES)
    masked_text, orders, had_secret = screen_source(body)
    short_title = take_start(" ".join(title.split()), _MAX_TITLE_CHARACTERS)
    title = mask_label(short_title, "title") or "Untitled"
    # A title goes to the model, and with every fact to its reader.
    _, orders_in_title, _ = screen_source(title)
    warnings = []
    if had_secret:
        consequence = ", so the original is not kept" if original else ""
        warnings.append(f"A secret was masked{consequence}.")
    if orders:
        warnings.append("Part of it is withheld from search and from the model by the safety scan.")
    return PreparedDocument(
        title="Untitled" if orders_in_title else title,
        mime_type=mask_label(mime_type, "media type") or "text/plain",
        text=masked_text,
        cuts=passages.split_passages(masked_text, orders),
        file_hash=file_hash or sources.hash_content(masked_text),
        original=None if had_secret or orders else original,
        warnings=warnings,
    )


def prepare_empty_document(title: str) -> PreparedDocument:
    """Return a document that has only a title."""
    return PreparedDocument(
        title=take_start(title, _MAX_TITLE_CHARACTERS),
        mime_type="",
        text="",
        cuts=[],
        file_hash="",
        original=None,
        warnings=[],
    )


def hash_bytes(content: bytes) -> str:
    """Return the SHA-256 of some bytes, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def find_current_version(tx: Transaction, place: SourceLocation) -> Document | None:
    """Return the latest version of the source at this location and scope, if there is one."""
    versions = tx.documents("document_at", location=place.location, scope=place.scope)
    return versions[0] if versions else None


def is_known_for(document: Document, place: SourceLocation) -> bool:
    """Return whether a stored document keeps the same text from being added again from `place`.

    An erased one does too, unless a person adds it by hand. So it never comes back from a folder.
    """
    return document.status != "erased" or not place.by_hand


def add_document(journal: Journal, place: SourceLocation, prepared: PreparedDocument) -> Added:
    """Store a source as a new one or a new version, unless the scope has its text already."""
    tx = journal.tx
    text_hash = sources.hash_content(prepared.text)
    earlier = find_current_version(tx, place)
    if earlier and earlier.text_hash == text_hash and is_known_for(earlier, place):
        update_document(tx, earlier._replace(file_hash=prepared.file_hash))
        return build_added(place, "unchanged", earlier)
    if earlier and earlier.status == "rejected":
        return build_added(place, "skipped", earlier, f"Skipped: {earlier.ref} was rejected.")
    for duplicate in tx.documents("document_with_text", text_hash=text_hash, scope=place.scope):
        if is_known_for(duplicate, place):
            rechecks = _replace_version(journal, earlier, duplicate) if earlier else ()
            return build_added(place, "known", duplicate, None, rechecks)
    document = _store_version(journal, place, prepared, text_hash, earlier)
    rechecks = _replace_version(journal, earlier, document) if earlier else ()
    outcome: Outcome = "updated" if earlier and earlier.text_hash else "added"
    return build_added(place, outcome, document, " ".join(prepared.warnings) or None, rechecks)


def add_empty_document(journal: Journal, place: SourceLocation, problem: str | None) -> Added:
    """Record an address that gave no text of its own, so that it is not fetched again.

    Without a `problem`, the reason is that another source has the same text.
    """
    if not (document := find_current_version(journal.tx, place)):
        document = _store_version(journal, place, prepare_empty_document(place.name), "", None)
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
    """Return the record of what became of one file or page."""
    return Added(
        file=place.name,
        outcome=outcome,
        origin=place.origin,
        source_id=document.id if document else None,
        mime_type=document.mime_type if document else None,
        warning=warning,
        rechecks=rechecks,
    )


def insert_document(
    tx: Transaction, source_id: int, prepared: PreparedDocument, **columns: Any
) -> None:
    """Insert the document's row and the original file of a new source, but not its passages."""
    tx.run(
        "add_document",
        **columns,
        source_id=source_id,
        mime_type=prepared.mime_type,
        file_hash=prepared.file_hash,
        text_hash=sources.hash_content(prepared.text) if prepared.text else "",
        original_hash=hash_bytes(prepared.original) if prepared.original else None,
    )
    if prepared.original:
        tx.run("add_original", id=source_id, content=prepared.original)


def update_document(tx: Transaction, document: Document, **about: Any) -> None:
    """Save a document, with these values merged into its `about`. An empty one removes its key."""
    merged = {name: value for name, value in (document.about | about).items() if value}
    tx.run(
        "set_document",
        id=document.id,
        about=json.dumps(merged),
        file_hash=document.file_hash,
        by_hand=document.by_hand,
    )


def set_status(tx: Transaction, document: Document, status: SourceStatus) -> None:
    """Save a source's status."""
    tx.run("set_source_status", id=document.id, status=status)


def refresh_status(tx: Transaction, document: Document) -> SourceStatus:
    """Work out a source's status from its passages, save it and return it."""
    [(total, unread, withheld)] = tx.rows("count_passages", id=document.id)
    status: SourceStatus
    if unread:
        status = "new"
    elif withheld == total:
        status = "quarantined"
    else:
        status = "extracted"
    set_status(tx, document, status)
    return status


def reject_document(journal: Journal, document: Document) -> None:
    """Reject a source, and its pending drafts that no other current source backs."""
    tx = journal.tx
    if not (document.is_current or document.status == "quarantined"):
        raise StateConflict(f"{document.ref} is {document.status}, so there is nothing to reject.")
    set_status(tx, document, "rejected")
    journal.append("source_rejected", {"source": document.id}, note=journal.note)
    for own_link in tx.draft_links("drafts_of_source", id=document.id):
        entry = tx.entry(own_link.entry_id)
        all_links = tx.draft_links("drafts_of_entries", ids=[entry.id])
        backers = tx.documents("documents_by_id", ids=[link.source_id for link in all_links])
        is_backed = any(backer.is_current for backer in backers)
        is_draft = entry.status == "pending" and any(link.created for link in all_links)
        if is_draft and not is_backed and journal.actor.sees(entry.scope):
            with journal.deciding(entry.id):
                review.reject(journal, entry, note=f"{document.ref} was rejected")


def passes_safety_scan(text: str) -> bool:
    """Return whether a source's text passes the scan as it is now.

    A text may have been withheld because an engine could not run, or under an older rule.
    """
    _, orders, has_secret = screen_source(text)
    return not (orders or has_secret)


def reopen_document(journal: Journal, document: Document, *, release: bool, is_clean: bool) -> None:
    """Mark a source's passages unread, or with `release` only its withheld ones.

    `release` overrides the safety scan. Without it, withheld passages are released only if the text
    `is_clean` now.
    """
    tx = journal.tx
    if document.status not in ("new", "extracted", "quarantined", "rejected"):
        raise StateConflict(f"{document.ref} is {document.status}; add its file or page again.")
    if release:
        released = tx.run("release_passages", id=document.id)
        if not released:
            raise InvalidRequest(f"Nothing of {document.ref} is withheld; leave the override out.")
    else:
        tx.run("mark_passages", id=document.id, done=0, **passages.WHOLE_DOCUMENT)
        if is_clean:
            tx.run("release_passages", id=document.id)
    action = "source_safety_overridden" if release else "source_reopened"
    journal.append(action, {"source": document.id}, note=journal.note)
    update_document(tx, document, problem=None)
    refresh_status(tx, document)


def build_source_detail(tx: Transaction, document: Document) -> SourceDetail:
    """Return the public record of a source, with its secrets masked."""
    [(total, unread, withheld)] = tx.rows("count_passages", id=document.id)
    about = document.about
    return SourceDetail(
        id=document.id,
        title=mask_secrets(document.title),
        path=mask_secrets(document.location),
        url=None if document.url is None else mask_secrets(document.url),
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
        summary=mask_secrets(about["summary"]) if about.get("summary") else None,
        questions=tuple(map(mask_secrets, about.get("questions", ()))),
        problem=about.get("problem"),
    )


def _store_version(
    journal: Journal,
    place: SourceLocation,
    prepared: PreparedDocument,
    text_hash: str,
    earlier: Document | None,
) -> Document:
    """Store a source with its passages. Those that were read in `earlier` count as read."""
    tx = journal.tx
    previous_id = earlier.id if earlier else None
    source_id = sources.add_source(
        journal,
        # The same text may come back as a later version, or into another scope.
        digest=sources.hash_content(f"{place.scope}\n{journal.next_seq}\n{text_hash}"),
        origin=place.origin,
        location=place.location,
        title=prepared.title,
        content=prepared.text,
    )
    insert_document(
        tx,
        source_id,
        prepared,
        scope=place.scope,
        url=place.url,
        author=journal.actor.name,
        by_hand=int(place.by_hand),
        previous_id=previous_id,
        about="{}",
    )
    earlier_passages = passages.read_passages(
        tx, "passages_of", id=previous_id or 0, **passages.WHOLE_DOCUMENT
    )
    passages.store_passages(
        tx, source_id, prepared.cuts, {passage.text for passage in earlier_passages if passage.done}
    )
    journal.append("source_added", {"source": source_id, "previous": previous_id})
    [document] = tx.documents("documents_by_id", ids=[source_id])
    return document._replace(status=refresh_status(tx, document))


def _replace_version(journal: Journal, earlier: Document, later: Document) -> tuple[int, ...]:
    """Mark `earlier` outdated, and return the visible facts that now wait for a re-check.

    Every trusted fact that was drawn from it is reported stale. An entry whose quote is still in
    `later` cites that too.
    """
    tx = journal.tx
    set_status(tx, earlier, "outdated")
    journal.append("source_outdated", {"source": earlier.id})
    quote_finder = QuoteFinder(
        passages.read_passages(tx, "passages_of", id=later.id, **passages.WHOLE_DOCUMENT)
    )
    links = {link.entry_id: link for link in tx.draft_links("drafts_of_source", id=earlier.id)}
    rechecks = []
    for entry in tx.entries("entries_citing", id=earlier.id):
        citations = tx.citations([entry.id])[entry.id]
        [old_citation] = [citation for citation in citations if citation.source_id == earlier.id]
        if match := quote_finder.find(old_citation.pointer or ""):
            tx.run(
                "add_citation",
                entry_id=entry.id,
                source_id=later.id,
                evidence_type=old_citation.evidence_type,
                reviewed=0,
                heading=f"{later.title}:{match.line}",
                pointer=old_citation.pointer,
            )
            if entry.id in links:
                tx.run("add_draft", **links[entry.id]._replace(source_id=later.id)._asdict())
        if entry.status == "promoted":
            fate = "is still in it" if match else "is no longer in it"
            note = f"Its source has changed (now {later.ref}), and the quote {fate}."
            feedback.record_feedback(journal, "stale", entry=entry, actor_type="tool", note=note)
            if journal.actor.sees(entry.scope):
                rechecks.append(entry.id)
    return tuple(rechecks)
