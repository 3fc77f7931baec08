"""Reads JSON Lines in bounded memory, however long a line is.

JSON parsers, even streaming ones, hold each string whole, and one string can be most of a log. So
of a long line only an outline is parsed, in which each long string is replaced by its place in the
file. Such a string is read later, in chunks, and only if it is part of the conversation.
"""

import codecs
import json
import re
import secrets
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

_CHUNK_BYTES = 1_000_000
_LONG_STRING_BYTES = 10_000
# The limit for a line without its long strings.
OUTLINE_BYTES = 8_000_000
# These two patterns take at most 1,000 steps, because the matcher keeps a record of each one.
_STRING_BODY = re.compile(rb'(?:[^"\\]++|\\.){1,1000}', re.DOTALL)
# This one stops before an escape that the next chunk may complete, or pair with a second surrogate.
_WHOLE_ESCAPES = re.compile(
    r"(?:[^\\]++|\\[^u]|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....(?=.{6})){1,1000}", re.DOTALL
)
# The key that marks a long string's place in an outline. It is random, so no log can contain it.
_PLACEHOLDER_KEY = secrets.token_hex(16)


class LongText(NamedTuple):
    """A JSON string that was left in its file. The offsets exclude its quotes."""

    file: BinaryIO
    start: int
    end: int


Text = str | LongText


class Line(NamedTuple):
    """One line of a file, parsed."""

    # None if the line is not a JSON object.
    record: dict[str, Any] | None
    # The offset of the next line.
    end: int
    has_newline: bool
    is_blank: bool = False
    is_too_large: bool = False


def read_lines(file: BinaryIO, offset: int) -> Iterator[Line]:
    """Yield the lines from an offset on. The caller may read the file elsewhere in between."""
    while True:
        file.seek(offset)
        raw = file.readline(_CHUNK_BYTES)
        if not raw:
            return
        if len(raw) < _CHUNK_BYTES or raw.endswith(b"\n"):
            is_blank = not raw.removeprefix(codecs.BOM_UTF8).strip()
            line = Line(_parse_object(raw), offset + len(raw), raw.endswith(b"\n"), is_blank)
        else:
            line = _read_long_line(file, offset)
        yield line
        # Whatever has been appended since may be the rest of this line.
        if not line.has_newline:
            return
        offset = line.end


def read_chunks(text: Text) -> Iterator[str]:
    """Yield a string's value in pieces. A broken escape, or bad UTF-8, raises `ValueError`."""
    if isinstance(text, str):
        yield text
        return
    decoder = codecs.getincrementaldecoder("utf-8")()
    escaped = ""
    for offset in range(text.start, text.end, _CHUNK_BYTES):
        text.file.seek(offset)
        is_last = offset + _CHUNK_BYTES >= text.end
        escaped += decoder.decode(text.file.read(min(_CHUNK_BYTES, text.end - offset)), is_last)
        end = len(escaped) if is_last else _skip_matches(_WHOLE_ESCAPES, escaped, 0)
        yield json.loads(f'"{escaped[:end]}"', strict=False)
        escaped = escaped[end:]


def get_string(record: dict[str, Any], key: str) -> str:
    """Return a field of a record, or "" if it is no short string."""
    value = record.get(key)
    return value if isinstance(value, str) else ""


def get_object(record: dict[str, Any], key: str) -> dict[str, Any]:
    """Return a field of a record, or an empty object if it is none."""
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def list_objects(values: object) -> list[dict[str, Any]]:
    """Return the objects in a list, or none if it is no list."""
    if not isinstance(values, list):
        return []
    return [value for value in values if isinstance(value, dict)]


class _Outliner:
    """Copies a line chunk by chunk, with a placeholder in place of each long string."""

    def __init__(self) -> None:
        self.outline = bytearray()
        self._is_in_string = False
        # Where the current string's text starts in the file, and where its quote is in the outline.
        self._string_offset = 0
        self._quote_index = 0
        # A backslash at the end of the last chunk, whose escape the next one completes.
        self._carried = b""

    def feed(self, chunk: bytes, offset: int) -> None:
        """Take the next chunk, which starts at this offset of the file."""
        data = self._carried + chunk
        data_offset = offset - len(self._carried)
        self._carried = b""
        position = 0
        while position < len(data) and len(self.outline) <= OUTLINE_BYTES:
            if self._is_in_string:
                position = self._copy_string(data, position, data_offset)
            else:
                position = self._copy_up_to_string(data, position, data_offset)

    def _copy_up_to_string(self, data: bytes, position: int, data_offset: int) -> int:
        """Copy through the next opening quote, and return the position after what was copied."""
        quote = data.find(b'"', position)
        if quote < 0:
            self.outline += data[position:]
            return len(data)
        self.outline += data[position : quote + 1]
        self._is_in_string = True
        self._string_offset = data_offset + quote + 1
        self._quote_index = len(self.outline) - 1
        return quote + 1

    def _copy_string(self, data: bytes, position: int, data_offset: int) -> int:
        """Pass over as much of the string as this chunk has, and return the position after it."""
        end = _skip_matches(_STRING_BODY, data, position)
        end_offset = data_offset + end
        is_long = end_offset - self._string_offset > _LONG_STRING_BYTES
        if not is_long:
            self.outline += data[position:end]
        if data[end : end + 1] != b'"':
            self._carried = data[end:]
            return len(data)
        if is_long:
            placeholder = {_PLACEHOLDER_KEY: [self._string_offset, end_offset]}
            self.outline[self._quote_index :] = json.dumps(placeholder).encode()
        else:
            self.outline += b'"'
        self._is_in_string = False
        return end + 1


def _read_long_line(file: BinaryIO, offset: int) -> Line:
    file.seek(offset)
    outliner = _Outliner()
    has_newline = False
    while not has_newline and (chunk := file.readline(_CHUNK_BYTES)):
        outliner.feed(chunk, offset)
        offset += len(chunk)
        has_newline = chunk.endswith(b"\n")
    if len(outliner.outline) > OUTLINE_BYTES:
        return Line(None, offset, has_newline, is_too_large=True)

    def resolve_placeholder(value: dict[str, Any]) -> Any:
        return LongText(file, *value[_PLACEHOLDER_KEY]) if _PLACEHOLDER_KEY in value else value

    return Line(
        _parse_object(outliner.outline, object_hook=resolve_placeholder), offset, has_newline
    )


def _parse_object(raw: bytes | bytearray, **options: Any) -> dict[str, Any] | None:
    try:
        value = json.loads(raw.decode("utf-8-sig"), **options)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _skip_matches(pattern: re.Pattern[Any], text: str | bytes, position: int) -> int:
    """Return the position after as many consecutive matches as there are."""
    while match := pattern.match(text, position):
        position = match.end()
    return position
