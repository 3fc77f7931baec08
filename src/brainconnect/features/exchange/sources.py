"""Exports and imports added documents. An imported one is screened as if it were added anew."""

import base64
import binascii
import json
from collections.abc import Mapping

from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.journal import Journal, mask_label, mask_note
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.document import Document
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.citations import assign_ids
from brainconnect.features.exchange.records import ExportedSource
from brainconnect.features.sources import documents, passages


def export_source(tx: Transaction, document: Document) -> ExportedSource:
    """Return a document as a record for export, with its secrets masked."""
    [(_, digest, _)] = tx.rows("source_stamps", ids=[document.id])
    original = tx.value("original_of", id=document.id)
    stored_passages = passages.read_passages(
        tx, "passages_of", id=document.id, **passages.WHOLE_DOCUMENT
    )
    draft_links = tx.draft_links("drafts_of_source", id=document.id)
    return ExportedSource(
        id=document.id,
        origin=document.origin,
        location=mask_secrets(document.location),
        title=mask_secrets(document.title),
        status=document.status,
        recorded_at=document.recorded_at,
        hash=digest,
        scope=document.scope,
        url=mask_secrets(document.url) if document.url else document.url,
        mime_type=document.mime_type,
        author=document.author,
        by_hand=bool(document.by_hand),
        file_hash=document.file_hash,
        previous_id=document.previous_id,
        about=Screen("memory_recall").field(document.about),
        content=mask_secrets(tx.value("source_text", id=document.id) or ""),
        original=base64.b64encode(original).decode() if original else None,
        read=tuple(index for index, passage in enumerate(stored_passages) if passage.done),
        drafts=tuple((link.entry_id, link.confidence, bool(link.created)) for link in draft_links),
        escalations=tuple(tx.rows("escalations_of", id=document.id)),
    )


def prepare_source(source: ExportedSource) -> documents.PreparedDocument:
    """Screen an incoming source and split it into passages. This is slow, and needs no lock."""
    try:
        original = base64.b64decode(source.original or "", validate=True)
    except (binascii.Error, ValueError):
        raise InvalidRequest("The source's original is not base64; export it again.") from None
    if not source.content:
        return documents.prepare_empty_document(_clean_label(source.title))
    return documents.prepare_document(
        source.content,
        title=source.title,
        mime_type=source.mime_type,
        file_hash=_clean_label(source.file_hash),
        original=original or None,
    )


def import_source(
    journal: Journal,
    source: ExportedSource,
    prepared: documents.PreparedDocument,
    earlier_ids: Mapping[int, int],
    *,
    trusted: bool,
) -> tuple[int, bool]:
    """Store a source unless it is here already. Return our id for it, and whether it is new.

    `earlier_ids` has our id for each of the sender's sources that came before this one.
    """
    tx = journal.tx
    scope = journal.actor.require_scope(drafts.parse_storable_scope(source.scope))
    where = {"origin": _clean_label(source.origin), "location": _clean_location(source.location)}
    if known_id := tx.value("find_source", hash=_clean_label(source.hash), **where):
        return known_id, False
    is_taken = 0 < source.id < 2**31 and tx.value("source_exists", id=source.id)
    [source_id] = assign_ids(
        [source.id], [source.id] if is_taken else [], tx.value("next_source_id")
    )
    has_other_version = tx.rows("document_at", location=where["location"], scope=scope)
    tx.run(
        "add_source",
        **where,
        id=source_id,
        hash=_clean_label(source.hash),
        title=prepared.title,
        recorded_at=times.parse(source.recorded_at, "time") or journal.now,
        content=prepared.text,
    )
    documents.insert_document(
        tx,
        source_id,
        prepared,
        scope=scope,
        url=_clean_location(source.url) if source.url else source.url,
        author=_clean_label(source.author) if trusted else journal.actor.name,
        # The gate trusts documents that a person added, so an untrusted file cannot claim that.
        by_hand=int(trusted and source.by_hand),
        previous_id=earlier_ids.get(source.previous_id or 0),
        about=json.dumps(Screen("memory_candidate").field(dict(source.about))),
    )
    read_indexes = set(source.read)
    read_texts = {cut.text for index, cut in enumerate(prepared.cuts) if index in read_indexes}
    passages.store_passages(tx, source_id, prepared.cuts, read_texts)
    status = "outdated" if has_other_version else source.status
    tx.run("set_source_status", id=source_id, status=status)
    for escalation_status, reason, proposal in source.escalations:
        tx.run(
            "carry_escalation",
            source_id=source_id,
            status=text.parse_choice(escalation_status, "escalation status", ("open", "closed")),
            reason=mask_note(reason) or "",
            proposal=mask_note(proposal),
        )
    return source_id, True


def link_drafts(
    tx: Transaction, source_id: int, source: ExportedSource, entry_ids: Mapping[int, int]
) -> None:
    """Record which entries were drafted from a source.

    Call it only for a trusted export, because the gate takes a draft's quote as checked.
    """
    for entry_id, confidence, created in source.drafts:
        if entry_id in entry_ids:
            tx.run(
                "add_draft",
                entry_id=entry_ids[entry_id],
                source_id=source_id,
                confidence=confidence,
                created=int(created),
            )


def _clean_label(value: str) -> str:
    return mask_label(value, "source's label") or ""


def _clean_location(value: str) -> str:
    return mask_secrets(text.clean_text(value, "source's location", limits.NOTE_BYTES))
