"""Imports the Markdown files of our own OKF export and git mirror."""

import re

from brainconnect.core.model import times
from brainconnect.core.model.scope import SCOPE_TYPES
from brainconnect.features.exchange.records import LINKS_END, LINKS_START
from brainconnect.features.importing import documents
from brainconnect.features.importing.documents import (
    File,
    ImportDocument,
    ImportPassage,
    ReadSibling,
)
from brainconnect.features.importing.own_csv import apply_confidence
from brainconnect.features.importing.products import concept_files, know
from brainconnect.features.importing.products.document_builder import DocumentBuilder
from brainconnect.features.importing.products.fields import read_label, read_time
from brainconnect.features.importing.reader_types import FileReader

_PRODUCT = "BrainConnect"
_UID = re.compile(r"(?m)^uid\s*:\s*\W?[0-9a-f]{1,32}\b")
_SCOPED = re.compile(rf"(?m)^scope\s*:\s*\W?(?:global\b|(?:{'|'.join(SCOPE_TYPES)})\s*:)")


def is_fact_file(content: str, *, in_bundle: bool) -> bool:
    """Return whether a file is one of our facts.

    One that a person added to a mirror has no uid, but its scope counts all the same.
    """
    header = concept_files.extract_header(content)
    has_type = bool(concept_files.TYPE_PROPERTY.search(header))
    if has_type and LINKS_START in content:
        return True
    if not _SCOPED.search(header):
        return False
    return in_bundle or (has_type and bool(_UID.search(header)))


def read_fact(
    document: ImportDocument, content: str, role: str | None, date_order: times.DateOrder | None
) -> ImportDocument:
    """Read one file as one fact. In a mirror, `role` is the folder that shows its status."""
    builder = DocumentBuilder(document, _PRODUCT, content)
    properties, body = concept_files.parse_concept(content)
    kind = read_label(properties, "type") or "fact"
    passage = ImportPassage(
        text=_strip_links(body),
        line=concept_files.first_text_line(body),
        scope=read_label(properties, "scope"),
        kind=concept_files.kind_from_type(kind),
        tags=concept_files.read_concept_tags(properties, kind),
        key=read_label(properties, "key"),
        external_id=read_label(properties, "external_id"),
        thread=read_label(properties, "thread"),
        valid_from=read_time(properties, "valid_from", date_order),
        valid_until=read_time(properties, "valid_until", date_order),
    )
    passage = apply_confidence(passage, properties.get("confidence"))
    # It only repeats the end of the validity.
    properties.pop("stale_after", None)
    builder.add(know.apply_folder_status(passage, role or "curated", properties, date_order))
    return builder.build(content=content)


def _strip_links(body: str) -> str:
    """Remove the generated links. They are the last block, since a fact may quote the markers."""
    fact, marker, block = body.rpartition(LINKS_START)
    _, end, after = block.partition(LINKS_END)
    return f"{fact.rstrip()}\n{after}".strip() if marker and end else body.strip()


def _read_file(
    document: ImportDocument,
    file: File,
    date_order: times.DateOrder | None,
    _read_sibling: ReadSibling,
) -> ImportDocument:
    # A mirror has the same folders as a know repository, and is recognised as one.
    role = file.role if file.product == "know" else None
    return read_fact(document, file.text, role, date_order)


READER = FileReader(
    recognises=lambda file: is_fact_file(file.text, in_bundle=file.product in ("know", "OKF")),
    suffixes=documents.MARKDOWN_SUFFIXES,
    read=_read_file,
)
