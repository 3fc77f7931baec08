"""A dossier as one line of JSON, with its entry's fields at the top, where `jq` finds them."""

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
# Line readers other than Python's files also break at these.
_LINE_BREAKS = {ord(char): f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"}


def flatten_entry(dossier: ExportedEntry) -> dict[str, Any]:
    """`trusted` is for the reader, and is never read back."""
    rest: dict[str, Any] = to_json(dossier)
    entry = {name: value for name, value in rest.pop("entry").items() if value is not None}
    contradicted = any(one.status == "open" for one in dossier.contradictions)
    return entry | {"trusted": is_trusted(dossier.entry, contradicted=contradicted)} | rest


def encode_line(values: dict[str, Any]) -> str:
    return json.dumps(values, ensure_ascii=False, separators=(",", ":")).translate(_LINE_BREAKS)


def decode_line(line: bytes) -> dict[str, Any]:
    try:
        values = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise InvalidRequest("The line is cut off, or is not one JSON object in UTF-8.")
    return values


def parse_entry(values: dict[str, Any]) -> ExportedEntry:
    entry = {name: value for name, value in values.items() if name in _ENTRY_FIELDS}
    return parse_record(ExportedEntry, values | {"entry": entry})


def parse_record(kind: type[T], values: dict[str, Any]) -> T:
    try:
        found: T = _adapter(kind).validate_python(values)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])).removeprefix("entry.")
        raise InvalidRequest(f"Its `{place}` is not as it was exported ({first['msg']}).") from None
    return found


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
