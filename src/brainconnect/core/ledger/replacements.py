"""Helps a caller to replace a fact: by a proposal, or by a reviewer's own words."""

from brainconnect.core.ledger import access, anchors, feedback, versions
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import SourceToCite, cite, propose
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import KINDS, Entry
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.refs import Ref
from brainconnect.core.store.transaction import Transaction


def get_replaceable_entry(tx: Transaction, actor: Actor, ref: Ref) -> Entry:
    """Return the entry with this reference if it is a current statement, or else say why not."""
    old = access.get_entry(tx, actor, ref)
    if not KINDS[old.kind].statement:
        raise InvalidRequest(f"{old.ref} records what happened, so it cannot be replaced.")
    if versions.is_current(old):
        return old
    later = versions.find_live_version(tx, old)
    if later and versions.is_current(later) and actor.sees(later.scope):
        raise StateConflict(f"{old.ref} is not the current version; name {later.ref} instead.")
    raise StateConflict(
        f"{old.ref} is {old.status}, and only a promoted entry can be replaced; "
        "give the new text on its own."
    )


def find_own_proposal(tx: Transaction, actor: Actor, ref: Ref) -> Entry | None:
    """Return the entry with this reference if it is a pending statement that the caller wrote."""
    entry = access.get_entry(tx, actor, ref)
    if entry.status != "pending" or entry.author != actor.name or not KINDS[entry.kind].statement:
        return None
    retraction = feedback.find_retraction(tx, entry)
    if retraction and (successor_id := retraction.details.get("successor")):
        successor = tx.entry(successor_id)
        raise StateConflict(f"{entry.ref} was replaced already; name {successor.ref} instead.")
    return entry


def submit_for_promotion(
    journal: Journal, draft: Draft, evidence: SourceToCite, replaces: int | None
) -> Entry:
    """Store and cite a reviewer's own draft, which the caller is about to promote.

    Unlike `submit`, this overrules an earlier rejection and marks no challenges. It joins a pending
    entry with the same words only if that brings nothing that the reviewer has not seen.
    A promoted entry with the same words is returned as it is.
    """
    besides: list[int] = []
    # If the first try joins a proposal that has more in it, try once more without that one.
    for _ in range(2):
        entry, is_new = propose(
            journal, draft, replaces=replaces, besides=besides, despite_rejection=True
        )
        if entry.status != "pending":
            return entry
        if is_new or _matches_draft(journal.tx, entry, draft, replaces):
            cite(journal, entry, draft, evidence)
            return entry
        besides = [entry.id]
    raise StateConflict(f"candidate_{besides[0]} already proposes that; see `brainconnect review`.")


def _matches_draft(tx: Transaction, entry: Entry, draft: Draft, replaces: int | None) -> bool:
    """Return whether a pending entry holds nothing beyond the draft, apart from who proposed it."""
    attribution = ("proposed_by", "proposed_by_type")
    return (
        entry.replaces == replaces
        and all(each.anchor.is_default for each in anchors.read_anchors(tx, [entry.id])[entry.id])
        and all(
            getattr(entry, name) == value
            for name, value in draft.fields.items()
            if name not in attribution
        )
        and all(
            citation.pointer == draft.pointer for citation in tx.citations([entry.id])[entry.id]
        )
    )
