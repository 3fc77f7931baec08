"""Which stored sources hold a copy of an entry because the entry came from them."""

from collections.abc import Iterator

from brainconnect.domain.entry import Citation, Entry
from brainconnect.domain.quotation import Quotation, words_in
from brainconnect.ledger.erasure.places import Source, read_sources
from brainconnect.store.transaction import Transaction


def find_copies(tx: Transaction, entry: Entry) -> list[Source]:
    """The sources that the entry was taken from, and the other versions of them that have it."""
    found = {}
    for citation in tx.citations([entry.id])[entry.id]:
        for cited in read_sources(tx, [citation.source_id], besides=entry.id):
            if _is_origin(cited, entry, citation):
                found[cited.id] = cited
                found |= {one.id: one for one in _versions_holding(tx, cited, entry, citation)}
    return [found[source_id] for source_id in sorted(found)]


def find_blanked(tx: Transaction, entry_id: int) -> list[Source]:
    """The sources of an erased entry, and the other versions of them, whose text is gone."""
    ids = [citation.source_id for citation in tx.citations([entry_id])[entry_id]]
    ids += [version for one in ids for (version,) in tx.rows("other_versions_of_source", id=one)]
    return [source for source in read_sources(tx, ids) if source.content is None]


def _is_origin(source: Source, entry: Entry, citation: Citation) -> bool:
    """Any proposer may name any source as its own, which must not be enough to erase that."""
    if citation.evidence_type in ("extracted", "quoted") or source.is_capture:
        return True
    if Quotation(entry.text).is_in(source.content or ""):
        return True
    # An edit inherits the citation of the entry that it rewords, with its place in the source.
    return citation.evidence_type == "derived" and citation.pointer is not None


def _versions_holding(
    tx: Transaction, cited: Source, entry: Entry, citation: Citation
) -> Iterator[Source]:
    # An entry has its passage without the markup and under a heading, so words are compared too.
    words = words_in(entry.text)
    if cited.content:
        words &= words_in(cited.content)
    quotations = [Quotation(entry.text)]
    if citation.evidence_type != "quoted" and citation.pointer:
        quotations.append(Quotation(citation.pointer))
    for (version_id,) in tx.rows("other_versions_of_source", id=cited.id):
        for version in read_sources(tx, [version_id]):
            text = version.content or ""
            if any(one.is_in(text) for one in quotations) or (words and words <= words_in(text)):
                yield version
