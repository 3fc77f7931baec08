"""Reads JSON Lines and JSON arrays alike, one value at a time, so that each row has its line."""

import json
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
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
_MOST_ERRORS = 1_000


class _Object(list[tuple[str, Any]]):
    """An object's fields in order, so that a repeated name is seen and not overwritten."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Object, parse_int=JsonNumber, parse_float=JsonNumber)


class JsonValue(NamedTuple):
    line: int
    value: Any
    # "Row 3: ", where many share a line.
    which: str
    in_array: bool


class ArrayStart(NamedTuple):
    """The line on which an array starts, and whether the file has no other."""

    line: int
    is_only_line: bool


def is_one_line(content: str) -> bool:
    return "\n" not in content.strip()


def read_json_rows(content: str) -> Iterator[TableRow | UnreadLine]:
    for found in decode_values(
        content, _find_wrapped_array(content, _skip_gap(content, 0)), _DECODER
    ):
        yield found if isinstance(found, UnreadLine) else _make_row(found)


def decode_values(
    content: str, wrapped_at: int | None, decoder: json.JSONDecoder, start: ArrayStart | None = None
) -> Generator[JsonValue | UnreadLine, None, int]:
    """The file's values, or those of the array at `wrapped_at`. Returns where it stopped.

    A caller that reads many arrays gives each one's `start`, to save reading from the top again.
    """
    position = wrapped_at or _skip_gap(content, 0)
    start = start or ArrayStart(1 + content.count("\n", 0, position), is_one_line(content))
    line, counted, errors = start.line, position, 0
    array = _ARRAY_START.match(content, position)
    if array:
        position = array.end()
    crowded, number = bool(array) and start.is_only_line, 0
    while (position := _skip_gap(content, position)) < len(content):
        line, counted = line + content.count("\n", counted, position), position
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
            resume = (_NEXT_ROW if array else re.compile("\n")).search(content, position)
            errors += 1
            if errors == _MOST_ERRORS or (array and not resume):
                yield UnreadLine(line, f"Not valid JSON ({reason}); nothing from here on was read.")
                return len(content)
            yield UnreadLine(line, f"Not valid JSON ({reason}); correct this row.")
            position = resume.end() if resume else len(content)
        else:
            number += 1
            yield JsonValue(line, value, f"Row {number}: " if crowded else "", bool(array))
    if array:
        yield UnreadLine(
            line, "The list is never closed, so the file may be cut off; export it again."
        )
    return position


def _skip_gap(content: str, position: int) -> int:
    gap = _BETWEEN_ROWS.match(content, position)
    return gap.end() if gap else position


def _find_wrapped_array(content: str, start: int) -> int | None:
    """Where the rows begin, if the file is one object around one list: {"memories": [...]}."""
    with suppress(json.JSONDecodeError, RecursionError):
        whole, end = (
            _DECODER.raw_decode(content, start) if content.startswith("{", start) else (None, 0)
        )
        if isinstance(whole, _Object) and not _has_text(whole) and not content[end:].strip():
            lists = [
                name for name, value in whole if type(value) is list and any(map(_has_text, value))
            ]
            if len(lists) == 1:
                opening = re.search(rf'"{re.escape(lists[0])}"\s*:\s*(?=\[)', content)
                return opening.end() if opening else None
    return None


def _has_text(value: Any) -> bool:
    return isinstance(value, _Object) and any(normalize_column(name) == "text" for name, _ in value)


def _make_row(found: JsonValue) -> TableRow | UnreadLine:
    line, value, which, in_array = found
    if in_array and type(value) is str:
        return TableRow(line, {"text": value}, which)
    if not isinstance(value, _Object):
        return UnreadLine(line, which + 'Not an object; write each row as {"text": "..."}.')
    counts = Counter(normalize_column(name) for name, _ in value)
    if twice := [name for name in COLUMNS if counts[name] > 1]:
        return UnreadLine(line, f"{which}The row has two {twice[0]} fields; keep one.")
    return TableRow(line, {normalize_column(name): cell for name, cell in value}, which)
