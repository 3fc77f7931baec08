"""Reads our own CSV export, whose rows have a status that an import must respect."""

import re
from collections.abc import Sequence
from dataclasses import replace

from brainconnect.core.model import text, times
from brainconnect.core.model.entry import CONFIDENCE
from brainconnect.features.importing.documents import ImportDocument, ImportPassage, mark_retired
from brainconnect.features.importing.records import Share, sum_shares
from brainconnect.features.importing.rows import COLUMNS, TableRow, UnreadLine, rows_to_document

_PRODUCT = "BrainConnect"
# The export puts this before a cell that a spreadsheet would otherwise run as a formula.
_FORMULA_ESCAPE = re.compile(r"\A'(?=[=+\-@\t\r\n'＝＋－＠])")
_WITHDRAWN_STATUSES = ("rejected", "archived", "erased")
_NOT_TRUSTED = "they were not trusted"


def is_own_csv(rows: Sequence[TableRow | UnreadLine]) -> bool:
    """Return whether a table has the columns of our export."""
    first = next((row for row in rows if isinstance(row, TableRow)), None)
    return first is not None and first.cells.keys() >= {*COLUMNS, "status"}


def read_own_csv(
    document: ImportDocument,
    rows: Sequence[TableRow | UnreadLine],
    date_order: times.DateOrder | None,
) -> ImportDocument:
    """Turn the rows into passages, of which only those that were trusted can be promoted."""
    unescaped = (_unescape_formulas(row) if isinstance(row, TableRow) else row for row in rows)
    extra_columns = {
        "trusted": _apply_trusted,
        "status": _apply_status,
        "confidence": apply_confidence,
    }
    document = rows_to_document(document, unescaped, date_order, extra_columns)
    left = sum_shares(
        Share(product=_PRODUCT, what=passage.what, count=1, why=passage.withdrawal_reason)
        for passage in document.passages
        if passage.withdrawal_reason
    )
    return replace(document, product=_PRODUCT, left=left)


def apply_confidence(passage: ImportPassage, cell: object) -> ImportPassage:
    """Give a passage the confidence that a cell names, which is `high` if it is empty."""
    return replace(passage, confidence=text.parse_choice(cell or "high", "confidence", CONFIDENCE))


def _unescape_formulas(row: TableRow) -> TableRow:
    cells = {
        name: _FORMULA_ESCAPE.sub("", cell) if cell else cell for name, cell in row.cells.items()
    }
    return row._replace(cells=cells)


def _apply_trusted(passage: ImportPassage, cell: object) -> ImportPassage:
    is_trusted = (text.parse_label(cell, "`trusted` value") or "true").lower() == "true"
    return passage if is_trusted else replace(passage, hold_reason=_NOT_TRUSTED)


def _apply_status(passage: ImportPassage, cell: object) -> ImportPassage:
    """Apply a row's status. One that a person added has none, and counts as an ordinary row."""
    status = (text.parse_label(cell, "status") or "promoted").lower()
    passage = replace(passage, what="rows")
    if status == "superseded":
        return mark_retired(replace(passage, hold_reason=None))
    if status in _WITHDRAWN_STATUSES:
        return replace(passage, withdrawal_reason=f"their status is {status}")
    if status in ("promoted", "trusted"):
        return passage
    return replace(passage, hold_reason=_NOT_TRUSTED)
