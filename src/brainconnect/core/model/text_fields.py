"""Fields that are stored in an entry's text, as lines such as `Why: it is cheaper`.

Because a field is kept nowhere else, a reviewer always sees it, recall searches it, and an edit
replaces it. The "head" is the text before the first field.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest

_INDENT = "  "
_LABEL = re.compile(r"([A-Za-z][A-Za-z ]{1,30}):(?: +|$)(.*)")
# The fields of a decision. Ledgers hold these labels, so they must not change.
WHY = "Why"
CONTEXT = "Context"
ALTERNATIVES = "Alternatives not chosen"
DECISION_LABELS = (WHY, CONTEXT, ALTERNATIVES)
# The fields of a contact.
WARMTH = "Warmth"
LAST_CONTACT = "Last contact"
DETAILS = "Details"


def format_fields(head: str, fields: Mapping[str, str]) -> str:
    """Return the head, followed by each field that has a value.

    A value's later lines are indented, and so is a line of the head that looks like a field, so
    that `parse_fields` does not take either for a new field.
    """
    first_line, *later_lines = head.split("\n")
    lines = [first_line]
    lines += [_INDENT + line if _match_field(line, fields) else line for line in later_lines]
    for label, value in fields.items():
        if value:
            first_line, *later_lines = value.split("\n")
            lines.append(f"{label}: {first_line}".rstrip())
            lines += [_INDENT + line if line else "" for line in later_lines]
    return "\n".join(lines)


def parse_fields(entry_text: str, labels: Iterable[str]) -> tuple[str, dict[str, str]]:
    """Return the head, and the value of each label, which is empty if the text has none."""
    first_line, *later_lines = entry_text.split("\n")
    head = [first_line]
    lines_by_label: dict[str, list[str]] = {label: [] for label in labels}
    current = head
    for line in later_lines:
        if field := _match_field(line, lines_by_label):
            label, value = field
            current = lines_by_label[label]
            current.append(value)
        elif current is head:
            current.append(line)
        else:
            current.append(line.removeprefix(_INDENT))
    values = {label: "\n".join(lines).rstrip() for label, lines in lines_by_label.items()}
    return "\n".join(head).strip(), values


def set_fields(entry_text: str, fields: Mapping[str, str]) -> str:
    """Return the text with these fields added or replaced. An empty value changes nothing."""
    new_values = {label: value for label, value in fields.items() if value}
    if not new_values:
        return entry_text
    head, old_values = parse_fields(entry_text, fields)
    return format_fields(head, old_values | new_values)


def clean_value(value: object, what: str) -> str:
    """Check and normalise a field's value. None becomes an empty one."""
    return "" if value is None else text.clean_text(value, what, limits.ENTRY_BYTES)


def format_list(values: Iterable[object], what: str) -> str:
    """Return a list as a field's value: joined by semicolons, or as bullets if an item has one."""
    lines = (" ".join(clean_value(value, what).split()) for value in values)
    items = [line for line in lines if line]
    if any(";" in item for item in items):
        return "".join(f"\n- {item}" for item in items)
    return "; ".join(items)


def parse_list(value: str) -> tuple[str, ...]:
    """Return the items of a value that `format_list` wrote."""
    parts = re.split(r"\n\s*- " if value.startswith("\n") else ";", value)
    return tuple(filter(None, map(str.strip, parts)))


def parse_details(value: str) -> dict[str, Any]:
    """Return the JSON object in a field's value.

    If an edit or a mask has made it invalid, the value is returned under the key `text`.
    """
    try:
        parsed = json.loads(value or "{}")
    except (ValueError, RecursionError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {"text": value}


def merge_details(value: str, changes: Mapping[str, Any] | None) -> str:
    """Return a field's JSON object with these keys set. A key that is set to None is removed."""
    if not changes:
        return value
    try:
        merged = {**parse_details(value), **changes}
        details = {key: item for key, item in merged.items() if item is not None}
        return json.dumps(details, ensure_ascii=False, allow_nan=False) if details else ""
    except (TypeError, ValueError, RecursionError):
        raise InvalidRequest("The metadata must be a JSON object; convert its values.") from None


def _match_field(line: str, labels: Iterable[str]) -> tuple[str, str] | None:
    """Return the label and the rest of the line, if the line starts one of these fields."""
    if match := _LABEL.fullmatch(line):
        for label in labels:
            if label.lower() == match[1].lower():
                return label, match[2]
    return None
