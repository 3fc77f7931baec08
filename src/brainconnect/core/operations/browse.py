"""Views of many entries at once, made for a page that must stay quick on a large ledger."""

from dataclasses import replace

from brainconnect.core.ledger import access, details
from brainconnect.core.ledger import inbox as ledger_inbox
from brainconnect.core.ledger.versions import family
from brainconnect.core.model import limits
from brainconnect.core.model.inbox import Card, Inbox
from brainconnect.core.model.refs import Ref, entry_id
from brainconnect.core.model.results import ClaimDetail
from brainconnect.core.operations.arguments import Many, count, several
from brainconnect.core.operations.checkout_wrappers import (
    add_anchor_suggestions,
    check_card_anchors,
)
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.queue import get_ready_to_compare
from brainconnect.core.operations.session import Session

_LISTED_VERSIONS = 100


@operation("review", "reads")
def inbox(session: Session) -> Inbox:
    """The ids of all that waits: proposals by scope and source, contradictions, re-checks."""
    with session.ledger.store.read() as tx:
        return ledger_inbox.outline(tx, session.actor)


@operation("review", "reads", check_card_anchors)
def cards(session: Session, refs: Many[Ref]) -> list[Card]:
    """Show entries with their evidence and pending twins, each with the seal for `decide`."""
    ids = [entry_id(ref) for ref in several(refs)]
    count(len(ids), "number of entries", limits.CARDS)
    get_ready_to_compare(session, ids)
    with session.ledger.store.read() as tx:
        entries = [access.entry(tx, session.actor, one) for one in ids]
        cards = ledger_inbox.cards(tx, session.ledger.finder, session.actor, entries)
        shown = add_anchor_suggestions(session, tx, [card.entry for card in cards])
    return [replace(card, entry=entry) for card, entry in zip(cards, shown, strict=True)]


@operation("review", "reads")
def versions(session: Session, ref: Ref) -> list[ClaimDetail]:
    """List an entry and its other versions, oldest first: the hundred nearest at most."""
    with session.ledger.store.read() as tx:
        entry = access.entry(tx, session.actor, ref)
        seen = [one for one in family(tx, entry) if session.actor.sees(one.scope)]
        nearest = sorted([entry, *seen], key=lambda one: abs(one.id - entry.id))
        return [
            details.claim(tx, session.actor, one, with_history=False)
            for one in sorted(nearest[:_LISTED_VERSIONS], key=lambda one: one.id)
        ]
