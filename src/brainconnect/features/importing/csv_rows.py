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
    """Yield each row of a CSV file, or why a line could not be read."""
    # The default is smaller than a file may be, and failing in mid-field would lose the row's end.
    csv.field_size_limit(max(csv.field_size_limit(), limits.SOURCE_FILE_BYTES))
    lines = [line + "\n" for line in content.split("\n")]
    index, separator, header = _find_header(lines)
    for number, line in enumerate(lines[:index], start=1):
        if line.strip(f" \n{_SEPARATORS}") and not _EXCEL_HINT.fullmatch(line):
            yield UnreadLine(number, "Skipped: a line above the header.", is_problem=False)
    index += 1
    while index < len(lines):
        # A new reader for each row, so that a stray quote spoils only its own line.
        rest = (lines[at] for at in range(index, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = [cell.strip() for cell in next(reader)]
            line_count = reader.line_num
        except csv.Error:
            if separator not in _NEVER_QUOTED:
                yield UnreadLine(
                    index + 1, 'A quote is out of place; quote the cell, and write " in it as "".'
                )
                index += 1
                continue
            cells = [cell.strip() for cell in lines[index].split(separator)]
            line_count = 1
        if any(cells):
            yield _make_row(index + 1, header, cells, separator)
        index += line_count


def _make_row(
    line: int, header: list[str], cells: list[str], separator: str
) -> TableRow | UnreadLine:
    if any(cells[len(header) :]):
        return UnreadLine(
            line,
            f"More cells than the header has; put quotes around text that holds {separator!r}.",
        )
    if [normalize_column(cell) for cell in cells] == header:
        return UnreadLine(line, "Skipped: the header again.", is_problem=False)
    values = {
        name or f"column {number}": cell
        for number, (name, cell) in enumerate(zip(header, cells, strict=False), 1)
        if name or cell
    }
    return TableRow(line, dict.fromkeys(filter(None, header)) | values)


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Return the header's line index, its separator and its column names.

    The header is the line and separator that give the most known columns, `text` among them.
    """
    candidates = []
    for index, line in enumerate(lines[:_LINES_BEFORE_HEADER]):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                header = [normalize_column(cell) for cell in cells]
                if "text" in header:
                    candidates.append((index, separator, header))
    if not candidates:
        raise NothingToImport(
            "No header names a text column; add a first line such as `text,tags`."
        )
    index, separator, header = max(
        candidates, key=lambda candidate: len(set(candidate[2]) & set(COLUMNS))
    )
    for name in COLUMNS:
        if header.count(name) > 1:
            raise InvalidRequest(
                f"The header on line {index + 1} has two {name} columns; rename one."
            )
    return index, separator, header
