"""Reads and checks the fields of another product's record."""

from collections.abc import Mapping
from typing import Any

from brainconnect.core.model import text, times
from brainconnect.core.model.entry import Confidence
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing.rows import parse_date_field

ProductRecord = Mapping[str, Any]
_CONFIDENCE_FLOORS: tuple[tuple[Confidence, float], ...] = (
    ("verified", 0.95),
    ("high", 0.85),
    ("medium", 0.5),
)


def read_text_field(record: ProductRecord, name: str) -> str:
    """Return a text field, which is empty if the record lacks it."""
    value = record.get(name)
    if value is not None and not isinstance(value, str):
        raise InvalidRequest(f"Its `{name}` is not text; correct the record.")
    return (value or "").strip()


def read_required(record: ProductRecord, name: str) -> str:
    """Return a text field, and refuse a record that lacks it."""
    if not (value := read_text_field(record, name)):
        raise InvalidRequest(f"It has no `{name}`; fill that in, or remove the record.")
    return value


def read_label(record: ProductRecord, name: str) -> str | None:
    """Return a name or an id, which may be written as a number: 7 and 7.0 are the same."""
    value = record.get(name)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return text.parse_label(str(value) if type(value) in (int, float) else value, f"`{name}` value")


def read_time(
    record: ProductRecord, name: str, date_order: times.DateOrder | None = None
) -> str | None:
    """Return a date or time field in the ledger's form."""
    return parse_date_field(name, read_label(record, name), date_order)


def confidence_from_number(number: object, otherwise: Confidence) -> Confidence:
    """Return our word for a confidence from 0 to 1, or `otherwise` if it is no number."""
    if not isinstance(number, int | float):
        return otherwise
    return next((name for name, floor in _CONFIDENCE_FLOORS if number >= floor), "low")


def format_labelled_lines(*parts: tuple[str, object]) -> list[str]:
    """Return a line for each part that has a value, as in "Next steps: test; ship"."""
    lines = []
    for name, value in parts:
        values = value if isinstance(value, list) else [value]
        if joined := "; ".join(filter(None, map(_format_value, values))):
            lines.append(f"{name}: {joined}")
    return lines


def _format_value(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(format_labelled_lines(*value.items()))
    return "" if value is None else str(value).strip()
