"""Checks that each stored source is still the text, or the file, that its hash was made from."""

from collections.abc import Iterator

from brainconnect.ledger import passages
from brainconnect.ledger.documents import digest
from brainconnect.ledger.source_pages import source_id_pages
from brainconnect.ledger.sources import hash_of
from brainconnect.store.transaction import Transaction


def source_problems(tx: Transaction) -> Iterator[str]:
    for ids in source_id_pages(tx):
        for source_id, content, own_hash, text_hash, file_hash in tx.rows("source_hashes", ids=ids):
            if text_hash is not None:
                yield from _document_problems(tx, source_id, content or "", text_hash, file_hash)
            elif content is not None and hash_of(content) != own_hash:
                yield f"the text of source_{source_id} differs from its hash"


def _document_problems(
    tx: Transaction, source_id: int, content: str, text_hash: str, original_hash: str | None
) -> Iterator[str]:
    # A page that could not be fetched has no text, and no hash of it.
    if (content and hash_of(content)) != text_hash:
        yield f"the text of source_{source_id} differs from its hash"
    else:
        stored = passages.read(tx, "passages_of", id=source_id, **passages.WHOLE)
        if "".join(passage.text for passage in stored) != content:
            yield f"the passages of source_{source_id} differ from its text"
    original = tx.value("original_of", id=source_id)
    if (original and digest(bytes(original))) != original_hash:
        yield f"the file of source_{source_id} differs from its hash"
