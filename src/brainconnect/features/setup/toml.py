"""Changes values in TOML, and keeps its comments where they were."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

import tomlkit

_Table = dict[str, Any]

# Matches just before each `[heading]`.
_SECTION_START = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)


def rewrite(text: str, wanted: _Table) -> str:
    """Return `text`, changed so that it holds `wanted`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    original = tomllib.loads(text)
    # To tomlkit, a comment above a heading is the end of the table before, and would go with it.
    # So whole tables come and go as text, wherever the file's layout allows that.
    for keys, _table in _find_extra_tables(original, wanted):
        edited = _remove_table(text, keys)
        if _is_valid(edited):
            text = edited
    for keys, table in _find_extra_tables(wanted, original):
        edited = _append_table(text, keys, table)
        if _is_valid(edited):
            text = edited
    document = tomlkit.parse(text)
    _update_values(document, tomllib.loads(text), wanted)
    return tomlkit.dumps(document).replace("\n", newline)


def _find_extra_tables(data: _Table, other: _Table) -> Iterator[tuple[list[str], _Table]]:
    """Yield each table that `data` has and `other` lacks, with the keys that lead to it."""
    for key, value in data.items():
        if not isinstance(value, dict):
            continue
        if key not in other:
            yield [key], value
        elif isinstance(other[key], dict):
            for keys, table in _find_extra_tables(value, other[key]):
                yield [key, *keys], table


def _remove_table(text: str, keys: list[str]) -> str:
    """Return the text without a table's sections, but with their comments and blank lines."""
    name = r"\s*\.\s*".join(rf"[\"']?{re.escape(key)}[\"']?" for key in keys)
    heading = re.compile(rf"\s*\[\s*{name}\s*[.\]]")
    result = ""
    for section in _SECTION_START.split(text):
        if heading.match(section):
            lines = section.splitlines(keepends=True)
            section = "".join(line for line in lines if line.strip()[:1] in ("", "#"))
            # The blank line above the heading goes with it.
            if result.endswith("\n\n") or result == "\n":
                result = result[:-1]
        result += section
    return result


def _append_table(text: str, keys: list[str], table: _Table) -> str:
    """Return the text with a table added at its end, after a blank line."""
    for key in reversed(keys):
        table = {key: table}
    if text:
        text += "\n" if text.endswith("\n") else "\n\n"
    return text + tomlkit.dumps(table)


def _is_valid(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _update_values(table: Any, original: _Table, wanted: _Table) -> None:
    """Make a tomlkit table, which now holds `original`, hold `wanted`."""
    for key in original.keys() - wanted.keys():
        del table[key]
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(original.get(key), dict):
            _update_values(table[key], original[key], value)
        elif original.get(key) != value:
            table[key] = value
