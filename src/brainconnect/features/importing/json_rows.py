"""Reads JSON Lines and JSON arrays alike, one value at a time, so that each row has its line."""

import json
import re
from collections import Counter
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

from brainconnect.features.importing.rows import (
    COLUMNS,
    JsonNumber,
    TableRow,
    UnreadLine,
    normalize_column,
)

_BETWEEN_ROWS = re.compile(r"(?:[\s,]+|//.*)*")
_ARRAY_START = re.compile(r'\[(?=\s*[{"\]])')
_NEXT_ROW = re.compile(r"\n(?=[ \t]*\{)")
_NEXT_LINE = re.compile("\n")
_MOST_ERRORS = 1_000


class _Object(list[tuple[str, Any]]):
    """An object's fields in order, so that a repeated name is seen and not overwritten."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Object, parse_int=JsonNumber, parse_float=JsonNumber)


class JsonValue(NamedTuple):
    """One top-level value of a file, or one item of its array."""

    line: int
    value: Any
    # "Row 3: ", where many share a line.
    row_prefix: str
    in_array: bool


class ArrayStart(NamedTuple):
    """The line on which an array starts, and whether the file has no other."""

    line: int
    is_only_line: bool


def is_one_line(content: str) -> bool:
    """Return whether all the JSON is on one line, so that line numbers identify nothing."""
    return "\n" not in content.strip()


def read_json_rows(content: str) -> Iterator[TableRow | UnreadLine]:
    """Yield each row of a JSON or JSON Lines file, or why a line could not be read."""
    wrapped_at = _find_wrapped_array(content, _skip_gap(content, 0))
    for value in decode_values(content, wrapped_at, _DECODER):
        yield value if isinstance(value, UnreadLine) else _make_row(value)


def decode_values(
    content: str, wrapped_at: int | None, decoder: json.JSONDecoder, start: ArrayStart | None = None
) -> Generator[JsonValue | UnreadLine, None, int]:
    """Yield the file's values, or those of the array at `wrapped_at`. Return the end position.

    After invalid JSON it goes on at the next row. A caller that reads many arrays gives each one's
    `start`, to save counting lines from the top again.
    """
    position = wrapped_at or _skip_gap(content, 0)
    start = start or ArrayStart(1 + content.count("\n", 0, position), is_one_line(content))
    line = start.line
    # Line breaks have been counted up to here.
    counted = position
    errors = 0
    array = _ARRAY_START.match(content, position)
    if array:
        position = array.end()
    rows_share_a_line = bool(array) and start.is_only_line
    number = 0
    while (position := _skip_gap(content, position)) < len(content):
        line += content.count("\n", counted, position)
        counted = position
        if array and content[position] == "]":
            if not wrapped_at and content[position + 1 :].strip():
                yield UnreadLine(
                    line, "More follows the list of rows; give one list for each file."
                )
            return position
        try:
            value, position = decoder.raw_decode(content, position)
        except (json.JSONDecodeError, RecursionError) as error:
            reason = getattr(error, "msg", "Nested too deeply")
            if reason.startswith(("Invalid control", "Unterminated")):
                reason = "A string is cut off, or holds a raw tab or line break"
            next_row = _NEXT_ROW if array else _NEXT_LINE
            resume = next_row.search(content, position)
            errors += 1
            if errors == _MOST_ERRORS or (array and not resume):
                yield UnreadLine(line, f"Not valid JSON ({reason}); nothing from here on was read.")
                return len(content)
            yield UnreadLine(line, f"Not valid JSON ({reason}); correct this row.")
            position = resume.end() if resume else len(content)
        else:
            number += 1
            yield JsonValue(
                line, value, f"Row {number}: " if rows_share_a_line else "", bool(array)
            )
    if array:
        yield UnreadLine(
            line, "The list is never closed, so the file may be cut off; export it again."
        )
    return position


def _skip_gap(content: str, position: int) -> int:
    """Return the position after any spaces, commas and // comments."""
    gap = _BETWEEN_ROWS.match(content, position)
    return gap.end() if gap else position


def _find_wrapped_array(content: str, start: int) -> int | None:
    """Return where the rows begin, if the file is one object around one list: {"items": [...]}."""
    if not content.startswith("{", start):
        return None
    try:
        wrapper, end = _DECODER.raw_decode(content, start)
    except (json.JSONDecodeError, RecursionError):
        return None
    if _has_text(wrapper) or content[end:].strip():
        return None
    list_names = [
        name for name, value in wrapper if type(value) is list and any(map(_has_text, value))
    ]
    if len(list_names) != 1:
        return None
    opening = re.search(rf'"{re.escape(list_names[0])}"\s*:\s*(?=\[)', content)
    return opening.end() if opening else None


def _has_text(value: Any) -> bool:
    return isinstance(value, _Object) and any(normalize_column(name) == "text" for name, _ in value)


def _make_row(decoded: JsonValue) -> TableRow | UnreadLine:
    line, value, row_prefix, in_array = decoded
    if in_array and type(value) is str:
        return TableRow(line, {"text": value}, row_prefix)
    if not isinstance(value, _Object):
        return UnreadLine(line, row_prefix + 'Not an object; write each row as {"text": "..."}.')
    counts = Counter(normalize_column(name) for name, _ in value)
    if repeated := [name for name in COLUMNS if counts[name] > 1]:
        return UnreadLine(line, f"{row_prefix}The row has two {repeated[0]} fields; keep one.")
    return TableRow(line, {normalize_column(name): cell for name, cell in value}, row_prefix)
