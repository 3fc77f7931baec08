"""Views of many entries at once, made for a page that must stay quick on a large ledger."""

from dataclasses import replace

from brainconnect.api.anchoring import showing_cards, with_suggestions
from brainconnect.api.inspecting import get_ready_to_compare
from brainconnect.api.operation import (
    Many,
    Scopes,
    Session,
    count,
    named_scopes,
    operation,
    recall_log,
    several,
)
from brainconnect.domain import limits, text
from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.graph import Graph
from brainconnect.domain.inbox import Card, Inbox
from brainconnect.domain.overview import Overview
from brainconnect.domain.refs import Ref, entry_id
from brainconnect.domain.results import ClaimDetail
from brainconnect.domain.selection import Selection
from brainconnect.ledger import details, reach
from brainconnect.ledger import inbox as ledger_inbox
from brainconnect.ledger import overview as ledger_overview
from brainconnect.ledger import versions as ledger_versions
from brainconnect.ledger.graph import Explorer

_LISTED_VERSIONS = 100


@operation("review", "reads")
def inbox(session: Session) -> Inbox:
    """The ids of all that waits: proposals by scope and source, contradictions, re-checks."""
    with session.ledger.store.read() as tx:
        return ledger_inbox.outline(tx, session.actor)


@operation("review", "reads", showing_cards)
def cards(session: Session, refs: Many[Ref]) -> list[Card]:
    """Show entries with their evidence and pending twins, each with the seal for `decide`."""
    ids = [entry_id(ref) for ref in several(refs)]
    count(len(ids), "number of entries", limits.CARDS)
    get_ready_to_compare(session, ids)
    with session.ledger.store.read() as tx:
        entries = [reach.entry(tx, session.actor, one) for one in ids]
        cards = ledger_inbox.cards(tx, session.ledger.finder, session.actor, entries)
        shown = with_suggestions(session, tx, [card.entry for card in cards])
    return [replace(card, entry=entry) for card, entry in zip(cards, shown, strict=True)]


@operation("review", "reads")
def versions(session: Session, ref: Ref) -> list[ClaimDetail]:
    """List an entry and its other versions, oldest first: the hundred nearest at most."""
    with session.ledger.store.read() as tx:
        entry = reach.entry(tx, session.actor, ref)
        seen = [one for one in ledger_versions.family(tx, entry) if session.actor.sees(one.scope)]
        nearest = sorted([entry, *seen], key=lambda one: abs(one.id - entry.id))
        return [
            details.claim(tx, session.actor, one, with_history=False)
            for one in sorted(nearest[:_LISTED_VERSIONS], key=lambda one: one.id)
        ]


@operation("review", "reads")
def overview(session: Session, *, days: int = 90) -> Overview:
    """The queue's age, trusted entries on each day, their use, and each agent's record."""
    days = count(days, "number of days")
    session.audit_log.flush()
    with session.ledger.store.read() as tx:
        return ledger_overview.overview(tx, session.actor, days)


@operation("read", "reads")
def scopes(session: Session) -> dict[str, int]:
    """Count the promoted entries in each scope that you may see. One with only code has 0."""
    from brainconnect.codegraph import maps

    promoted = Selection(statuses=("promoted",), scopes=session.actor.visible_scopes)
    with session.ledger.store.read() as tx:
        learned = {where.scope: 0 for where in maps.readable(tx, session.actor, None)}
        return dict(sorted((learned | dict(tx.rows("count_by_scope", promoted))).items()))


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
    from brainconnect.codegraph.joining import Joiner

    if ref is not None and entity is not None:
        raise InvalidRequest("Name an entry or an entity, but not both.")
    log = recall_log(session, client, preview=preview)
    selection = Selection(
        statuses=("promoted", "superseded"),
        scopes=named_scopes(session, scopes) or session.actor.visible_scopes,
    )
    limit = count(limit, "limit", limits.GRAPH_ENTRIES)
    with session.ledger.store.read() as tx:
        explorer = Explorer(tx, session.ledger.finder, selection, limit)
        joiner = Joiner(tx, session.ledger.finder, session.actor, selection, limit)
        if ref is not None:
            graph = joiner.joined(explorer.around_entry(entry_id(ref)))
        elif entity is not None:
            graph = joiner.around(explorer, text.required(entity, "entity", limits.LABEL_BYTES))
        else:
            graph = joiner.with_overview(explorer.newest())
    told = [*(e.claim for e in graph.edges), *(r for one in graph.concepts for r in one.claims)]
    log({*(item.id for item in graph.entries), *filter(None, told)})
    return graph
