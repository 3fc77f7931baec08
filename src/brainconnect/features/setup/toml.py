"""Changes values in TOML, and keeps its comments where they were."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tomlkit

Table = dict[str, Any]

_SECTION = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)


def rewrite(text: str, wanted: Table) -> str:
    """`text`, changed so that it holds `wanted`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    original = tomllib.loads(text)
    # To tomlkit, a comment above a heading is the end of the table before, and would go with it.
    # So whole tables come and go as text, wherever the file's layout allows that.
    for keys, _table in _tables_only_in(original, wanted):
        text = _if_valid(_without(text, keys), text)
    for keys, table in _tables_only_in(wanted, original):
        text = _if_valid(_with(text, keys, table), text)
    document = tomlkit.parse(text)
    _update(document, tomllib.loads(text), wanted)
    return tomlkit.dumps(document).replace("\n", newline)


def _tables_only_in(one: Table, other: Table) -> Iterator[tuple[list[str], Table]]:
    for key, value in one.items():
        if isinstance(value, dict) and key not in other:
            yield [key], value
        elif isinstance(value, dict) and isinstance(other[key], dict):
            yield from (([key, *keys], table) for keys, table in _tables_only_in(value, other[key]))


def _without(text: str, keys: list[str]) -> str:
    name = r"\s*\.\s*".join(rf"[\"']?{re.escape(key)}[\"']?" for key in keys)
    heading, kept = re.compile(rf"\s*\[\s*{name}\s*[.\]]"), ""
    for section in _SECTION.split(text):
        if heading.match(section):
            lines = section.splitlines(keepends=True)
            section = "".join(line for line in lines if line.strip()[:1] in ("", "#"))
            kept = kept[:-1] if kept.endswith("\n\n") or kept == "\n" else kept
        kept += section
    return kept


def _with(text: str, keys: list[str], table: Table) -> str:
    for key in reversed(keys):
        table = {key: table}
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + gap + tomlkit.dumps(table)


def _if_valid(edited: str, otherwise: str) -> str:
    with suppress(tomllib.TOMLDecodeError):
        tomllib.loads(edited)
        return edited
    return otherwise


def _update(table: Any, original: Table, wanted: Table) -> None:
    for key in original.keys() - wanted.keys():
        del table[key]
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(original.get(key), dict):
            _update(table[key], original[key], value)
        elif original.get(key) != value:
            table[key] = value
