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
from brainconnect.features.importing import formats
from brainconnect.features.importing.documents import Beside, Document, Passage
from brainconnect.features.importing.products import concepts
from brainconnect.features.importing.products.brainconnect_ai.claims import (
    CLAIM_STATUSES,
    kind_from_tags,
)
from brainconnect.features.importing.products.interface import FileReader
from brainconnect.features.importing.products.reading import (
    Layout,
    Part,
    Reading,
    label,
    moment,
    required,
    retired,
)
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


def layout(folder: Path) -> Layout | None:
    """Recognise an export by its marker, or by its claims if a copy dropped the hidden file."""
    claims = islice((folder / "claims").glob("claim_*.md"), _SAMPLED_FILES)
    if (folder / _MARKER_FILE).is_file() or any(map(is_claim, map(concepts.opening, claims))):
        return partial(_place, folder)
    return None


def is_claim(content: str) -> bool:
    return bool(_CLAIM_HEADER.search(concepts.header_of(content)))


def read(document: Document, content: str, beside: Beside) -> Document:
    """Read one claim as one entry. A global one stays global unless the import names a scope."""
    reading = Reading(document, _PRODUCT, content)
    properties, body = concepts.parsed(content)
    fields, claim = _fields_in(properties), _claim_text(body)
    if claim.startswith(_WITHHELD):
        reading.leave("withheld claims", "the export lacks their text; import wiki.db for them")
        return reading.done()
    status = text.parse_choice(required(fields, "status"), "status", CLAIM_STATUSES)
    scope, tags = parse_scope(required(fields, "scope")), split_tags(properties.get("tags"))
    passage = Passage(
        text=claim,
        line=concepts.first_line(body),
        external_id=(name := label(fields, "id")) and f"{_PRODUCT}:{name}",
        anchor="the file's claim",
        scope=None if scope == GLOBAL else scope,
        kind=kind_from_tags(tags),
        tags=tags,
        at=moment(fields, "learned_at"),
        valid_from=moment(fields, "valid_from"),
        valid_until=moment(fields, "valid_until"),
        confidence=text.parse_choice(fields.get("confidence") or "high", "confidence", CONFIDENCE),
        what=f"{status} claims",
    )
    reading.take(_with_status(passage, status, fields, beside))
    return reading.done(content=content, audience="everyone")


def _with_status(passage: Passage, status: str, fields: dict[str, Any], beside: Beside) -> Passage:
    if status in ("rejected", "archived"):
        return replace(passage, withdrawn="they are no longer in use")
    if status == "superseded":
        end = passage.valid_until or _successors_start(fields, beside)
        return retired(replace(passage, valid_until=end))
    if status == "pending":
        return replace(passage, held="they were never promoted")
    if status == "promoted" and (label(fields, "trusted") or "").lower() == "true":
        return passage
    return replace(passage, what="disputed claims", held="they were not trusted")


def _successors_start(fields: dict[str, Any], beside: Beside) -> str | None:
    """Find when the claim that replaced this one began, if its file came too."""
    successor = label(fields, "superseded_by") or ""
    with suppress(InvalidRequest):
        if _CLAIM_ID.fullmatch(successor):
            later = _fields_in(concepts.parsed(beside(f"{successor}.md"))[0])
            return moment(later, "valid_from") or moment(later, "learned_at")
    return None


def _fields_in(properties: dict[str, Any]) -> dict[str, Any]:
    fields = properties.get("brainconnect")
    if not isinstance(fields, dict):
        raise InvalidRequest("Its `brainconnect` block has no status or scope; export it again.")
    return {name: value for name, value in fields.items() if value != "null"}


def _claim_text(body: str) -> str:
    claim, end_mark, _ = body.rpartition(_BODY_END)
    if not end_mark:
        claim = _LINK_LISTS.split(body)[0]
    return _TITLE.sub("", claim.strip()).strip()


def _place(root: Path, path: Path) -> Part | Share | None:
    if path.relative_to(root).as_posix() in _LISTINGS:
        why = "they only list the claims and their sources"
        return Share(product=_PRODUCT, what="indexes and logs", count=1, why=why)
    return None


READER = FileReader(
    recognises=lambda file: is_claim(file.text),
    suffixes=formats.MARKDOWN,
    read=lambda document, file, _order, beside: read(document, file.text, beside),
    layout=layout,
)
