"""Blacks a passage out of a stored source, and leaves the rest as evidence for other entries.

Every character keeps its position. So lines keep their numbers, and a restore can repeat the cuts
of several erasures in any order.
"""

import json
import re
from collections.abc import Sequence

from brainconnect.core.ledger.indexes import hash_passage_terms
from brainconnect.core.ledger.sources import hash_content
from brainconnect.core.model.document import Document
from brainconnect.core.model.quotation import BLACK, Span
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.sources import passages


def black_out(text: str, spans: Sequence[Span]) -> str:
    """Return the text with every character in the spans, but line breaks, replaced by a block."""
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if end > position:
            start = max(start, position)
            pieces += [text[position:start], re.sub(".", BLACK, text[start:end])]
            position = end
    return "".join([*pieces, text[position:]])


def cut_source(tx: Transaction, source_id: int, spans: Sequence[Span]) -> None:
    """Black the spans out of a stored source, and out of its passages if it is a document."""
    content = black_out(tx.value("source_text", id=source_id), spans)
    if documents := tx.documents("documents_by_id", ids=[source_id]):
        tx.run("set_source_text", id=source_id, content=content, hash=None)
        _cut_document(tx, documents[0], content)
        return
    # Two versions of a file may now read the same, and no two may have one hash.
    while tx.rows("source_with_same_hash", id=source_id, hash=hash_content(content)):
        content += "\n"
    tx.run("set_source_text", id=source_id, content=content, hash=hash_content(content))


def drop_summary(tx: Transaction, source_id: int) -> None:
    """Remove what a model said of a document."""
    for document in tx.documents("documents_by_id", ids=[source_id]):
        _reset_about(tx, document, document.hashes_since_cut)


def _cut_document(tx: Transaction, document: Document, content: str) -> None:
    """Bring all that was made from a document in line with its redacted `content`."""
    changed_texts = {}
    position = 0
    stored = passages.read_passages(tx, "passages_of", id=document.id, **passages.WHOLE_DOCUMENT)
    for passage in stored:
        text = content[position : position + len(passage.text)]
        position += len(text)
        if text != passage.text:
            changed_texts[passage.id] = text
    tx.run("drop_terms_of_passages", ids=list(changed_texts))
    for passage_id, text in changed_texts.items():
        tx.run("set_passage_text", id=passage_id, text=text)
        terms = hash_passage_terms(text)
        tx.run_many("add_passage_term", ({"term": term, "id": passage_id} for term in terms))
    # An original cannot be cut, and a summary or an escalation may have the passage in other words.
    for statement in ("drop_original", "forget_original", "drop_escalations_of"):
        tx.run(statement, id=document.id)
    earlier_hashes = document.hashes_since_cut or [document.hash]
    _reset_about(tx, document, [*earlier_hashes, hash_content(content)])


def _reset_about(tx: Transaction, document: Document, hashes: Sequence[str]) -> None:
    """Empty a document's `about` of all but the hashes that its text has had since it was cut."""
    about = {document.cut_key: hashes} if hashes else {}
    tx.run("set_document_about", id=document.id, about=json.dumps(about))
