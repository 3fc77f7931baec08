"""Encodes and decodes exported records as lines of JSON."""

import json
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from brainconnect.core.model.entry import Entry, is_trusted
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.serialization import to_json
from brainconnect.features.exchange.records import ExportedEntry

T = TypeVar("T")

_ENTRY_FIELDS = frozenset(field.name for field in fields(Entry))
# Other programs' line readers also break lines at these characters, so they are escaped.
_LINE_BREAKS = {ord(char): f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"}


def flatten_entry(exported: ExportedEntry) -> dict[str, Any]:
    """Return an exported entry as JSON values, with its entry's fields at the top for `jq`.

    `trusted` is added for whoever reads the file, and is never read back.
    """
    rest: dict[str, Any] = to_json(exported)
    entry = {name: value for name, value in rest.pop("entry").items() if value is not None}
    contradicted = any(contradiction.status == "open" for contradiction in exported.contradictions)
    return entry | {"trusted": is_trusted(exported.entry, contradicted=contradicted)} | rest


def encode_line(values: dict[str, Any]) -> str:
    """Return the values as one line of compact JSON, without a line end."""
    return json.dumps(values, ensure_ascii=False, separators=(",", ":")).translate(_LINE_BREAKS)


def decode_line(line: bytes) -> dict[str, Any]:
    """Return the JSON object on a line, or raise InvalidRequest."""
    try:
        values = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise InvalidRequest("The line is cut off, or is not one JSON object in UTF-8.")
    return values


def parse_entry(values: dict[str, Any]) -> ExportedEntry:
    """Rebuild an exported entry from the values that `flatten_entry` made."""
    entry = {name: value for name, value in values.items() if name in _ENTRY_FIELDS}
    return parse_record(ExportedEntry, values | {"entry": entry})


def parse_record(kind: type[T], values: dict[str, Any]) -> T:
    """Build a record of this type from JSON values, or raise InvalidRequest naming a bad field."""
    try:
        record: T = _adapter(kind).validate_python(values)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        field_path = ".".join(map(str, first["loc"])).removeprefix("entry.")
        raise InvalidRequest(
            f"Its `{field_path}` is not as it was exported ({first['msg']})."
        ) from None
    return record


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
