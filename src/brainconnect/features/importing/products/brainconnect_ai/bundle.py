"""Imports brainconnect-ai's OKF export: a file for each claim, with its status and scope."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from brainconnect.core.model import text
from brainconnect.core.model.entry import CONFIDENCE
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL, parse_scope
from brainconnect.features.importing import documents
from brainconnect.features.importing.documents import (
    ImportDocument,
    ImportPassage,
    ReadSibling,
    mark_retired,
)
from brainconnect.features.importing.products import concept_files
from brainconnect.features.importing.products.brainconnect_ai.claims import (
    CLAIM_STATUSES,
    kind_from_tags,
)
from brainconnect.features.importing.products.document_builder import DocumentBuilder
from brainconnect.features.importing.products.fields import read_label, read_required, read_time
from brainconnect.features.importing.reader_types import FileReader, FolderLayout, ProductFile
from brainconnect.features.importing.recognition import read_opening
from brainconnect.features.importing.records import Share
from brainconnect.features.importing.rows import split_tags

_PRODUCT = "brainconnect-ai"
_MARKER_FILE = ".okf-bundle"
_LISTINGS = ("index.md", "sources/source-index.md", "history/log.md")
_SAMPLED_FILES = 5
_CLAIM_HEADER = re.compile(r"(?m)^brainconnect *:(?: *\{| *\n +\w+ *:)")
_CLAIM_ID = re.compile(r"claim_\d+")
# The title repeats the start of the text, and lists of links follow the end mark.
_TITLE = re.compile(r"\A# .*\n")
_BODY_END = "<!-- okf:body-end -->"
_LINK_LISTS = re.compile(r"(?m)^## (?:Sources|Superseded by|Contradicts)\n+- \[(?:source|claim)_")
_WITHHELD = "_Body withheld by safety policy."


def find_layout(folder: Path) -> FolderLayout | None:
    """Recognise an export by its marker, or by its claims if a copy dropped the hidden file."""
    claims = islice((folder / "claims").glob("claim_*.md"), _SAMPLED_FILES)
    if (folder / _MARKER_FILE).is_file() or any(is_claim(read_opening(path)) for path in claims):
        return partial(_classify_file, folder)
    return None


def is_claim(content: str) -> bool:
    """Return whether a file's front matter has brainconnect-ai's block."""
    return bool(_CLAIM_HEADER.search(concept_files.extract_header(content)))


def read_claim(document: ImportDocument, content: str, read_sibling: ReadSibling) -> ImportDocument:
    """Read one claim as one entry. A global one stays global unless the import names a scope."""
    builder = DocumentBuilder(document, _PRODUCT, content)
    properties, body = concept_files.parse_concept(content)
    fields = _read_claim_fields(properties)
    claim = _claim_text(body)
    if claim.startswith(_WITHHELD):
        builder.skip("withheld claims", "the export lacks their text; import wiki.db for them")
        return builder.build()
    status = text.parse_choice(read_required(fields, "status"), "status", CLAIM_STATUSES)
    scope = parse_scope(read_required(fields, "scope"))
    tags = split_tags(properties.get("tags"))
    claim_id = read_label(fields, "id")
    passage = ImportPassage(
        text=claim,
        line=concept_files.first_text_line(body),
        external_id=f"{_PRODUCT}:{claim_id}" if claim_id else None,
        identity="the file's claim",
        scope=None if scope == GLOBAL else scope,
        kind=kind_from_tags(tags),
        tags=tags,
        at=read_time(fields, "learned_at"),
        valid_from=read_time(fields, "valid_from"),
        valid_until=read_time(fields, "valid_until"),
        confidence=text.parse_choice(fields.get("confidence") or "high", "confidence", CONFIDENCE),
        what=f"{status} claims",
    )
    builder.add(_apply_status(passage, status, fields, read_sibling))
    return builder.build(content=content, audience="everyone")


def _apply_status(
    passage: ImportPassage, status: str, fields: dict[str, Any], read_sibling: ReadSibling
) -> ImportPassage:
    if status in ("rejected", "archived"):
        return replace(passage, withdrawal_reason="they are no longer in use")
    if status == "superseded":
        end = passage.valid_until or _find_successor_start(fields, read_sibling)
        return mark_retired(replace(passage, valid_until=end))
    if status == "pending":
        return replace(passage, hold_reason="they were never promoted")
    if status == "promoted" and (read_label(fields, "trusted") or "").lower() == "true":
        return passage
    return replace(passage, what="disputed claims", hold_reason="they were not trusted")


def _find_successor_start(fields: dict[str, Any], read_sibling: ReadSibling) -> str | None:
    """Find when the claim that replaced this one began, if its file came too."""
    successor = read_label(fields, "superseded_by") or ""
    with suppress(InvalidRequest):
        if _CLAIM_ID.fullmatch(successor):
            properties, _ = concept_files.parse_concept(read_sibling(f"{successor}.md"))
            successor_fields = _read_claim_fields(properties)
            return read_time(successor_fields, "valid_from") or read_time(
                successor_fields, "learned_at"
            )
    return None


def _read_claim_fields(properties: dict[str, Any]) -> dict[str, Any]:
    fields = properties.get("brainconnect")
    if not isinstance(fields, dict):
        raise InvalidRequest("Its `brainconnect` block has no status or scope; export it again.")
    return {name: value for name, value in fields.items() if value != "null"}


def _claim_text(body: str) -> str:
    claim, end_mark, _ = body.rpartition(_BODY_END)
    if not end_mark:
        claim = _LINK_LISTS.split(body)[0]
    return _TITLE.sub("", claim.strip()).strip()


def _classify_file(root: Path, path: Path) -> ProductFile | Share | None:
    if path.relative_to(root).as_posix() in _LISTINGS:
        why = "they only list the claims and their sources"
        return Share(product=_PRODUCT, what="indexes and logs", count=1, why=why)
    return None


READER = FileReader(
    recognises=lambda file: is_claim(file.text),
    suffixes=documents.MARKDOWN_SUFFIXES,
    read=lambda document, file, _date_order, read_sibling: read_claim(
        document, file.text, read_sibling
    ),
    layout=find_layout,
)
