"""Reading the graph of concepts by name."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from brainconnect.core.ledger import recall
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.graph_statements import normalize_relation
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.results import Item
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.arguments import Scopes, require_count
from brainconnect.core.operations.checkout_wrappers import find_stale_reasons
from brainconnect.core.operations.operation import CallNext, operation
from brainconnect.core.operations.recall import build_items
from brainconnect.core.operations.session import Session, make_recall_logger, scopes_to_read
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph.records import (
    Asked,
    Concept,
    Edge,
    GraphSummary,
    Match,
    Neighborhood,
)

if TYPE_CHECKING:
    from brainconnect.features.code.graph.concept_graph import ConceptGraph

MOST_DEPTH = 4
_EDGES, _FACTS = 50, 10
_LISTED_SCOPES = 5


def marking_facts(session: Session, arguments: dict[str, Any], run: CallNext) -> Any:
    """As in recall, a fact is stale if its code has changed in the caller's checkout."""
    found: Asked | Match | Neighborhood = run(arguments)
    holders: Sequence[Match | Neighborhood] = found.matches if isinstance(found, Asked) else [found]
    stale = find_stale_reasons(
        session, {parse_entry_id(f.id) for one in holders for f in one.facts if f.anchors}
    )

    def marked(fact: Item) -> Item:
        reason = stale.get(parse_entry_id(fact.id))
        return replace(fact, stale=True, stale_reason=reason) if reason else fact

    new: tuple[Any, ...] = tuple(replace(h, facts=tuple(map(marked, h.facts))) for h in holders)
    return replace(found, matches=new) if isinstance(found, Asked) else new[0]


@operation("read", "reads", marking_facts)
def concept(
    session: Session,
    name: str,
    *,
    scopes: Scopes = None,
    include_pending: bool = False,
    client: str = "python",
) -> Match:
    """Show one concept, by its id or a unique name, with its edges and trusted facts."""
    selection = graph_selection(session, scopes, include_pending)
    with session.ledger.store.read() as tx:
        known = open_graph(session, tx, selection)
        match = match_concept(
            session, tx, known, selection, known.one(named(name)).id, _EDGES, _FACTS
        )
    if match is None:
        raise NotFound("That concept is withheld by the safety scan; rename it in the code.")
    note_shown(session, client, [match])
    return match


@operation("read", "reads")
def concepts(
    session: Session,
    *,
    type: str | None = None,
    derived: bool | None = None,
    scopes: Scopes = None,
    include_pending: bool = False,
    limit: int = 100,
    offset: int = 0,
    client: str = "python",
) -> list[Concept]:
    """List concepts: those that entries name first, then the parsed ones by path."""
    from brainconnect.features.code.graph.concept_graph import screen_concepts

    kind = (text.parse_label(type, "type") or "").casefold()
    page = _page(offset, limit)
    with session.ledger.store.read() as tx:
        known = open_graph(session, tx, graph_selection(session, scopes, include_pending))
    ids = (
        concept_id
        for concept_id, types, is_derived in known.typed()
        if derived in (None, is_derived)
        if not kind or kind in map(str.casefold, types)
    )
    found = screen_concepts(known, islice(ids, *page))
    note_shown(session, client, concepts=found)
    return list(found)


@operation("read", "reads")
def edges(
    session: Session,
    *,
    source: str | None = None,
    relation: str | None = None,
    target: str | None = None,
    ref: Ref | None = None,
    derived: bool | None = None,
    scopes: Scopes = None,
    include_pending: bool = False,
    limit: int = 100,
    offset: int = 0,
    client: str = "python",
) -> list[Edge]:
    """List edges, the asserted ones first. `ref` is the entry that makes one."""
    from brainconnect.features.code.graph.concept_graph import screen_edges

    page = _page(offset, limit)
    with session.ledger.store.read() as tx:
        known = open_graph(session, tx, graph_selection(session, scopes, include_pending))
    wanted = edges_like(known, source, relation, target, ref)
    chosen = (edge for edge in wanted if derived in (None, edge.origin == "derived"))
    found = screen_edges(islice(chosen, *page))
    note_shown(session, client, edges=found)
    return list(found)


@operation("read", "reads", marking_facts)
def neighbors(
    session: Session,
    name: str | None = None,
    *,
    depth: int = 1,
    limit: int = 50,
    scopes: Scopes = None,
    include_pending: bool = False,
    client: str = "python",
) -> Neighborhood:
    """The concepts within `depth` edges of one; with no name, the best connected ones."""
    from brainconnect.features.code.graph import traversal
    from brainconnect.features.code.graph.concept_graph import screen_concepts, screen_edges

    depth, limit = steps(depth, MOST_DEPTH), require_count(limit, "limit", limits.GRAPH_ENTRIES)
    selection, center = graph_selection(session, scopes, include_pending), None
    with session.ledger.store.read() as tx:
        known = open_graph(session, tx, selection)
        if name is None:
            walk = traversal.pick_best_connected(known, limit)
        else:
            walk = traversal.walk_from(known, [known.one(named(name)).id], depth, limit)
            center = match_concept(session, tx, known, selection, walk.ids[0], 0, _FACTS)
    concepts, edges = screen_concepts(known, walk.ids), screen_edges(walk.edges)
    note_shown(session, client, filter(None, [center]), edges, concepts)
    return Neighborhood(
        center=center.concept.id if center else None,
        concepts=concepts,
        edges=edges,
        truncated=walk.truncated,
        facts=center.facts if center else (),
    )


@operation("read", "reads")
def graph_summary(
    session: Session, *, scopes: Scopes = None, include_pending: bool = False
) -> GraphSummary:
    """Count the concepts by type, and the edges by relation."""
    selection = graph_selection(session, scopes, include_pending)
    with session.ledger.store.read() as tx:
        known = open_graph(session, tx, selection)
        warnings = lack_of_code(session, tx, known, selection)
    typed = list(known.typed())
    types = Counter(kind for _, kinds, _ in typed for kind in kinds)
    relations = Counter(tie[1] for code in known.code for tie in code.ties)
    derived_edges = relations.total()
    relations.update(edge.relation for edge in known.asserted_edges)
    return GraphSummary(
        concepts=len(typed),
        edges=relations.total(),
        types={mask_secrets(kind): number for kind, number in types.most_common()},
        relations=dict(relations.most_common()),
        derived_concepts=sum(is_derived for _, _, is_derived in typed),
        derived_edges=derived_edges,
        warnings=tuple(warnings),
    )


def graph_selection(session: Session, scopes: Scopes, include_pending: bool) -> Selection:
    return recall.make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        recall.SEARCH_PROFILE,
        include_pending=include_pending,
    )


def open_graph(session: Session, tx: Transaction, selection: Selection) -> "ConceptGraph":
    from brainconnect.features.code.graph import concept_graph

    return concept_graph.load_graph(tx, session.actor, selection)


def match_concept(
    session: Session,
    tx: Transaction,
    known: "ConceptGraph",
    selection: Selection,
    concept_id: str,
    most_edges: int,
    most_facts: int,
) -> Match | None:
    from brainconnect.features.code.graph import mentions, traversal
    from brainconnect.features.code.graph.concept_graph import screen_concept, screen_edges

    concept = known.concept(concept_id)
    if concept is None or (shown := screen_concept(concept)) is None:
        return None
    # Its place says where it is defined.
    edges = [
        edge
        for edge in traversal.rank_edges(known, concept_id)
        if (edge.source, edge.relation, edge.origin) != (concept_id, "DEFINED_IN", "derived")
    ]
    facts = mentions.find_entries_about(
        tx, session.ledger.searcher, session.actor, selection, concept, most_facts
    )
    return Match(
        concept=shown,
        edges=screen_edges(edges[:most_edges]),
        edge_count=len(edges),
        facts=build_items(session, tx, facts, selection),
    )


def note_shown(
    session: Session,
    client: str,
    matches: Iterable[Match] = (),
    edges: Iterable[Edge] = (),
    concepts: Iterable[Concept] = (),
) -> None:
    """A type or an edge tells what its entry says, so that counts as recalled too."""
    edges, concepts, refs = list(edges), list(concepts), set[str]()
    for match in matches:
        refs.update(fact.id for fact in match.facts)
        edges += match.edges
        concepts.append(match.concept)
    refs.update(edge.claim for edge in edges if edge.claim)
    refs.update(ref for concept in concepts for ref in concept.claims)
    make_recall_logger(session, client)(refs)


def lack_of_code(
    session: Session, tx: Transaction, known: "ConceptGraph", selection: Selection
) -> list[str]:
    from brainconnect.features.code.graph import parsed_code

    if any(code.rows for code in known.code):
        return []
    others = sorted(
        where.scope for where in parsed_code.find_readable_maps(tx, session.actor, None)
    )
    others = [scope for scope in others if not selection.covers(scope)][:_LISTED_SCOPES]
    elsewhere = f", or name a scope that has code: {', '.join(others)}" if others else ""
    here = ", ".join(selection.scopes or ())
    return [f"No code is learned in {here}; run `brainconnect learn`{elsewhere}."]


def edges_like(
    known: "ConceptGraph",
    source: str | None,
    relation: str | None,
    target: str | None,
    ref: Ref | None,
) -> Iterable[Edge]:
    start, end = (None if one is None else known.one(named(one)).id for one in (source, target))
    verb = None if relation is None else normalize_relation(named(relation, "relation"))
    number = None if ref is None else parse_entry_id(ref)
    at = start or end
    return (
        edge
        for edge in (known.edges_at(at) if at else known.edges_of(verb))
        if start in (None, edge.source) and end in (None, edge.target)
        if verb in (None, edge.relation)
        and number in (None, edge.claim and parse_entry_id(edge.claim))
    )


def named(name: str, what: str = "name") -> str:
    return text.require_text(name, what, limits.QUERY_BYTES)


def steps(depth: int, most: int) -> int:
    if type(depth) is not int or not 0 <= depth <= most:
        raise InvalidRequest(f"The depth must be a whole number, from 0 to {most}.")
    return depth


def _page(offset: int, limit: int) -> tuple[int, int]:
    if type(offset) is not int or not 0 <= offset < 10**9:
        raise InvalidRequest("The offset must be a whole number, 0 or more.")
    return offset, offset + require_count(limit, "limit")
