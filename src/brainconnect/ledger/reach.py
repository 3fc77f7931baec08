"""Looks up what a caller names. What is out of its reach is refused as if it were not there."""

from brainconnect.domain import refs
from brainconnect.domain.actor import Actor
from brainconnect.domain.entry import Contradiction, Entry
from brainconnect.domain.errors import NotFound
from brainconnect.store.transaction import Transaction, no_such_entry


def entry(tx: Transaction, actor: Actor, ref: refs.Ref) -> Entry:
    found = tx.entry(refs.entry_id(ref))
    is_unreviewed_of_another = not found.verified_seq and found.author != actor.name
    if not actor.sees(found.scope) or (is_unreviewed_of_another and not actor.may("review")):
        raise no_such_entry(found.id)
    return found


def source(tx: Transaction, actor: Actor, ref: refs.Ref) -> int:
    """A source has no scope. It is within reach through an entry that cites it."""
    source_id = refs.source_id(ref)
    if actor.may("review") and not actor.scopes:
        found = tx.value("source_exists", id=source_id)
    else:
        found = tx.value(
            "source_within_reach",
            id=source_id,
            scopes=actor.visible_scopes or (),
            everywhere=int(not actor.scopes),
            is_reviewer=int(actor.may("review")),
            author=actor.name,
        )
    if not found:
        raise NotFound(f"There is no source {source_id} in this ledger; check the reference.")
    return source_id


def contradiction(tx: Transaction, actor: Actor, ref: refs.Ref) -> Contradiction:
    number = refs.contradiction_id(ref)
    for found in contradictions(tx, actor, tx.contradictions("contradiction_by_id", id=number)):
        return found
    raise NotFound(f"There is no contradiction {number}; see `brainconnect contradiction list`.")


def contradictions(
    tx: Transaction, actor: Actor, found: list[Contradiction]
) -> list[Contradiction]:
    """Those of which the caller may see both sides."""
    if not (actor.scopes and found):
        return found
    sides = tx.entries_by_id({side for one in found for side in (one.claim_a, one.claim_b)})
    seen = {entry_id for entry_id, side in sides.items() if actor.sees(side.scope)}
    return [one for one in found if {one.claim_a, one.claim_b} <= seen]
