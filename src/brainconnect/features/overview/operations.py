"""Operations that give the ledger's statistics, single entries, and graphs of entries."""

from itertools import islice

from brainconnect.core.ledger.recall import SEARCH_PROFILE, make_selection
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.selection import LISTED_PREFIX, Selection
from brainconnect.core.operations.arguments import Scopes, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.recall import check_query
from brainconnect.core.operations.session import (
    Session,
    make_recall_logger,
    parse_given_scopes,
    scopes_to_read,
)
from brainconnect.features.overview.concept_overlay import ConceptOverlay
from brainconnect.features.overview.entry_graph import EntryGraphBuilder
from brainconnect.features.overview.records import Fact, Graph, Overview, Relation
from brainconnect.features.overview.single_fact import mark_stale_fact, read_fact
from brainconnect.features.overview.statistics import build_overview

_MAX_HOPS = 4
# A page costs as much as all those before it.
_MAX_OFFSET = 2_000


@operation("review", "reads")
def overview(session: Session, *, days: int = 90) -> Overview:
    """The queue's age, trusted entries on each day, their use, and each agent's record."""
    days = require_count(days, "number of days")
    # Write out the recalls that are still in memory, so that they are counted.
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        return build_overview(tx, session.actor, days)


@operation("read", "reads", mark_stale_fact)
def fact(session: Session, ref: Ref, *, client: str = "python") -> Fact:
    """One entry with its state, doubts, sources and versions. Looking at it is not use.

    A reader gets what is or was promoted, and their own proposals. A reviewer gets any entry.
    """
    log = make_recall_logger(session, LISTED_PREFIX + client, preview=session.actor.may("review"))
    with session.ledger.store.read() as tx:
        result = read_fact(tx, session.actor, ref)
    log(version.id for version in result.versions)
    return result


@operation("read", "reads")
def graph(
    session: Session,
    ref: Ref | None = None,
    *,
    entity: str | None = None,
    scopes: Scopes = None,
    limit: int = 40,
    offset: int = 0,
    preview: bool = False,
    client: str = "python",
) -> Graph:
    """The entries, names and concepts around an entry or a name; or else around the newest.

    It has promoted and superseded entries: in exactly the given scopes, or in all of yours.
    A name is matched as in a search, so "webhook" finds "webhooks". `offset` is the `next_offset`
    of the page before. `preview`, for reviewers, keeps the call out of the recall log.
    """
    if ref is not None and entity is not None:
        raise InvalidRequest("Name an entry or an entity, but not both.")
    log = make_recall_logger(session, client, preview=preview)
    selection = Selection(
        statuses=("promoted", "superseded"),
        scopes=parse_given_scopes(session, scopes) or session.actor.visible_scopes,
    )
    limit = require_count(limit, "limit", limits.GRAPH_ENTRIES)
    if not 0 <= offset <= _MAX_OFFSET:
        raise InvalidRequest(
            f"The offset must be from 0 to {_MAX_OFFSET:,}; to see more, give a name or a scope."
        )
    page = slice(offset, offset + limit)
    with session.ledger.store.read() as tx:
        builder = EntryGraphBuilder(tx, session.ledger.searcher, selection, page)
        overlay = ConceptOverlay(tx, session.ledger.searcher, session.actor, selection, page)
        if ref is not None:
            result = overlay.add_concepts(builder.around_entry(parse_entry_id(ref)))
        elif entity is not None:
            name = text.require_text(entity, "entity", limits.LABEL_BYTES)
            result = overlay.around_name(builder, name)
        else:
            result = overlay.add_best_connected(builder.around_newest())
    # An edge or a concept shows what its entry says, so that entry counts as recalled too.
    recalled = {item.id for item in result.entries}
    recalled.update(edge.claim for edge in result.edges if edge.claim)
    recalled.update(claim for concept in result.concepts for claim in concept.claims)
    log(recalled)
    return result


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
    selection = make_selection(
        session.actor,
        scopes_to_read(session, scopes),
        SEARCH_PROFILE,
        include_pending=not promoted_only,
    )
    entity = check_query(entity)
    hops = require_count(hops, "number of hops", _MAX_HOPS)
    with session.ledger.store.read() as tx:
        page = slice(0, limits.GRAPH_ENTRIES)
        builder = EntryGraphBuilder(tx, session.ledger.searcher, selection, page)
        reachable = builder.follow_relations(entity, hops, with_disputed=not promoted_only)
        result = list(islice(reachable, limits.GRAPH_ENTRIES))
    log = make_recall_logger(session, client)
    log({relation.claim_id for relation in result})
    return result
