"""Reads JSON Lines in bounded memory, however long a line is.

JSON parsers, streaming ones too, hold each string whole, and one string can be most of a log. So a
long line is parsed with its long strings left in the file, to be read only if somebody said them.
"""

import codecs
import json
import re
import secrets
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

_CHUNK = 1_000_000
_LONG_STRING = 10_000
# Of a line without its long strings.
OUTLINE_BYTES = 8_000_000
# These two take a bounded step, since the matcher keeps a record of each repeat.
_STRING_BODY = re.compile(rb'(?:[^"\\]++|\\.){1,1000}', re.DOTALL)
# Stops before an escape that the next chunk may complete, as it may a surrogate pair.
_WHOLE_ESCAPES = re.compile(
    r"(?:[^\\]++|\\[^u]|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....(?=.{6})){1,1000}", re.DOTALL
)
_LEFT_IN_FILE = secrets.token_hex(16)


class LongText(NamedTuple):
    file: BinaryIO
    start: int
    end: int


Text = str | LongText


class Line(NamedTuple):
    # None if it is no JSON object.
    record: dict[str, Any] | None
    end: int
    is_ended: bool
    is_blank: bool = False
    is_too_large: bool = False


def read_lines(file: BinaryIO, offset: int) -> Iterator[Line]:
    while True:
        file.seek(offset)
        if not (raw := file.readline(_CHUNK)):
            return
        if len(raw) < _CHUNK or raw.endswith(b"\n"):
            is_blank = not raw.removeprefix(codecs.BOM_UTF8).strip()
            line = Line(_parsed(raw), offset + len(raw), raw.endswith(b"\n"), is_blank)
        else:
            line = _long_line(file, offset)
        yield line
        # What is appended meanwhile may be the rest of this line.
        if not line.is_ended:
            return
        offset = line.end


def read_chunks(text: Text) -> Iterator[str]:
    """Raises ValueError at a broken escape or a byte that is not UTF-8."""
    if isinstance(text, str):
        yield text
        return
    decoder, rest = codecs.getincrementaldecoder("utf-8")(), ""
    for offset in range(text.start, text.end, _CHUNK):
        text.file.seek(offset)
        is_last = offset + _CHUNK >= text.end
        rest += decoder.decode(text.file.read(min(_CHUNK, text.end - offset)), is_last)
        whole = len(rest) if is_last else _end_of(_WHOLE_ESCAPES, rest, 0)
        yield json.loads(f'"{rest[:whole]}"', strict=False)
        rest = rest[whole:]


def _long_line(file: BinaryIO, offset: int) -> Line:
    file.seek(offset)
    outline, pending, is_ended = bytearray(), b"", False
    # Where the open string starts: in the file, and in the outline.
    opened: tuple[int, int] | None = None
    while not is_ended and (raw := file.readline(_CHUNK)):
        is_ended = raw.endswith(b"\n")
        base, data, at = offset - len(pending), pending + raw, 0
        offset, pending = offset + len(raw), b""
        while at < len(data) and len(outline) <= OUTLINE_BYTES:
            if opened is None:
                end = data.find(b'"', at) + 1
                outline += data[at : end or len(data)]
                opened = (base + end, len(outline) - 1) if end else None
                at = end or len(data)
                continue
            start, place = opened
            end = _end_of(_STRING_BODY, data, at)
            is_long = base + end - start > _LONG_STRING
            if not is_long:
                outline += data[at:end]
            if data[end : end + 1] != b'"':
                pending = data[end:]
                break
            if is_long:
                outline[place:] = json.dumps({_LEFT_IN_FILE: [start, base + end]}).encode()
            else:
                outline += b'"'
            opened, at = None, end + 1
    if len(outline) > OUTLINE_BYTES:
        return Line(None, offset, is_ended, is_too_large=True)

    def restored(value: dict[str, Any]) -> Any:
        return LongText(file, *value[_LEFT_IN_FILE]) if _LEFT_IN_FILE in value else value

    return Line(_parsed(outline, object_hook=restored), offset, is_ended)


def _parsed(raw: bytes | bytearray, **options: Any) -> dict[str, Any] | None:
    try:
        value = json.loads(raw.decode("utf-8-sig"), **options)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _end_of(pattern: re.Pattern[Any], text: str | bytes, start: int) -> int:
    end = start
    while step := pattern.match(text, end):
        end = step.end()
    return end
