"""Finds the entries about a concept: those that are anchored to it, declare it or name it."""

import re

from brainconnect.core.ledger import anchor_search, anchors, visibility
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import Anchor
from brainconnect.core.model.graph_statements import (
    EdgeStatement,
    parse_graph_statement,
    strip_template,
)
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.selection import Selection
from brainconnect.core.search import names
from brainconnect.core.search.searcher import Searcher, SearchQuery
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph.records import Concept

_SEARCH_LIMIT = 50
# No ordinary word has a capital after its start, or one of these signs inside it.
_LOOKS_LIKE_CODE = re.compile(r".[A-Z]|\w[_./]+\w")


def find_entries_about(
    tx: Transaction,
    searcher: Searcher,
    actor: Actor,
    selection: Selection,
    concept: Concept,
    limit: int,
) -> list[VisibleEntry]:
    """Return the entries about a concept, first those that are anchored to it or declare it.

    An entry that only adds an edge is left out, since the edge says the same.
    """
    attached = _find_anchored_ids(tx, actor, selection, concept)
    attached += map(parse_entry_id, concept.claims)
    ids = list(attached)
    for name in _spellings(concept):
        ids += (
            hit.id
            for hit in searcher.rank(tx, SearchQuery(name, "exact"), selection, _SEARCH_LIMIT)
        )
    about = [
        visible
        for visible in visibility.read_visible(tx, ids, selection)
        if visible.entry.id in attached or is_named_in(concept, visible.entry.text)
        if not isinstance(parse_graph_statement(visible.entry.text), EdgeStatement)
    ]
    return about[:limit]


def is_named_in(concept: Concept, text: str) -> bool:
    """Return whether a text names a concept.

    A function `load` is named by "`load`" and by "load()", but not by "the load balancer".
    """
    text = strip_template(text)
    if concept.path is None:
        return names.mentions_name(text, concept.name)
    if concept.name != concept.path and _has_qualified_name(concept, text):
        return True
    for name in _spellings(concept):
        pattern = re.escape(name)
        is_distinctive = name[:1].isupper() or _LOOKS_LIKE_CODE.search(name)
        if not is_distinctive:
            pattern = rf"(?<=`){pattern}(?=`)|{pattern}(?=\(\))"
        if re.search(rf"(?<![\w/.])(?<!::)(?:{pattern})(?!\w)", text):
            return True
    return False


def _has_qualified_name(symbol: Concept, text: str) -> bool:
    """Return whether a text has `path::symbol`, perhaps with only the end of the path."""
    suffix = f"::{symbol.name}"
    mentions = re.findall(rf"([\w./-]+{re.escape(suffix)})(?!\.?\w)", text)
    return any(f"/{symbol.path}{suffix}".endswith(f"/{mention}") for mention in mentions)


def _find_anchored_ids(
    tx: Transaction, actor: Actor, selection: Selection, concept: Concept
) -> list[int]:
    """Return the entries that are anchored to a concept, or to a symbol inside it."""
    if concept.path is None:
        return []
    ids = anchor_search.find_anchored_ids(tx, actor, selection, [concept.path], concept.scope)
    anchors_by_entry = anchors.read_anchors(tx, ids, actor)
    symbol_prefix = "" if concept.name == concept.path else f"{concept.name}."

    def is_inside(anchor: Anchor) -> bool:
        # Another repository in the selection may have a file of the same path.
        if anchor.repository != concept.scope and selection.covers(anchor.repository):
            return False
        return f"{anchor.symbol}.".startswith(symbol_prefix)

    return [
        entry_id
        for entry_id in ids
        if any(is_inside(anchored.anchor) for anchored in anchors_by_entry[entry_id])
    ]


def _spellings(concept: Concept) -> list[str]:
    """Return a concept's name, and a file's without its folder or a method's without its class."""
    short_name = concept.name
    if concept.name == concept.path:
        short_name = concept.name.rpartition("/")[2] or concept.name
    elif concept.path:
        short_name = concept.name.rpartition(".")[2]
    return list(dict.fromkeys((concept.name, short_name)))
