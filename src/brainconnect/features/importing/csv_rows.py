"""Reads CSV as spreadsheets save it: any separator, and maybe a title above the header."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing.rows import (
    COLUMNS,
    NothingToImport,
    TableRow,
    UnreadLine,
    normalize_column,
)

# The first never occurs, so it wins only for a file of one column, whose commas are then text.
_SEPARATORS = "\x1f,;\t|"
# Tools that write these do not quote cells, so a stray quote is part of the text.
_NEVER_QUOTED = "\x1f\t"
_LINES_BEFORE_HEADER = 50
_EXCEL_HINT = re.compile(r"(?i)\"?sep=.\"?\s*")


def read_csv_rows(content: str) -> Iterator[TableRow | UnreadLine]:
    # The default is smaller than a file may be, and failing in mid-field would lose the row's end.
    csv.field_size_limit(max(csv.field_size_limit(), limits.SOURCE_FILE_BYTES))
    lines = [line + "\n" for line in content.split("\n")]
    index, separator, header = _find_header(lines)
    for number, line in enumerate(lines[:index], start=1):
        if line.strip(f" \n{_SEPARATORS}") and not _EXCEL_HINT.fullmatch(line):
            yield UnreadLine(number, "Skipped: a line above the header.", problem=False)
    index += 1
    while index < len(lines):
        rest = (lines[at] for at in range(index, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, length = [cell.strip() for cell in next(reader)], reader.line_num
        except csv.Error:
            if separator not in _NEVER_QUOTED:
                yield UnreadLine(
                    index + 1, 'A quote is out of place; quote the cell, and write " in it as "".'
                )
                index += 1
                continue
            cells, length = [cell.strip() for cell in lines[index].split(separator)], 1
        if any(cells):
            yield _make_row(index + 1, header, cells, separator)
        index += length


def _make_row(
    line: int, header: list[str], cells: list[str], separator: str
) -> TableRow | UnreadLine:
    if any(cells[len(header) :]):
        return UnreadLine(
            line,
            f"More cells than the header has; put quotes around text that holds {separator!r}.",
        )
    if [normalize_column(cell) for cell in cells] == header:
        return UnreadLine(line, "Skipped: the header again.", problem=False)
    named = {
        name or f"column {n}": cell
        for n, (name, cell) in enumerate(zip(header, cells, strict=False), 1)
        if name or cell
    }
    return TableRow(line, dict.fromkeys(filter(None, header)) | named)


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line and separator that give the most known columns, `text` among them."""
    found = []
    for index, line in enumerate(lines[:_LINES_BEFORE_HEADER]):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if "text" in (header := [normalize_column(cell) for cell in cells]):
                    found.append((index, separator, header))
    if not found:
        raise NothingToImport(
            "No header names a text column; add a first line such as `text,tags`."
        )
    best = max(found, key=lambda one: len(set(one[2]) & set(COLUMNS)))
    if twice := [name for name in COLUMNS if best[2].count(name) > 1]:
        raise InvalidRequest(
            f"The header on line {best[0] + 1} has two {twice[0]} columns; rename one."
        )
    return best
