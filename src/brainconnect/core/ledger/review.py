"""The decisions that a reviewer can make about an entry or a contradiction.

Each goes through `state`, which checks the caller's rights and records the event.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import (
    access,
    anchors,
    conflicts,
    drafts,
    needs,
    state,
    verdicts,
    versions,
)
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import propose
from brainconnect.core.ledger.review_checks import (
    refuse_repeat,
    require_replaceable,
    require_status,
)
from brainconnect.core.ledger.review_scan import pass_safety_check, refuse_unsafe_wording
from brainconnect.core.model import refs
from brainconnect.core.model.entry import (
    KINDS,
    Confidence,
    Contradiction,
    ContradictionStatus,
    Entry,
    Status,
)
from brainconnect.core.model.errors import (
    BrainError,
    Forbidden,
    InvalidRequest,
    SafetyRefused,
    StateConflict,
)
from brainconnect.core.model.scope import GLOBAL

ARCHIVABLE: tuple[Status, ...] = ("pending", "promoted", "superseded")

Refusals = tuple[type[BrainError], ...]
# The refusals that concern one entry, so that a batch can leave it as it is and go on.
ENTRY_REFUSALS: Refusals = (SafetyRefused, InvalidRequest, Forbidden, StateConflict)


def promote(
    journal: Journal,
    entry: Entry,
    *,
    scope: str | None = None,
    confidence: Confidence = "high",
    supersedes: Sequence[Entry] = (),
    keep_both: bool = False,
    override_reason: str | None = None,
) -> Entry:
    """Make a pending entry trusted, and supersede the entries that it replaces.

    - `supersedes` adds to those that it replaces anyway: its earlier version and its key's holder.
    - With `keep_both`, its conflicts are recorded as dismissed, and open no contradiction.
    - `override_reason` lets a person at the command line promote what the safety scan blocks.

    A retired entry goes straight to superseded.
    """
    # The checks come before any change, so that a batch can skip a refused entry.
    require_status(entry, outcome="promoted", allowed=("pending",))
    is_scope_undecided = scope is None and len(entry.proposed_scopes) > 1
    if is_scope_undecided and not versions.find_last_event(journal.tx, entry, "rescoped"):
        raise InvalidRequest(
            f"{entry.ref} proposes several scopes "
            f"({', '.join(filter(journal.actor.sees, entry.proposed_scopes))}); "
            "choose one with --scope, or rescope it first."
        )
    in_scope = replace(entry, scope=scope or entry.scope)
    older = {old.id: old for old in (*supersedes, *versions.find_replaced(journal.tx, in_scope))}
    access.require_may_change(journal.actor, replace(in_scope, status="promoted"), *older.values())
    # One team's reviewer may not open a contradiction with a global fact.
    if not (keep_both or entry.retired or journal.actor.may_change(GLOBAL)):
        for fact in conflicts.find_unjudged_conflicts(journal, in_scope):
            access.require_may_dispute(journal.actor, fact)
    for old in older.values():
        require_replaceable(journal, old, entry)
    is_unkeyed_statement = KINDS[entry.kind].statement and not (entry.key or entry.retired)
    if is_unkeyed_statement or in_scope.scope != entry.scope:
        refuse_repeat(journal, in_scope, older)
    entry = pass_safety_check(journal, entry, override_reason)

    start = entry.valid_from
    if older and not start:
        start = journal.now
    for old in older.values():
        end_validity(journal, old, at=start, successor=entry)
    entry = state.change(
        journal,
        entry,
        "promoted",
        note=journal.note,
        status="superseded" if entry.retired else "promoted",
        scope=in_scope.scope,
        confidence=confidence,
        valid_from=start,
        verified_seq=journal.next_seq,
        **_reviewer_fields(journal),
    )
    journal.tx.run("mark_citations_reviewed", entry_id=entry.id)
    if entry.status == "promoted":
        conflicts.open_contradictions(journal, entry, keep_both=keep_both)
    return entry


def try_promote(
    journal: Journal,
    entry: Entry,
    *,
    scope: str | None = None,
    confidence: Confidence = "high",
    hold_on: Refusals = ENTRY_REFUSALS,
) -> Entry | BrainError:
    """Promote one entry of a batch. Return it promoted, or the refusal that leaves it pending."""

    def decide() -> Entry:
        return promote(journal, entry, scope=scope, confidence=confidence)

    return try_decision(journal, entry.id, decide, hold_on=hold_on)


def try_decision(
    journal: Journal, entry_id: int, decide: Callable[[], Entry], *, hold_on: Refusals
) -> Entry | BrainError:
    """Make a decision about an entry. Return its result, or its refusal if that is in `hold_on`.

    A refusal that comes after a change is always raised, so that the transaction rolls back and
    no half of a decision is stored.
    """
    seq_before = journal.next_seq
    try:
        with journal.deciding(entry_id):
            return decide()
    except hold_on as refusal:
        if journal.next_seq != seq_before:
            raise
        return refusal


def supersede(journal: Journal, old: Entry, new: Entry) -> Entry:
    """Replace one fact with another, so that exactly one of them is current at every moment.

    If the new one is pending, this promotes it. Return the new one.
    """
    if new.status == "pending":
        return promote(journal, new, supersedes=[old])
    require_replaceable(journal, old, new)
    if not versions.is_current(new):
        raise StateConflict(f"{new.ref} is not current, so it cannot take over from {old.ref}.")
    end_validity(journal, old, at=new.valid_from, successor=new)
    # Without a start, it would also answer for the time when the old one held.
    if new.valid_from is None:
        return state.change(journal, new, "took_over", valid_from=journal.now)
    return new


def end_validity(journal: Journal, old: Entry, *, at: str | None, successor: Entry | None) -> Entry:
    """End a promoted entry's validity at a moment, by default now.

    If that moment is in the future, the entry stays promoted and trusted until then.
    """
    moment = at or journal.now
    if old.valid_until is not None:
        moment = min(moment, old.valid_until)
    return state.change(
        journal,
        old,
        "superseded",
        note=journal.note,
        status="promoted" if moment > journal.now else "superseded",
        valid_until=max(moment, old.valid_from or ""),
        superseded_by=successor.id if successor else None,
    )


def reject(journal: Journal, entry: Entry, *, note: str | None = None) -> Entry:
    """Reject a pending or promoted entry. Proposing the same text again then only repeats it."""
    require_status(entry, outcome="rejected", allowed=("pending", "promoted"))
    release_predecessors(journal, entry)
    return _mark_rejected(journal, entry, note or journal.note)


def archive(journal: Journal, entry: Entry) -> Entry:
    """Archive an entry. Unlike a rejected one, its text can be proposed again."""
    require_status(entry, outcome="archived", allowed=ARCHIVABLE)
    release_predecessors(journal, entry)
    return state.change(journal, entry, "archived", note=journal.note, status="archived")


def release_predecessors(journal: Journal, removed: Entry) -> None:
    """Cancel the future end of each fact that an entry, now being removed, was to supersede.

    A fact that has a key keeps its end.
    """
    for old in journal.tx.entries("predecessors", id=removed.id):
        ending = versions.find_last_event(journal.tx, old, "superseded")
        if (
            old.status == "promoted"
            and ending
            and not old.ended_by(journal.now)
            and old.key is None
        ):
            state.change(journal, old, "released", **ending.details["before"])


def rate(journal: Journal, entry: Entry, **rating: Any) -> Entry:
    """Set fields that weigh a promoted entry, such as its `confidence` or `tier`."""
    require_status(entry, outcome="rated", allowed=("promoted",))
    return state.change(journal, entry, "rated", note=journal.note, **rating)


def confirm(journal: Journal, entry: Entry) -> Entry:
    """Vouch again for a promoted entry, which settles the complaints made so far."""
    require_status(entry, outcome="confirmed", allowed=("promoted",))
    return state.change(
        journal, entry, "confirmed", note=journal.note, verified_seq=journal.next_seq
    )


def retag(journal: Journal, entry: Entry, tags: tuple[str, ...]) -> Entry:
    """Replace an entry's tags with these, which must be masked already."""
    require_status(entry, outcome="retagged", allowed=("pending", "promoted"))
    return state.change(journal, entry, "retagged", note=journal.note, tags=tags)


def rescope(journal: Journal, entry: Entry, scope: str) -> Entry:
    """Move an entry to another scope, and record what it conflicts with there."""
    require_status(entry, outcome="rescoped", allowed=("pending", "promoted"))
    refuse_repeat(journal, replace(entry, scope=scope), ())
    entry = state.change(journal, entry, "rescoped", note=journal.note, scope=scope)
    if entry.status == "promoted":
        conflicts.open_contradictions(journal, entry)
    else:
        conflicts.record_challenges(journal, entry)
    return entry


def edit(journal: Journal, entry: Entry, text: str) -> Entry:
    """Store a new wording as the entry's successor, and return that.

    An entry's text never changes. The successor is pending or promoted as the original was, and
    inherits its citations and anchors.
    """
    require_status(entry, outcome="edited", allowed=("pending", "promoted"))
    is_pending = entry.status == "pending"
    # With no start, its successor would have no period in which to take over.
    if not is_pending and entry.ended_by(journal.now) and not entry.valid_from:
        raise InvalidRequest(
            f"{entry.ref} has expired, so it cannot be reworded; add the text as a new fact."
        )
    draft = drafts.make_reworded_draft(entry, text, by=journal.by, now=journal.now)
    if draft.fields["text"] == entry.text:
        raise InvalidRequest(f"That is the text that {entry.ref} already has; change something.")
    successor, is_new = propose(
        journal,
        draft,
        replaces=entry.replaces if is_pending else entry.id,
        besides=[entry.id],
        retired=entry.retired,
        despite_rejection=True,
    )
    if not is_new:
        step = "decide on it" if successor.status == "pending" else f"archive {entry.ref}"
        raise StateConflict(
            f"{successor.ref} already says that and is {successor.status}; {step} instead."
        )
    journal.tx.run(
        "inherit_citations",
        entry_id=successor.id,
        original_id=entry.id,
        with_unreviewed=int(is_pending),
    )
    anchors.inherit_anchors(journal.tx, entry, successor)
    journal.append("edited", {"successor": successor.id}, entry_id=entry.id, note=journal.note)
    if not is_pending:
        refuse_unsafe_wording(journal, entry, successor)
        # A conflict that a person has settled must not open again for the new wording.
        for earlier in journal.tx.contradictions("contradictions_of", ids=[entry.id]):
            other = journal.tx.entry(earlier.other(entry.id))
            if earlier.status != "open" and other.status == "promoted":
                state.add_contradiction(journal, other, successor, "false_positive")
        return promote(journal, successor, confidence=entry.confidence, supersedes=[entry])
    # Rejected, not archived, so that the agent's wording is remembered if it comes again.
    _mark_rejected(journal, entry, f"reworded as {successor.ref}")
    needs.inherit_needs(journal.tx, entry, successor)
    conflicts.record_challenges(journal, successor)
    return successor


def resolve(
    journal: Journal, contradiction: Contradiction, *, keep: int | None, keep_both: bool
) -> Contradiction:
    """Close a contradiction, and retire the other side if `keep` names one.

    With `keep_both`, it is recorded as a false positive. With neither, it is only closed.
    """
    access.require_may_resolve(journal.tx, journal.actor, contradiction)
    if contradiction.status != "open":
        raise StateConflict(
            f"Contradiction {contradiction.id} is already {contradiction.status}; "
            "see the open ones with `brainconnect contradiction list`."
        )
    if keep not in (None, contradiction.claim_a, contradiction.claim_b):
        raise InvalidRequest(
            f"Entry {keep} is not part of contradiction {contradiction.id}; "
            f"keep claim_{contradiction.claim_a} or claim_{contradiction.claim_b}."
        )
    status: ContradictionStatus = "false_positive" if keep_both else "resolved"
    note = journal.note or None
    if keep and not note:
        note = f"kept claim_{keep}"
    closed = state.change_contradiction(journal, contradiction, status, note=note)
    if keep is None:
        if not keep_both:
            # Both are trusted again, but nobody has said that both hold.
            verdicts.mark_as_rivals(journal.tx, contradiction.claim_a, contradiction.claim_b)
        return closed
    winner = journal.tx.entry(keep)
    loser = journal.tx.entry(contradiction.other(keep))
    if loser.valid_from and winner.valid_from and loser.valid_from < winner.valid_from:
        # Whichever was recorded first, the loser held until the winner began.
        end_validity(journal, loser, at=winner.valid_from, successor=winner)
    elif keep == contradiction.claim_b:
        supersede(journal, loser, winner)
    else:
        # The newer entry lost and claims no earlier time, so it never held.
        _mark_rejected(journal, loser, note)
    return closed


def reject_both(journal: Journal, first_id: int, second_id: int) -> None:
    """Reject two facts that disagree, of which neither holds."""
    for entry_id in (first_id, second_id):
        reject(journal, journal.tx.entry(entry_id), note=journal.note or "neither side holds")


def refuse_unseen_promotion(journal: Journal, entry: Entry, ref: refs.Ref, verb: str) -> None:
    """Refuse to act on a promoted entry if the caller may still take it for a proposal.

    Naming it `claim_N` shows that the caller knows. So does having promoted it oneself, except when
    rejecting it as `candidate_N`.
    """
    prefix = refs.parse_prefix(ref)
    if entry.status != "promoted" or prefix == "claim":
        return
    promoted_by_caller = (
        journal.tx.value("event_actor", seq=entry.verified_seq) == journal.actor.name
    )
    if not promoted_by_caller or (prefix, verb) == ("candidate", "reject"):
        raise StateConflict(
            f"candidate_{entry.id} is already promoted (by {entry.reviewed_by}); to {verb} it "
            f"now that it is trusted, name it {entry.ref}."
        )


def _mark_rejected(journal: Journal, entry: Entry, note: str | None) -> Entry:
    return state.change(
        journal, entry, "rejected", note=note, status="rejected", **_reviewer_fields(journal)
    )


def _reviewer_fields(journal: Journal) -> dict[str, Any]:
    return {"reviewed_at": journal.now, "reviewed_by": journal.by}
