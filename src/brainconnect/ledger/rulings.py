"""Carries out a decision about a card, if the ledger still is as the card showed it."""

from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import InvalidRequest, StateConflict
from brainconnect.domain.inbox import Decision
from brainconnect.domain.refs import entry_id
from brainconnect.domain.tags import parse_tags
from brainconnect.ledger import anchor_review, conflicts, drafts, reach, review, seals, versions
from brainconnect.ledger.journal import Journal


def carry_out(journal: Journal, entry: Entry, decision: Decision) -> Entry:
    """A refusal that a batch may skip comes before any change."""
    older, kept, twins = (
        [reach.entry(journal.tx, journal.actor, ref) for ref in dict.fromkeys(map(entry_id, named))]
        for named in (decision.supersedes, decision.keeps, decision.twins)
    )
    seals.require_unbroken(journal.tx, decision.seal, entry, (*older, *kept, *twins))
    if any(twin.status != "pending" for twin in twins):
        raise InvalidRequest("Only pending entries are twins; name a fact in supersedes or keeps.")
    match decision.action:
        case "promote":
            entry = _promote(journal, entry, older, kept)
        case "reject":
            entry = review.reject(journal, entry)
        case "archive":
            entry = review.archive(journal, entry)
        case "confirm":
            return anchor_review.confirm(journal, entry)
        case "unanchor":
            return anchor_review.unanchor(journal, entry, decision.anchors)
        case "edit":
            return _edit(journal, entry, decision)
    for twin in twins:
        if decision.action == "archive":
            review.archive(journal, twin)
        else:
            review.reject(journal, twin, note=f"repeats {entry.ref}")
    return entry


def _promote(journal: Journal, entry: Entry, older: list[Entry], kept: list[Entry]) -> Entry:
    settled = {fact.id for fact in (*older, *kept)}
    for fact in (*versions.replaced_by(journal.tx, entry), *conflicts.unjudged(journal, entry)):
        if fact.id not in settled and journal.actor.sees(fact.scope):
            raise StateConflict(
                f"{entry.ref} conflicts with {fact.ref}; replace that fact, or keep both."
            )
    # The card showed one scope, which settles a proposal that named several.
    return review.promote(journal, entry, scope=entry.scope, supersedes=older, keep_both=bool(kept))


def _edit(journal: Journal, entry: Entry, decision: Decision) -> Entry:
    if decision.scope is not None:
        scope = journal.actor.require_scope(drafts.storable_scope(decision.scope))
        entry = review.rescope(journal, entry, scope)
    if decision.tags is not None:
        entry = review.retag(journal, entry, drafts.masked_tags(parse_tags(decision.tags)))
    return entry if decision.text is None else review.edit(journal, entry, decision.text)
