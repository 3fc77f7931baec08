"""The entities and relations of an entry. Anyone may write metadata, so none of it is assumed."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from brainconnect.core.model.entry import Entry
from brainconnect.core.model.graph_statements import (
    ConceptStatement,
    EdgeStatement,
    normalize_relation,
    parse_graph_statement,
    strip_template,
)
from brainconnect.core.search.names import FoundName, find_names, mentions_name


def find_entity_names(entry: Entry) -> list[FoundName]:
    """Those that its extraction declared, then those that the rules find."""
    found = {
        name.casefold(): FoundName(name, is_sure=True) for name, _ in find_declared_entities(entry)
    }
    for name in find_names(strip_template(entry.text)):
        found.setdefault(name.text.casefold(), name)
    return list(found.values())


def find_declared_entities(entry: Entry) -> Iterator[tuple[str, str | None]]:
    """Names, each with its type if it has one."""
    if said := parse_graph_statement(entry.text):
        yield from [said[:2]] if isinstance(said, ConceptStatement) else []
        return
    for one in _objects(entry, "entities"):
        if _is_named(entry, one.get("name")):
            yield one["name"], kind if isinstance(kind := one.get("kind"), str) else None


def find_relations(entry: Entry) -> Iterator[tuple[str, str, str]]:
    if said := parse_graph_statement(entry.text):
        yield from [said[:3]] if isinstance(said, EdgeStatement) else []
        return
    for one in _objects(entry, "relations"):
        src, rel, dst = one.get("src"), one.get("rel"), one.get("dst")
        if isinstance(rel, str) and _is_named(entry, src) and _is_named(entry, dst):
            yield src, rel, dst


def find_stated_type(entry: Entry, name: str, kind: str) -> str | None:
    """The type as the text spells it, if the whole text says just that the name is of it."""
    if isinstance(parse_graph_statement(entry.text), ConceptStatement):
        return kind
    text = _bare(entry.text).removesuffix(".")
    forms = (f"{_bare(name)} is {words} {kind}" for words in ("a", "an", "of the type"))
    return text[-len(kind) :] if text.lower() in map(str.lower, forms) else None


def states_relation(entry: Entry, src: str, rel: str, dst: str) -> bool:
    """Whether the whole text says just that. Its words in any other sentence may deny it."""
    if isinstance(parse_graph_statement(entry.text), EdgeStatement):
        return True
    verb = normalize_relation(rel)
    forms = (
        f"{_bare(src)} {be}{words} {the}{dst.removesuffix('.')}".lower()
        for be, words, the in product(
            ("", "is ", "are "), (verb, verb.replace("_", " ")), ("", "the ")
        )
    )
    return _bare(entry.text).removesuffix(".").lower() in forms


def _bare(text: str) -> str:
    return text[4:] if text[:4].lower() == "the " else text


def _objects(entry: Entry, key: str) -> list[Any]:
    listed = entry.data.get(key)
    return [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []


def _is_named(entry: Entry, name: object) -> bool:
    return isinstance(name, str) and bool(name.strip()) and mentions_name(entry.text, name)
