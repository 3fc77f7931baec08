"""Checks that each stored source is still the text, or the file, that its hash was made from."""

from collections.abc import Iterator

from brainconnect.core.ledger import passages
from brainconnect.core.ledger.source_pages import source_id_pages
from brainconnect.core.ledger.sources import hash_of
from brainconnect.core.model.document import Document
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.sources.documents import hash_bytes


def source_problems(tx: Transaction) -> Iterator[str]:
    for ids in source_id_pages(tx):
        documents = {one.id: one for one in tx.documents("documents_by_id", ids=ids)}
        for source_id, content, own_hash in tx.rows("source_hashes", ids=ids):
            if source_id in documents:
                yield from _document_problems(tx, documents[source_id], content or "")
            elif content is not None and hash_of(content) != own_hash:
                yield f"the text of source_{source_id} differs from its hash"


def _document_problems(tx: Transaction, document: Document, content: str) -> Iterator[str]:
    text_hash = document.hash if document.hashes_since_cut else document.text_hash
    stored = passages.read(tx, "passages_of", id=document.id, **passages.WHOLE)
    # A page that could not be fetched has no text, and no hash of it.
    if (content and hash_of(content)) != text_hash:
        yield f"the text of {document.ref} differs from its hash"
    elif "".join(passage.text for passage in stored) != content:
        yield f"the passages of {document.ref} differ from its text"
    original = tx.value("original_of", id=document.id)
    if (original and hash_bytes(bytes(original))) != document.original_hash:
        yield f"the file of {document.ref} differs from its hash"
