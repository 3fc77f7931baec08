"""Fields that live in an entry's text, as lines such as `Why: it is cheaper`.

A reviewer reads the text, recall searches it and an edit replaces it. A field that is kept
nowhere else therefore cannot be hidden from the first, missed by the second or outlive the third.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest

_MARGIN = "  "
_LABEL = re.compile(r"([A-Za-z][A-Za-z ]{1,30}):(?: +|$)(.*)")
# The labels are those that an import from Open Brain writes.
WHY, CONTEXT, ALTERNATIVES = "Why", "Context", "Alternatives not chosen"
DECISION_LABELS = (WHY, CONTEXT, ALTERNATIVES)
WARMTH, LAST_CONTACT, DETAILS = "Warmth", "Last contact", "Details"


def format_fields(head: str, fields: Mapping[str, str]) -> str:
    """The head, then each field that has a value. A value's later lines are indented."""
    first, *rest = head.split("\n")
    lines = [first, *(_MARGIN + line if _field(line, fields) else line for line in rest)]
    for label, value in fields.items():
        if value:
            opening, *more = value.split("\n")
            lines += [f"{label}: {opening}".rstrip(), *(line and _MARGIN + line for line in more)]
    return "\n".join(lines)


def parse_fields(spelled: str, labels: Iterable[str]) -> tuple[str, dict[str, str]]:
    """The head, and a value for every label: empty where the text has none."""
    first, *rest = spelled.split("\n")
    head = [first]
    values: dict[str, list[str]] = {label: [] for label in labels}
    current = head
    for line in rest:
        if found := _field(line, values):
            current = values[found[0]]
            current.append(found[1])
        else:
            current.append(line if current is head else line.removeprefix(_MARGIN))
    return "\n".join(head).strip(), {k: "\n".join(lines).rstrip() for k, lines in values.items()}


def set_fields(spelled: str, fields: Mapping[str, str]) -> str:
    """Set the fields that have a value, whether or not the text had them."""
    given = {label: value for label, value in fields.items() if value}
    if not given:
        return spelled
    head, had = parse_fields(spelled, fields)
    return format_fields(head, had | given)


def clean_value(value: object, what: str) -> str:
    return "" if value is None else text.clean_text(value, what, limits.ENTRY_BYTES)


def format_list(values: Iterable[object], what: str) -> str:
    """Items between semicolons, or as bullets if one has a semicolon of its own."""
    kept = [line for one in values if (line := " ".join(clean_value(one, what).split()))]
    if any(";" in one for one in kept):
        return "".join(f"\n- {one}" for one in kept)
    return "; ".join(kept)


def parse_list(value: str) -> tuple[str, ...]:
    parts = re.split(r"\n\s*- " if value.startswith("\n") else ";", value)
    return tuple(filter(None, map(str.strip, parts)))


def parse_details(value: str) -> dict[str, Any]:
    """A JSON object. What an edit or a mask has made unreadable is kept, under `text`."""
    try:
        found = json.loads(value or "{}")
    except (ValueError, RecursionError):
        found = None
    return found if isinstance(found, dict) else {"text": value}


def merge_details(value: str, changes: Mapping[str, Any] | None) -> str:
    """Merge by key; None removes one."""
    if not changes:
        return value
    try:
        kept = {
            key: one for key, one in {**parse_details(value), **changes}.items() if one is not None
        }
        return json.dumps(kept, ensure_ascii=False, allow_nan=False) if kept else ""
    except (TypeError, ValueError, RecursionError):
        raise InvalidRequest("The metadata must be a JSON object; convert its values.") from None


def _field(line: str, labels: Iterable[str]) -> tuple[str, str] | None:
    if match := _LABEL.fullmatch(line):
        for label in labels:
            if label.lower() == match[1].lower():
                return label, match[2]
    return None
