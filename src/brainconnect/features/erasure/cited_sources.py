"""Finds an entry's text in the stored sources that it came from."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from brainconnect.core.ledger import versions
from brainconnect.core.model.entry import Citation, Entry
from brainconnect.core.model.quotation import Quotation, Span, find_words
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.erasure.places import SourceRow, read_sources
from brainconnect.features.erasure.redaction import black_out

# Only these imported files can lose a passage and keep the rest. In other formats, an entry's tags
# and data may lie apart from its text.
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
_HEADING = re.compile(r"#{1,6} ")


class Origin(NamedTuple):
    """A stored source that an entry was taken from."""

    source: SourceRow
    # Where the entry is in it. With none, the whole source has to go.
    spans: list[Span]


def find_origins(tx: Transaction, entry: Entry) -> list[Origin]:
    """Return the sources that an entry was taken from, and their other versions that hold it."""
    origins = {}
    for citation in _read_citations(tx, entry.id):
        for cited in read_sources(tx, [citation.source_id], besides=entry.id):
            if not _is_origin(cited, entry, citation):
                continue
            wordings = _list_wordings(tx, entry, citation)
            if not _quotes_any(cited.content or "", wordings):
                wordings.append(Quotation(_read_lines_of_passage(tx, entry, citation, cited)))
            for source in (cited, *_find_versions_holding(tx, cited, entry, wordings)):
                origins[source.id] = Origin(source, _find_spans_to_cut(tx, source, entry, wordings))
    return [origins[source_id] for source_id in sorted(origins)]


def find_blanked_sources(tx: Transaction, entry_id: int) -> list[SourceRow]:
    """Return those of an erased entry's sources, and of their other versions, that have no text."""
    cited_ids = [citation.source_id for citation in _read_citations(tx, entry_id)]
    ids = list(cited_ids)
    for source_id in cited_ids:
        ids += _read_other_version_ids(tx, source_id)
    return [source for source in read_sources(tx, ids) if source.content is None]


def read_quotable_text(tx: Transaction, entry: Entry) -> str:
    """Return the entry's text as others would quote it: without headings that an import added."""
    for citation in _read_citations(tx, entry.id):
        if passage := _strip_headings(entry.text, citation):
            return passage
    return entry.text


def _read_citations(tx: Transaction, entry_id: int) -> Sequence[Citation]:
    return tx.citations([entry_id])[entry_id]


def _read_other_version_ids(tx: Transaction, source_id: int) -> list[int]:
    return [version_id for (version_id,) in tx.rows("other_versions_of_source", id=source_id)]


def _strip_headings(text: str, citation: Citation) -> str | None:
    """Return the passage alone if an import put its title and headings before it, or else None."""
    if not citation.location:
        return None
    if citation.heading and text.startswith(f"{citation.heading}: "):
        return text.removeprefix(f"{citation.heading}: ")
    prefix, _, passage = text.partition(": ")
    heading_words = find_words(f"{citation.title or ''} {citation.heading or ''}")
    return passage if passage and find_words(prefix) <= heading_words else None


def _is_origin(source: SourceRow, entry: Entry, citation: Citation) -> bool:
    """Return whether the entry really came from a source that it cites.

    Any proposer may cite any source, which must not be enough to have that source erased.
    """
    if citation.evidence_type in ("extracted", "quoted") or source.is_capture:
        return True
    if Quotation(entry.text).is_in(source.content or ""):
        return True
    # An edit inherits the citation of the entry that it rewords, with its place in the source.
    return citation.evidence_type == "derived" and citation.pointer is not None


def _list_wordings(tx: Transaction, entry: Entry, citation: Citation) -> list[Quotation]:
    """Return each wording in which the cited source may hold the entry."""
    texts = [entry.text]
    if citation.evidence_type == "derived":
        other_versions = versions.find_other_versions(tx, entry)
        texts += [version.text for version in other_versions if version.id < entry.id]
    without_headings = [_strip_headings(text, citation) for text in texts]
    texts += [text for text in without_headings if text]
    if citation.evidence_type in ("extracted", "derived") and citation.pointer:
        texts.append(citation.pointer)
    return [Quotation(text) for text in texts]


def _read_lines_of_passage(
    tx: Transaction, entry: Entry, citation: Citation, source: SourceRow
) -> str:
    """Return the lines that a document's passage was made of, or "" for any other entry.

    Its links and lead-ins keep it from being a quotation of them. Were the whole source to go
    instead, nothing would stop the file's next change from proposing the passage again.
    """
    passage_ids = [entry_id for (entry_id,) in tx.rows("passages_citing", id=source.id)]
    if entry.id not in passage_ids or not citation.line:
        return ""
    starts = (
        cited.line
        for citations in tx.citations(passage_ids).values()
        for cited in citations
        if cited.source_id == source.id and cited.line > citation.line
    )
    lines = (source.content or "").split("\n")
    lines = lines[citation.line - 1 : min(starts, default=len(lines) + 1) - 1]
    words = find_words(read_quotable_text(tx, entry))
    # The next passage's heading may follow.
    while lines and (_HEADING.match(lines[-1]) or words.isdisjoint(find_words(lines[-1]))):
        lines.pop()
    return "\n".join(lines)


def _find_versions_holding(
    tx: Transaction, cited: SourceRow, entry: Entry, wordings: list[Quotation]
) -> Iterator[SourceRow]:
    """Yield the other versions of a cited source that hold the entry too."""
    # What is imported from a link or a table is not a quotation of it, so words are compared too.
    words = find_words(entry.text)
    if cited.content:
        words &= find_words(cited.content)
    if cited.is_document and _quotes_any(cited.content or "", wordings):
        # A document may be the only copy, and must not go for having the same words elsewhere.
        words = set()
    for version_id in _read_other_version_ids(tx, cited.id):
        for version in read_sources(tx, [version_id]):
            text = version.content or ""
            if _quotes_any(text, wordings) or (words and words <= find_words(text)):
                yield version


def _quotes_any(text: str, wordings: list[Quotation]) -> bool:
    return any(wording.is_in(text) for wording in wordings)


def _find_spans_to_cut(
    tx: Transaction, source: SourceRow, entry: Entry, wordings: list[Quotation]
) -> list[Span]:
    """Return where the entry is in a source, or nothing if the whole source has to go.

    The rest is kept only if the entry's place is certain and what remains is of use.
    """
    content = source.content or ""
    spans = [span for wording in wordings for span in wording.find_spans(content)]
    if not source.is_document:
        # It is kept only as evidence, and an imported file is still where it was.
        is_shared = tx.rows("cited_by_another", id=source.id, entry_id=entry.id)
        if not (is_shared and source.location.lower().endswith(_MARKDOWN_SUFFIXES)):
            return []
    has_words_left = bool(find_words(black_out(content, spans)))
    return sorted(set(spans)) if has_words_left else []
