"""Turns the rows of any table-like file into passages."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from brainconnect.core.model import text, times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.features.importing.documents import ImportDocument, ImportPassage

_DATES = ("at", "valid_from", "valid_until")
COLUMNS = ("text", "id", "scope", "kind", "tags", "thread", *_DATES)

_FENCED = re.compile(r"\A(\s*)```[\w-]*[ \t]*(\n.*\n)```\s*\Z", re.DOTALL)
_NUMERIC_DATE = re.compile(r"\s*(\d\d?)[./-](\d\d?)[./-]\d")


class TableRow(NamedTuple):
    """One row, with its cells by normalized column name."""

    line: int
    cells: Mapping[str, Any]
    # "Row 3: ", where the line alone does not say which row this is.
    row_prefix: str = ""


class UnreadLine(NamedTuple):
    """A part of the file that gave no row. It is a problem unless it was never meant as one."""

    line: int
    message: str
    is_problem: bool = True


class JsonNumber(str):
    """A JSON number as it was written, so that the id 1.10 does not become 1.1."""


class NothingToImport(InvalidRequest):
    """The file is empty, or has no `text` column at all."""


def normalize_column(header: str) -> str:
    """Return a column's name in lower case, with underscores between its words."""
    return re.sub(r"[\s-]+", "_", header.strip().casefold())


def strip_code_fence(content: str) -> str:
    """Drop the code fence that comes with rows copied from a chat. Lines keep their place."""
    return _FENCED.sub(r"\1\2", content)


def rows_to_document(
    document: ImportDocument,
    table: Iterable[TableRow | UnreadLine],
    date_order: times.DateOrder | None,
    extra_columns: Mapping[str, Callable[[ImportPassage, Any], ImportPassage]] | None = None,
) -> ImportDocument:
    """Turn rows into a document's passages, with a problem for each bad row.

    `extra_columns` names further columns, each with a function that applies it to a passage.
    """
    extra_columns = extra_columns or {}
    table_rows = list(table)
    rows = [row for row in table_rows if isinstance(row, TableRow)]
    if rows and not any("text" in row.cells for row in rows):
        if not rows[0].cells.keys().isdisjoint({"mapping", "chat_messages"}):
            raise NothingToImport(
                "It is an export of ChatGPT or Claude; read it with `brainconnect ingest-sessions`."
            )
        raise NothingToImport("No row has a text field; name the field that holds the fact `text`.")
    date_order = date_order or _infer_date_order(rows)
    passages = []
    problems: list[Remark] = []
    notes: list[Remark] = []
    for row in table_rows:
        if isinstance(row, UnreadLine):
            remark = Remark(document.name, row.line, row.message)
            if row.is_problem:
                problems.append(remark)
            else:
                notes.append(remark)
            continue
        try:
            passage = _make_passage(row, date_order)
            for column, apply in extra_columns.items():
                passage = apply(passage, row.cells.get(column))
            passages.append(passage)
        except InvalidRequest as error:
            problems.append(Remark(document.name, row.line, row.row_prefix + str(error)))
    known = (*COLUMNS, *extra_columns)
    ignored = dict.fromkeys(name for row in rows for name in row.cells if name not in known)
    if ignored:
        names = ", ".join(text.quote_start(name) for name in list(ignored)[:20])
        notes.append(Remark(document.name, None, f"Ignored fields: {names}."))
    if not rows and not problems:
        notes.append(Remark(document.name, None, "The file has no rows."))
    return replace(document, passages=tuple(passages), problems=tuple(problems), notes=tuple(notes))


def parse_date_field(field: str, value: Any, date_order: times.DateOrder | None) -> str | None:
    """Return a field's date in the ledger's form. An ambiguous one asks for --date-order."""
    if field in ("valid_until", "stale_after"):
        value = times.restore_end(value)
    try:
        return times.parse(value, f"`{field}` value", date_order)
    except times.AmbiguousDate as error:
        advice = f"{str(error).removesuffix('.')}, or pass --date-order dmy or mdy."
        raise InvalidRequest(advice) from None


def split_tags(value: object) -> tuple[str, ...]:
    """Read a list, a list written as JSON, or names between commas, semicolons or bars."""
    if isinstance(value, str):
        cell = value
        value = re.split(r"[,;|]", cell)
        if cell.lstrip().startswith("["):
            value = [tag.strip(" []'\"") for tag in value]
            with suppress(ValueError, RecursionError):
                value = json.loads(cell)
    if value is None:
        return ()
    if not isinstance(value, list):
        raise InvalidRequest("The tags must be a list, or names separated by commas.")
    return tuple(tag for item in value if (tag := text.parse_label(item, "tag")))


def _infer_date_order(rows: list[TableRow]) -> times.DateOrder | None:
    """Return the order that the file's dates show: one 31/01/2024 says how to read 01/02/2024."""
    orders: set[times.DateOrder] = set()
    for row in rows:
        for column in _DATES:
            if match := _NUMERIC_DATE.match(str(row.cells.get(column))):
                first, second = int(match[1]), int(match[2])
                if (first > 12) != (second > 12):
                    orders.add("dmy" if first > 12 else "mdy")
    return orders.pop() if len(orders) == 1 else None


def _make_passage(row: TableRow, date_order: times.DateOrder | None) -> ImportPassage:
    cells = row.cells
    body = cells.get("text")
    if body is None:
        raise InvalidRequest("The row has no text; fill it in or remove the row.")
    if isinstance(body, JsonNumber) or not isinstance(body, str):
        raise InvalidRequest("The text must be a string; put the fact in quotes.")
    at, start, end = (parse_date_field(name, cells.get(name), date_order) for name in _DATES)
    return ImportPassage(
        text=body,
        line=row.line,
        row_prefix=row.row_prefix,
        external_id=text.parse_label(cells.get("id"), "id"),
        scope=text.parse_label(cells.get("scope"), "scope"),
        kind=text.parse_label(cells.get("kind"), "kind"),
        tags=split_tags(cells.get("tags")),
        thread=text.parse_label(cells.get("thread"), "thread"),
        at=at,
        valid_from=start,
        valid_until=end,
    )
