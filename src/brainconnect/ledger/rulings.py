"""Carries out a decision about a card, if the ledger still is as the card showed it."""

from brainconnect.domain import refs
from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import InvalidRequest, StateConflict
from brainconnect.domain.inbox import Decision
from brainconnect.ledger import conflicts, drafts, inbox, reach, review, versions
from brainconnect.ledger.journal import Journal


def carry_out(journal: Journal, entry: Entry, decision: Decision) -> Entry:
    """A refusal that a batch may skip comes before any change."""
    if decision.seal != inbox.seal(journal.tx, entry):
        raise _changed(entry)
    twins = [_twin(journal, entry, ref) for ref in decision.twins]
    match decision.action:
        case "promote":
            entry = _promote(journal, entry, decision)
        case "reject":
            entry = review.reject(journal, entry)
        case "archive":
            entry = review.archive(journal, entry)
        case "confirm":
            return review.confirm(journal, entry)
        case "edit":
            return _edit(journal, entry, decision)
    for twin in {one.id: one for one in twins if one.status == "pending"}.values():
        if decision.action == "archive":
            review.archive(journal, twin)
        else:
            review.reject(journal, twin, note=f"repeats {entry.ref}")
    return entry


def _changed(entry: Entry) -> StateConflict:
    if entry.status == "pending":
        return StateConflict(f"{entry.ref} has changed since it was shown; look at it again.")
    by = f" (by {entry.reviewed_by})" if entry.status in ("promoted", "rejected") else ""
    return StateConflict(
        f"{entry.ref} has changed since it was shown, and is {entry.status}{by}; look at it again."
    )


def _twin(journal: Journal, entry: Entry, ref: refs.Ref) -> Entry:
    twin = reach.entry(journal.tx, journal.actor, ref)
    if twin.id == entry.id:
        raise InvalidRequest(f"{entry.ref} is not its own twin; leave it out of twins.")
    if twin.status == "promoted" or twin.scope != entry.scope:
        raise _changed(twin)
    return twin


def _promote(journal: Journal, entry: Entry, decision: Decision) -> Entry:
    tx, actor = journal.tx, journal.actor
    older = [reach.entry(tx, actor, ref) for ref in decision.supersedes]
    kept = {refs.entry_id(ref) for ref in decision.keeps}
    settled = kept | {old.id for old in older}
    for fact in (*versions.replaced_by(tx, entry), *conflicts.unjudged(journal, entry)):
        if fact.id not in settled and actor.sees(fact.scope):
            raise StateConflict(
                f"{entry.ref} conflicts with {fact.ref}; replace that fact, or keep both."
            )
    # The card showed one scope, which settles a proposal that named several.
    return review.promote(journal, entry, scope=entry.scope, supersedes=older, keep_both=bool(kept))


def _edit(journal: Journal, entry: Entry, decision: Decision) -> Entry:
    if (decision.text, decision.scope, decision.tags) == (None, None, None):
        raise InvalidRequest("Nothing to change; give a text, a scope or tags.")
    if decision.scope is not None:
        scope = journal.actor.require_scope(drafts.storable_scope(decision.scope))
        entry = review.rescope(journal, entry, scope)
    if decision.tags is not None:
        entry = review.retag(journal, entry, drafts.masked_tags(decision.tags))
    return entry if decision.text is None else review.edit(journal, entry, decision.text)
