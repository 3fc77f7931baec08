"""Finds an entry's copies in the stored sources that it came from."""

from collections.abc import Iterator
from typing import NamedTuple

from brainconnect.core.ledger import versions
from brainconnect.core.model.entry import Citation, Entry
from brainconnect.core.model.quotation import Quotation, Span, find_words
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.erasure.places import Source, read_sources
from brainconnect.features.erasure.redaction import black_out

# In other imported files, an entry's tags and data may be apart from its text.
_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")


class Copy(NamedTuple):
    source: Source
    # Where the entry is in it. With none, the whole source has to go.
    spans: list[Span]


def find_copies(tx: Transaction, entry: Entry) -> list[Copy]:
    """The sources that the entry was taken from, and the other versions of them that have it."""
    found = {}
    for citation in tx.citations([entry.id])[entry.id]:
        for cited in read_sources(tx, [citation.source_id], besides=entry.id):
            if not _is_origin(cited, entry, citation):
                continue
            wordings = _wordings(tx, entry, citation)
            for source in (cited, *_versions_holding(tx, cited, entry, wordings)):
                found[source.id] = Copy(source, _locate(tx, source, entry, wordings))
    return [found[source_id] for source_id in sorted(found)]


def find_blanked(tx: Transaction, entry_id: int) -> list[Source]:
    """The sources of an erased entry, and the other versions of them, whose text is gone."""
    ids = [citation.source_id for citation in tx.citations([entry_id])[entry_id]]
    ids += [version for one in ids for (version,) in tx.rows("other_versions_of_source", id=one)]
    return [source for source in read_sources(tx, ids) if source.content is None]


def own_words(tx: Transaction, entry: Entry) -> str:
    """The entry's text as others would quote it, without the headings that an import added."""
    passages = (_without_headings(entry.text, one) for one in tx.citations([entry.id])[entry.id])
    return next(filter(None, passages), entry.text)


def _without_headings(text: str, citation: Citation) -> str | None:
    """The passage alone, if an import put its title and headings before it."""
    if not citation.location:
        return None
    if citation.heading and text.startswith(f"{citation.heading}: "):
        return text.removeprefix(f"{citation.heading}: ")
    before, _, passage = text.partition(": ")
    headings = find_words(f"{citation.title or ''} {citation.heading or ''}")
    return passage if passage and find_words(before) <= headings else None


def _is_origin(source: Source, entry: Entry, citation: Citation) -> bool:
    """Any proposer may name any source as its own, which must not be enough to erase that."""
    if citation.evidence_type in ("extracted", "quoted") or source.is_capture:
        return True
    if Quotation(entry.text).is_in(source.content or ""):
        return True
    # An edit inherits the citation of the entry that it rewords, with its place in the source.
    return citation.evidence_type == "derived" and citation.pointer is not None


def _wordings(tx: Transaction, entry: Entry, citation: Citation) -> list[Quotation]:
    """The ways in which the source may have the entry."""
    texts = [entry.text]
    if citation.evidence_type == "derived":
        texts += [one.text for one in versions.find_other_versions(tx, entry) if one.id < entry.id]
    texts += [passage for text in texts if (passage := _without_headings(text, citation))]
    if citation.evidence_type in ("extracted", "derived") and citation.pointer:
        texts.append(citation.pointer)
    return [Quotation(text) for text in texts]


def _versions_holding(
    tx: Transaction, cited: Source, entry: Entry, wordings: list[Quotation]
) -> Iterator[Source]:
    # Links and tables are not quotations of what is imported from them, so words are compared too.
    words = find_words(entry.text)
    if cited.content:
        words &= find_words(cited.content)
    if cited.text_hash is not None and any(one.is_in(cited.content or "") for one in wordings):
        # A document may be the only copy, and must not go for having the same words elsewhere.
        words = set()
    for (version_id,) in tx.rows("other_versions_of_source", id=cited.id):
        for version in read_sources(tx, [version_id]):
            text = version.content or ""
            if any(one.is_in(text) for one in wordings) or (words and words <= find_words(text)):
                yield version


def _locate(tx: Transaction, source: Source, entry: Entry, wordings: list[Quotation]) -> list[Span]:
    """Where the entry is in a source. It is empty unless that is certain and the rest is of use."""
    content = source.content or ""
    spans = [span for one in wordings for span in one.find_spans(content)]
    if source.text_hash is None:
        # It is kept only as evidence, and an imported file is still where it was.
        is_shared = tx.rows("cited_by_another", id=source.id, entry_id=entry.id)
        if not (is_shared and source.location.lower().endswith(_MARKDOWN)):
            return []
    return sorted(set(spans)) if find_words(black_out(content, spans)) else []
