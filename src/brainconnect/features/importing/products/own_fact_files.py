"""BrainConnect's own OKF and CSV exports, and the files of its git mirror."""

import re
from collections.abc import Sequence
from dataclasses import replace

from brainconnect.core.model import text, times
from brainconnect.core.model.entry import CONFIDENCE
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import SCOPE_TYPES
from brainconnect.features.exchange.records import LINKS_END, LINKS_START
from brainconnect.features.importing import documents, rows
from brainconnect.features.importing.documents import (
    File,
    ImportDocument,
    ImportPassage,
    ReadSibling,
    mark_retired,
)
from brainconnect.features.importing.products import concept_files, know
from brainconnect.features.importing.products.document_builder import DocumentBuilder
from brainconnect.features.importing.products.fields import read_label, read_time
from brainconnect.features.importing.reader_types import FileReader
from brainconnect.features.importing.records import Share, sum_shares
from brainconnect.features.importing.rows import TableRow, UnreadLine

_PRODUCT = "BrainConnect"
_UID = re.compile(r"(?m)^uid\s*:\s*\W?[0-9a-f]{1,32}\b")
_SCOPED = re.compile(rf"(?m)^scope\s*:\s*\W?(?:global\b|(?:{'|'.join(SCOPE_TYPES)})\s*:)")
# Keeps a spreadsheet from running the cell as a formula.
_FORMULA_ESCAPE = re.compile(r"\A'(?=[=+\-@\t\r\n'＝＋－＠])")
_WITHDRAWN = ("rejected", "archived", "erased")


def is_fact_file(content: str, *, in_bundle: bool) -> bool:
    """One that a person added to a mirror has no uid, but its scope counts all the same."""
    header = concept_files.extract_header(content)
    is_scoped = bool(_SCOPED.search(header))
    if concept_files.TYPE_PROPERTY.search(header) and LINKS_START in content:
        return True
    return is_scoped and (
        in_bundle or bool(_UID.search(header) and concept_files.TYPE_PROPERTY.search(header))
    )


def read_fact(
    document: ImportDocument, content: str, role: str | None, order: times.DateOrder | None
) -> ImportDocument:
    reading = DocumentBuilder(document, _PRODUCT, content)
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
        valid_from=read_time(properties, "valid_from", order),
        valid_until=read_time(properties, "valid_until", order),
    )
    passage = apply_confidence(passage, properties.get("confidence"))
    # It only repeats the end of the validity.
    properties.pop("stale_after", None)
    reading.take(know.apply_folder_status(passage, role or "curated", properties, order))
    return reading.done(content=content)


def is_own_csv(found: Sequence[TableRow | UnreadLine]) -> bool:
    first = next((row for row in found if isinstance(row, TableRow)), None)
    return first is not None and first.cells.keys() >= {*rows.COLUMNS, "status"}


def refuse_reshaped_export(found: Sequence[TableRow | UnreadLine]) -> None:
    """As plain rows, its rejected and pending entries would be promoted with the rest."""
    if any(isinstance(row, TableRow) and row.cells.keys() >= {"uid", "history"} for row in found):
        raise InvalidRequest(
            "This is a BrainConnect export that no longer has one record a line; use the "
            "original, or convert an array with `jq -c '.[]'`."
        )


def read_own_csv(
    document: ImportDocument, found: Sequence[TableRow | UnreadLine], order: times.DateOrder | None
) -> ImportDocument:
    unguarded = (_unescape_formulas(row) if isinstance(row, TableRow) else row for row in found)
    extra = {"trusted": _apply_trusted, "status": _apply_status, "confidence": apply_confidence}
    table = rows.rows_to_document(document, unguarded, order, extra)
    left = sum_shares(
        Share(product=_PRODUCT, what=one.what, count=1, why=one.withdrawn)
        for one in table.passages
        if one.withdrawn
    )
    return replace(table, product=_PRODUCT, left=left)


def _strip_links(body: str) -> str:
    """The last block is the generated one: a fact may quote the markers."""
    fact, marker, block = body.rpartition(LINKS_START)
    _, end, after = block.partition(LINKS_END)
    return f"{fact.rstrip()}\n{after}".strip() if marker and end else body.strip()


def _unescape_formulas(row: TableRow) -> TableRow:
    cells = {name: cell and _FORMULA_ESCAPE.sub("", cell) for name, cell in row.cells.items()}
    return row._replace(cells=cells)


def _apply_trusted(passage: ImportPassage, cell: object) -> ImportPassage:
    is_distrusted = (text.parse_label(cell, "`trusted` value") or "true").lower() != "true"
    return replace(passage, held="they were not trusted") if is_distrusted else passage


def apply_confidence(passage: ImportPassage, cell: object) -> ImportPassage:
    return replace(passage, confidence=text.parse_choice(cell or "high", "confidence", CONFIDENCE))


def _apply_status(passage: ImportPassage, cell: object) -> ImportPassage:
    """A row that a person added has no status, and is as good as any ordinary row."""
    status = (text.parse_label(cell, "status") or "promoted").lower()
    passage = replace(passage, what="rows")
    if status == "superseded":
        return mark_retired(replace(passage, held=None))
    if status in _WITHDRAWN:
        return replace(passage, withdrawn=f"their status is {status}")
    is_trusted = status in ("promoted", "trusted")
    return passage if is_trusted else replace(passage, held="they were not trusted")


def _read_file(
    document: ImportDocument, file: File, order: times.DateOrder | None, _beside: ReadSibling
) -> ImportDocument:
    role = file.role if file.product == "know" else None
    return read_fact(document, file.text, role, order)


READER = FileReader(
    recognises=lambda file: is_fact_file(file.text, in_bundle=file.product in ("know", "OKF")),
    suffixes=documents.MARKDOWN_SUFFIXES,
    read=_read_file,
)
