"""Reads the tags that a caller typed. Stored tags are never split again."""

import re
from collections.abc import Iterable

from brainconnect.domain import limits, text

_TAG = re.compile(r'\s*"(?P<quoted>[^",]*,[^"]*)"\s*(?=,|\Z)|(?P<plain>[^,]+)')
_ITEM = "'[^']*'" + '|"[^"]*"'
_LIST = re.compile(rf"\[\s*(?:{_ITEM})(?:\s*,\s*(?:{_ITEM}))*\s*\]")


def parse_tags(given: Iterable[object]) -> list[str]:
    """Split each value at its commas, and return the distinct tags in their stored spelling.

    A tag that holds a comma is written in double quotes.
    """
    values = (text.clean(one, "tag", limits.ENTRY_BYTES) for one in given if one is not None)
    parts = (
        match["quoted"] or match["plain"]
        for value in values
        for match in _TAG.finditer(_without_list_syntax(value))
    )
    return list(dict.fromkeys(tag for part in parts if (tag := text.label(part, "tag"))))


def _without_list_syntax(value: str) -> str:
    """Read `['a', 'b']`, which a model may send as text, as `a, b`."""
    if not _LIST.fullmatch(value):
        return value
    return ",".join(quote_tag(item[1:-1]) for item in re.findall(_ITEM, value))


def parse_tag_filter(given: Iterable[object]) -> tuple[str, ...]:
    """Return the tags that a filter names, and refuse a blank value, which would name none.

    Each value also counts whole, so a stored tag that holds a comma is found as it is shown.
    """
    values = [text.required(value, "tag", limits.LABEL_BYTES) for value in given]
    return tuple(dict.fromkeys([*parse_tags(values), *values]))


def quote_tag(tag: str) -> str:
    """Spell one tag so that `parse_tags` keeps it whole."""
    return f'"{tag}"' if "," in tag else tag
