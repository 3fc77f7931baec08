"""The overview and the graph, for the web page."""

from itertools import islice

from brainconnect.core.ledger import recall as ledger_recall
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.arguments import Scopes, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.recall import check_query
from brainconnect.core.operations.session import (
    Session,
    make_recall_logger,
    parse_given_scopes,
    scopes_to_read,
)
from brainconnect.features.overview import statistics
from brainconnect.features.overview.entry_graph import Explorer
from brainconnect.features.overview.records import Graph, Overview, Relation

_MOST_HOPS = 4


@operation("review", "reads")
def overview(session: Session, *, days: int = 90) -> Overview:
    """The queue's age, trusted entries on each day, their use, and each agent's record."""
    days = require_count(days, "number of days")
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        return statistics.overview(tx, session.actor, days)


@operation("read", "reads")
def graph(
    session: Session,
    ref: Ref | None = None,
    *,
    entity: str | None = None,
    scopes: Scopes = None,
    limit: int = 40,
    preview: bool = False,
    client: str = "python",
) -> Graph:
    """The entries, names and concepts around an entry or a name; or else around the newest.

    It has promoted and superseded entries: in exactly the given scopes, or in all of yours.
    `preview`, for reviewers, keeps the call out of the recall log.
    """
    from brainconnect.features.overview.concept_overlay import Joiner

    if ref is not None and entity is not None:
        raise InvalidRequest("Name an entry or an entity, but not both.")
    log = make_recall_logger(session, client, preview=preview)
    selection = Selection(
        statuses=("promoted", "superseded"),
        scopes=parse_given_scopes(session, scopes) or session.actor.visible_scopes,
    )
    limit = require_count(limit, "limit", limits.GRAPH_ENTRIES)
    with session.ledger.store.read() as tx:
        explorer = Explorer(tx, session.ledger.searcher, selection, limit)
        joiner = Joiner(tx, session.ledger.searcher, session.actor, selection, limit)
        if ref is not None:
            graph = joiner.joined(explorer.around_entry(parse_entry_id(ref)))
        elif entity is not None:
            graph = joiner.around(explorer, text.require_text(entity, "entity", limits.LABEL_BYTES))
        else:
            graph = joiner.with_overview(explorer.newest())
    told = [*(e.claim for e in graph.edges), *(r for one in graph.concepts for r in one.claims)]
    log({*(item.id for item in graph.entries), *filter(None, told)})
    return graph


@operation("read", "reads")
def relations(
    session: Session,
    entity: str,
    *,
    hops: int = 1,
    scopes: Scopes = None,
    promoted_only: bool = True,
    client: str = "python",
) -> list[Relation]:
    """Follow the relations that were extracted with facts, outwards from a name."""
    selection = ledger_recall.make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        ledger_recall.SEARCH_PROFILE,
        include_pending=not promoted_only,
    )
    entity, hops = check_query(entity), require_count(hops, "number of hops", _MOST_HOPS)
    with session.ledger.store.read() as tx:
        explorer = Explorer(tx, session.ledger.searcher, selection, limits.GRAPH_ENTRIES)
        wanted = explorer.relations(entity, hops, with_disputed=not promoted_only)
        found = list(islice(wanted, limits.GRAPH_ENTRIES))
    make_recall_logger(session, client)({one.claim_id for one in found})
    return found
