"""brainconnect-ai's OKF export: a file for each claim, with its status and scope in front."""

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
    if (folder / _MARKER_FILE).is_file() or any(
        map(is_claim, map(concept_files.read_opening, claims))
    ):
        return partial(_classify_file, folder)
    return None


def is_claim(content: str) -> bool:
    return bool(_CLAIM_HEADER.search(concept_files.extract_header(content)))


def read_claim(document: ImportDocument, content: str, beside: ReadSibling) -> ImportDocument:
    """Read one claim as one entry. A global one stays global unless the import names a scope."""
    reading = DocumentBuilder(document, _PRODUCT, content)
    properties, body = concept_files.parse_concept(content)
    fields, claim = _read_claim_fields(properties), _claim_text(body)
    if claim.startswith(_WITHHELD):
        reading.leave("withheld claims", "the export lacks their text; import wiki.db for them")
        return reading.done()
    status = text.parse_choice(read_required(fields, "status"), "status", CLAIM_STATUSES)
    scope, tags = parse_scope(read_required(fields, "scope")), split_tags(properties.get("tags"))
    passage = ImportPassage(
        text=claim,
        line=concept_files.first_text_line(body),
        external_id=(name := read_label(fields, "id")) and f"{_PRODUCT}:{name}",
        anchor="the file's claim",
        scope=None if scope == GLOBAL else scope,
        kind=kind_from_tags(tags),
        tags=tags,
        at=read_time(fields, "learned_at"),
        valid_from=read_time(fields, "valid_from"),
        valid_until=read_time(fields, "valid_until"),
        confidence=text.parse_choice(fields.get("confidence") or "high", "confidence", CONFIDENCE),
        what=f"{status} claims",
    )
    reading.take(_apply_status(passage, status, fields, beside))
    return reading.done(content=content, audience="everyone")


def _apply_status(
    passage: ImportPassage, status: str, fields: dict[str, Any], beside: ReadSibling
) -> ImportPassage:
    if status in ("rejected", "archived"):
        return replace(passage, withdrawn="they are no longer in use")
    if status == "superseded":
        end = passage.valid_until or _find_successor_start(fields, beside)
        return mark_retired(replace(passage, valid_until=end))
    if status == "pending":
        return replace(passage, held="they were never promoted")
    if status == "promoted" and (read_label(fields, "trusted") or "").lower() == "true":
        return passage
    return replace(passage, what="disputed claims", held="they were not trusted")


def _find_successor_start(fields: dict[str, Any], beside: ReadSibling) -> str | None:
    """Find when the claim that replaced this one began, if its file came too."""
    successor = read_label(fields, "superseded_by") or ""
    with suppress(InvalidRequest):
        if _CLAIM_ID.fullmatch(successor):
            later = _read_claim_fields(concept_files.parse_concept(beside(f"{successor}.md"))[0])
            return read_time(later, "valid_from") or read_time(later, "learned_at")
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
    read=lambda document, file, _order, beside: read_claim(document, file.text, beside),
    layout=find_layout,
)
