"""The entries that are about a concept: anchored to it, declaring it or naming it."""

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

_OFFERED = 50
# No ordinary word has a capital after its start, or one of these signs inside it.
_NO_PLAIN_WORD = re.compile(r".[A-Z]|\w[_./]+\w")


def find_entries_about(
    tx: Transaction,
    searcher: Searcher,
    actor: Actor,
    selection: Selection,
    concept: Concept,
    limit: int,
) -> list[VisibleEntry]:
    """An entry that only adds an edge is left out, since the edge says the same."""
    own = [*_anchored(tx, actor, selection, concept), *map(parse_entry_id, concept.claims)]
    ids = list(own)
    for words in dict.fromkeys((concept.name, _short_name(concept))):
        ids += (
            one.id for one in searcher.rank(tx, SearchQuery(words, "exact"), selection, _OFFERED)
        )
    return [
        one
        for one in visibility.read_visible(tx, ids, selection)
        if one.entry.id in own or is_named_in(concept, one.entry.text)
        if not isinstance(parse_graph_statement(one.entry.text), EdgeStatement)
    ][:limit]


def is_named_in(concept: Concept, text: str) -> bool:
    """A function `load` is named by "`load`" and "load()", but not by "the load balancer"."""
    text = strip_template(text)
    if concept.path is None:
        return names.mentions_name(text, concept.name)
    place = concept.path if concept.name == concept.path else f"{concept.path}::{concept.name}"
    if concept.name != concept.path:
        # It may be written with only the end of its path.
        tail = re.escape(f"::{concept.name}")
        written = re.findall(rf"([\w./-]+{tail})(?!\.?\w)", text)
        if any(f"/{place}".endswith(f"/{one}") for one in written):
            return True
    for name in dict.fromkeys((concept.name, _short_name(concept))):
        spelled = re.escape(name)
        is_telling = name[:1].isupper() or _NO_PLAIN_WORD.search(name)
        form = spelled if is_telling else rf"(?<=`){spelled}(?=`)|{spelled}(?=\(\))"
        if re.search(rf"(?<![\w/.])(?<!::)(?:{form})(?!\w)", text):
            return True
    return False


def _anchored(tx: Transaction, actor: Actor, selection: Selection, concept: Concept) -> list[int]:
    """To the concept itself, or to a symbol inside it."""
    if concept.path is None:
        return []
    ids = anchor_search.find_anchored_ids(tx, actor, selection, [concept.path], concept.scope)
    held = anchors.read_anchors(tx, ids, actor)
    inside = "" if concept.name == concept.path else f"{concept.name}."

    def is_here(anchor: Anchor) -> bool:
        # Another repository in view may have a file of the same path.
        is_ours = anchor.repository == concept.scope or not selection.covers(anchor.repository)
        return is_ours and f"{anchor.symbol}.".startswith(inside)

    return [one for one in ids if any(is_here(found.anchor) for found in held[one])]


def _short_name(concept: Concept) -> str:
    if concept.name == concept.path:
        return concept.name.rpartition("/")[2] or concept.name
    return concept.name.rpartition(".")[2] if concept.path else concept.name
