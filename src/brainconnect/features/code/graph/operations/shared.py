"""What the graph's operations share: checking arguments, building matches, and logging."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger.doubts import mark_stale
from brainconnect.core.ledger.recall import SEARCH_PROFILE, make_selection
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.graph_statements import normalize_relation
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.results import Item
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.arguments import Scopes
from brainconnect.core.operations.checkout_wrappers import find_stale_reasons
from brainconnect.core.operations.operation import CallNext
from brainconnect.core.operations.recall import build_items
from brainconnect.core.operations.session import Session, make_recall_logger, scopes_to_read
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph import mentions, parsed_code, traversal
from brainconnect.features.code.graph.concept_graph import (
    ConceptGraph,
    screen_concept,
    screen_edges,
)
from brainconnect.features.code.graph.records import Asked, Concept, Edge, Match, Neighborhood

_LISTED_SCOPES = 5


def select_graph_entries(session: Session, scopes: Scopes, include_pending: bool) -> Selection:
    """Select the entries that make up the caller's graph in these scopes, or in the defaults."""
    return make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        SEARCH_PROFILE,
        include_pending=include_pending,
    )


def check_name(name: str, what: str = "name") -> str:
    """Return a name that the caller gave, cleaned. An empty or huge one is refused."""
    return text.require_text(name, what, limits.QUERY_BYTES)


def check_depth(depth: int, max_depth: int) -> int:
    """Return a depth that the caller gave, if it is a whole number within the limit."""
    if type(depth) is not int or not 0 <= depth <= max_depth:
        raise InvalidRequest(f"The depth must be a whole number, from 0 to {max_depth}.")
    return depth


def build_match(
    session: Session,
    tx: Transaction,
    graph: ConceptGraph,
    selection: Selection,
    concept_id: str,
    *,
    max_edges: int,
    max_facts: int,
) -> Match | None:
    """Return a concept with its best edges and the facts about it, or None if it is withheld."""
    concept = graph.concept(concept_id)
    screened = screen_concept(concept) if concept else None
    if concept is None or screened is None:
        return None
    # The concept's own path already says where it is defined.
    edges = [
        edge
        for edge in traversal.rank_edges(graph, concept_id)
        if (edge.source, edge.relation, edge.origin) != (concept_id, "DEFINED_IN", "derived")
    ]
    facts = mentions.find_entries_about(
        tx, session.ledger.searcher, session.actor, selection, concept, max_facts
    )
    return Match(
        concept=screened,
        edges=screen_edges(edges[:max_edges]),
        edge_count=len(edges),
        facts=build_items(session, tx, facts, selection),
    )


def find_edges(
    graph: ConceptGraph,
    *,
    source: str | None = None,
    relation: str | None = None,
    target: str | None = None,
    ref: Ref | None = None,
) -> Iterator[Edge]:
    """Return the edges that fit every filter given. `ref` is the entry that makes an edge."""
    source_id = None if source is None else graph.require_concept(check_name(source)).id
    target_id = None if target is None else graph.require_concept(check_name(target)).id
    if relation is not None:
        relation = normalize_relation(check_name(relation, "relation"))
    entry_id = None if ref is None else parse_entry_id(ref)

    def fits(edge: Edge) -> bool:
        if entry_id is not None and not (edge.claim and parse_entry_id(edge.claim) == entry_id):
            return False
        return (
            source_id in (None, edge.source)
            and target_id in (None, edge.target)
            and relation in (None, edge.relation)
        )

    known_end = source_id or target_id
    return filter(fits, graph.edges_at(known_end) if known_end else graph.edges_of(relation))


def describe_missing_code(
    session: Session, tx: Transaction, graph: ConceptGraph, selection: Selection
) -> list[str]:
    """Return a warning if the graph has no parsed code, naming other scopes that do."""
    if graph.has_code:
        return []
    learned = sorted(key.scope for key in parsed_code.find_readable_maps(tx, session.actor, None))
    others = [scope for scope in learned if not selection.covers(scope)][:_LISTED_SCOPES]
    alternative = f", or name a scope that has code: {', '.join(others)}" if others else ""
    here = ", ".join(selection.scopes or ())
    return [f"No code is learned in {here}; run `brainconnect learn`{alternative}."]


def log_as_recalled(
    session: Session,
    client: str,
    matches: Iterable[Match] = (),
    edges: Iterable[Edge] = (),
    concepts: Iterable[Concept] = (),
) -> None:
    """Log the entries behind a result. A type or an edge shows what its entry says, too."""
    edges = list(edges)
    concepts = list(concepts)
    refs: set[str] = set()
    for match in matches:
        refs.update(fact.id for fact in match.facts)
        edges += match.edges
        concepts.append(match.concept)
    refs.update(edge.claim for edge in edges if edge.claim)
    refs.update(ref for concept in concepts for ref in concept.claims)
    log = make_recall_logger(session, client)
    log(refs)


def mark_stale_facts(session: Session, arguments: dict[str, Any], call_next: CallNext) -> Any:
    """Mark the result's facts whose code has changed in the caller's checkout, as recall does."""
    result: Asked | Match | Neighborhood = call_next(arguments)
    if isinstance(result, Asked):
        facts = tuple(fact for match in result.matches for fact in match.facts)
    else:
        facts = result.facts
    reasons = find_stale_reasons(
        session, {parse_entry_id(fact.id) for fact in facts if fact.anchors}
    )

    def mark(fact: Item) -> Item:
        return mark_stale(fact, reasons.get(parse_entry_id(fact.id)))

    if isinstance(result, Asked):
        matches = (replace(match, facts=tuple(map(mark, match.facts))) for match in result.matches)
        return replace(result, matches=tuple(matches))
    return replace(result, facts=tuple(map(mark, facts)))
