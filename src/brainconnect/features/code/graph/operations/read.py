"""Operations that look up, list and count concepts and edges."""

from collections import Counter
from itertools import islice

from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.refs import Ref
from brainconnect.core.operations.arguments import Scopes, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.code.graph import traversal
from brainconnect.features.code.graph.concept_graph import load_graph, screen_concepts, screen_edges
from brainconnect.features.code.graph.operations.shared import (
    build_match,
    check_depth,
    check_name,
    describe_missing_code,
    find_edges,
    log_as_recalled,
    mark_stale_facts,
    select_graph_entries,
)
from brainconnect.features.code.graph.records import (
    Concept,
    Edge,
    GraphSummary,
    Match,
    Neighborhood,
)

_MAX_DEPTH = 4
_MAX_EDGES = 50
_MAX_FACTS = 10


@operation("read", "reads", mark_stale_facts)
def concept(
    session: Session,
    name: str,
    *,
    scopes: Scopes = None,
    include_pending: bool = False,
    client: str = "python",
) -> Match:
    """Show one concept, by its id or a unique name, with its edges and trusted facts."""
    selection = select_graph_entries(session, scopes, include_pending)
    with session.ledger.store.read() as tx:
        graph = load_graph(tx, session.actor, selection)
        concept_id = graph.require_concept(check_name(name)).id
        match = build_match(
            session, tx, graph, selection, concept_id, max_edges=_MAX_EDGES, max_facts=_MAX_FACTS
        )
    if match is None:
        raise NotFound("That concept is withheld by the safety scan; rename it in the code.")
    log_as_recalled(session, client, [match])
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
    wanted_type = (text.parse_label(type, "type") or "").casefold()
    start, stop = _page_bounds(offset, limit)
    with session.ledger.store.read() as tx:
        graph = load_graph(
            tx, session.actor, select_graph_entries(session, scopes, include_pending)
        )
    ids = (
        concept_id
        for concept_id, types, is_derived in graph.concept_types()
        if derived in (None, is_derived)
        if not wanted_type or wanted_type in map(str.casefold, types)
    )
    page = screen_concepts(graph, islice(ids, start, stop))
    log_as_recalled(session, client, concepts=page)
    return list(page)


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
    start, stop = _page_bounds(offset, limit)
    with session.ledger.store.read() as tx:
        graph = load_graph(
            tx, session.actor, select_graph_entries(session, scopes, include_pending)
        )
    matching = find_edges(graph, source=source, relation=relation, target=target, ref=ref)
    if derived is not None:
        matching = (edge for edge in matching if (edge.origin == "derived") == derived)
    page = screen_edges(islice(matching, start, stop))
    log_as_recalled(session, client, edges=page)
    return list(page)


@operation("read", "reads", mark_stale_facts)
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
    depth = check_depth(depth, _MAX_DEPTH)
    limit = require_count(limit, "limit", limits.GRAPH_ENTRIES)
    selection = select_graph_entries(session, scopes, include_pending)
    center = None
    with session.ledger.store.read() as tx:
        graph = load_graph(tx, session.actor, selection)
        if name is None:
            walk = traversal.pick_best_connected(graph, limit)
        else:
            center_id = graph.require_concept(check_name(name)).id
            walk = traversal.walk_from(graph, [center_id], depth, limit)
            center = build_match(
                session, tx, graph, selection, center_id, max_edges=0, max_facts=_MAX_FACTS
            )
    neighborhood = Neighborhood(
        center=center.concept.id if center else None,
        concepts=screen_concepts(graph, walk.ids),
        edges=screen_edges(walk.edges),
        truncated=walk.truncated,
        facts=center.facts if center else (),
    )
    matches = [center] if center else []
    log_as_recalled(session, client, matches, neighborhood.edges, neighborhood.concepts)
    return neighborhood


@operation("read", "reads")
def graph_summary(
    session: Session, *, scopes: Scopes = None, include_pending: bool = False
) -> GraphSummary:
    """Count the concepts by type, and the edges by relation."""
    selection = select_graph_entries(session, scopes, include_pending)
    with session.ledger.store.read() as tx:
        graph = load_graph(tx, session.actor, selection)
        warnings = describe_missing_code(session, tx, graph, selection)
    all_concepts = list(graph.concept_types())
    types = Counter(kind for _, kinds, _ in all_concepts for kind in kinds)
    relations = Counter(relation for index in graph.indexes for _, relation, _, _, _ in index.edges)
    derived_edges = relations.total()
    relations.update(edge.relation for edge in graph.asserted_edges)
    return GraphSummary(
        concepts=len(all_concepts),
        edges=relations.total(),
        types={mask_secrets(kind): number for kind, number in types.most_common()},
        relations=dict(relations.most_common()),
        derived_concepts=sum(is_derived for _, _, is_derived in all_concepts),
        derived_edges=derived_edges,
        warnings=tuple(warnings),
    )


def _page_bounds(offset: int, limit: int) -> tuple[int, int]:
    if type(offset) is not int or not 0 <= offset < 10**9:
        raise InvalidRequest("The offset must be a whole number, 0 or more.")
    return offset, offset + require_count(limit, "limit")
