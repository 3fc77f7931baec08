"""The entities and relations of an entry. Anyone may write metadata, so none of it is assumed."""

from collections.abc import Iterator
from typing import Any

from brainconnect.domain.entry import Entry
from brainconnect.search.names import Name, mentions, names_in


def named_in(entry: Entry) -> list[Name]:
    """Those that its extraction declared, then those that the rules find."""
    found = {name.casefold(): Name(name, is_sure=True) for name, _ in declared_in(entry)}
    for name in names_in(entry.text):
        found.setdefault(name.text.casefold(), name)
    return list(found.values())


def declared_in(entry: Entry) -> Iterator[tuple[str, str | None]]:
    """Names, each with its type if it has one."""
    for one in _objects(entry, "entities"):
        if _is_named(entry, one.get("name")):
            yield one["name"], kind if isinstance(kind := one.get("kind"), str) else None


def relations_in(entry: Entry) -> Iterator[tuple[str, str, str]]:
    for one in _objects(entry, "relations"):
        src, rel, dst = one.get("src"), one.get("rel"), one.get("dst")
        if isinstance(rel, str) and _is_named(entry, src) and _is_named(entry, dst):
            yield src, rel, dst


def _objects(entry: Entry, key: str) -> list[Any]:
    listed = entry.data.get(key)
    return [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []


def _is_named(entry: Entry, name: object) -> bool:
    return isinstance(name, str) and bool(name.strip()) and mentions(entry.text, name)
