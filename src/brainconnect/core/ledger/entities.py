"""Finds the entities and relations in an entry, for the graph and the wiki.

Extraction declares them in the entry's metadata. Anyone may write metadata and nobody reviews it,
so a declared name counts only if the entry's text has it too.
"""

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
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.names import FoundName, find_names, mentions_name
from brainconnect.core.store.transaction import Transaction

_PAGE_SIZE = 2_000


def find_entity_names(entry: Entry) -> list[FoundName]:
    """Return the names that an entry declares, and then those that the rules find in its text."""
    names = {
        name.casefold(): FoundName(name, is_sure=True) for name, _ in find_declared_entities(entry)
    }
    for name in find_names(strip_template(entry.text)):
        names.setdefault(name.text.casefold(), name)
    return list(names.values())


def find_names_by_entry(
    tx: Transaction, selection: Selection
) -> Iterator[tuple[int, str, list[FoundName]]]:
    """Yield the id, the scope and `find_entity_names` of each selected entry, in order of id.

    Most entries declare no names, and it is much faster to read only their text.
    """
    rows = tx.rows("selected_texts", selection)
    for start in range(0, len(rows), _PAGE_SIZE):
        page = rows[start : start + _PAGE_SIZE]
        declaring = tx.entries_by_id(
            entry_id
            for entry_id, _, text, has_entities in page
            if has_entities or parse_graph_statement(text)
        )
        for entry_id, scope, text, _ in page:
            entry = declaring.get(entry_id)
            yield entry_id, scope, find_entity_names(entry) if entry else find_names(text)


def find_declared_entities(entry: Entry) -> Iterator[tuple[str, str | None]]:
    """Yield the name of each entity that an entry declares, with its type if it has one."""
    if statement := parse_graph_statement(entry.text):
        if isinstance(statement, ConceptStatement):
            name, kind = statement[:2]
            yield name, kind
        return
    for entity in _list_metadata_objects(entry, "entities"):
        if _is_in_text(entry, entity.get("name")):
            declared_kind = entity.get("kind")
            yield entity["name"], declared_kind if isinstance(declared_kind, str) else None


def find_relations(entry: Entry) -> Iterator[tuple[str, str, str]]:
    """Yield the source, the relation and the target of each edge that an entry declares."""
    if statement := parse_graph_statement(entry.text):
        if isinstance(statement, EdgeStatement):
            yield statement[:3]
        return
    for edge in _list_metadata_objects(entry, "relations"):
        source, relation, target = edge.get("src"), edge.get("rel"), edge.get("dst")
        if isinstance(relation, str) and _is_in_text(entry, source) and _is_in_text(entry, target):
            yield source, relation, target


def find_stated_type(entry: Entry, name: str, kind: str) -> str | None:
    """Return the type as the text spells it, if the text says only "NAME is a TYPE"; else None."""
    if isinstance(parse_graph_statement(entry.text), ConceptStatement):
        return kind
    text = _strip_the(entry.text).removesuffix(".")
    forms = (f"{_strip_the(name)} is {link} {kind}" for link in ("a", "an", "of the type"))
    return text[-len(kind) :] if text.lower() in map(str.lower, forms) else None


def states_relation(entry: Entry, source: str, relation: str, target: str) -> bool:
    """Return whether the text says only "SOURCE RELATION TARGET".

    A longer sentence with the same words might deny the relation.
    """
    if isinstance(parse_graph_statement(entry.text), EdgeStatement):
        return True
    verb = normalize_relation(relation)
    forms = (
        f"{_strip_the(source)} {auxiliary}{words} {article}{target.removesuffix('.')}".lower()
        for auxiliary, words, article in product(
            ("", "is ", "are "), (verb, verb.replace("_", " ")), ("", "the ")
        )
    )
    return _strip_the(entry.text).removesuffix(".").lower() in forms


def _strip_the(text: str) -> str:
    return text[4:] if text[:4].lower() == "the " else text


def _list_metadata_objects(entry: Entry, key: str) -> list[Any]:
    items = entry.data.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _is_in_text(entry: Entry, name: object) -> bool:
    return isinstance(name, str) and bool(name.strip()) and mentions_name(entry.text, name)
