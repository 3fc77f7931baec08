"""A reviewer's decisions. Each call is one transaction, and one step for `undo`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from brainconnect.core.ledger import (
    access,
    anchor_review,
    card_decisions,
    details,
    drafts,
    review,
    review_scan,
    rivals,
    splitting,
)
from brainconnect.core.ledger.card_decisions import require_seal_matches
from brainconnect.core.ledger.journal import Journal, mask_note
from brainconnect.core.ledger.undo import undo as undo_decision
from brainconnect.core.model.entry import CONFIDENCE, KINDS, TIERS, Entry
from brainconnect.core.model.errors import BrainError, InvalidRequest
from brainconnect.core.model.inbox import Decision, Ruling
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.results import Decided, Dispute
from brainconnect.core.model.scope import Scope, parse_scope
from brainconnect.core.model.tags import parse_tags
from brainconnect.core.model.text import parse_choice
from brainconnect.core.operations.arguments import Many, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import anchor_entry, require_changes_seen
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.queue import Where, pick_entries
from brainconnect.core.operations.session import Session
from brainconnect.core.store.transaction import NO_LIMIT, Transaction

# Carries out a decision about one entry, and returns the entry as it then is.
Decide = Callable[[Journal, Entry], Entry]


@operation("review", "writes")
def promote(
    session: Session,
    refs: Many[Ref] | Where,
    *,
    scope: str | Scope | None = None,
    confidence: str = "high",
    supersedes: Many[Ref] | None = None,
    keep_both: bool = False,
    reviewer: str | None = None,
    note: str | None = None,
    override_reason: str | None = None,
) -> list[Decided]:
    """Make proposals trusted, in the scope they proposed unless `scope` says otherwise.

    A conflict opens a contradiction, unless `supersedes` or `keep_both` settles it. Named
    entries are promoted all or none; a filter leaves what it cannot promote, marked `held`.
    `override_reason` is honoured at the command line only.
    """
    if override_reason is not None:
        review_scan.require_console(session.actor)
    level = parse_choice(confidence, "confidence", CONFIDENCE)
    target = None if scope is None else _parse_target_scope(session, scope)
    superseded_ids = [parse_entry_id(ref) for ref in as_list(supersedes)]
    refs = refs if isinstance(refs, Where) else as_list(refs)
    if (superseded_ids or override_reason is not None) and (isinstance(refs, Where) or not refs):
        raise InvalidRequest("To supersede or to override, name the entry; a filter cannot.")
    if superseded_ids and len(as_list(refs)) > 1:
        raise InvalidRequest("Only one entry can take over from another; promote it alone.")
    reason = mask_note(override_reason)
    if override_reason is not None and reason is None:
        raise InvalidRequest("An override needs its reason; say why the text is safe.")

    def decide(journal: Journal, entry: Entry) -> Entry:
        fact = review.promote(
            journal,
            entry,
            scope=target,
            confidence=level,
            supersedes=[access.get_entry(journal.tx, session.actor, old) for old in superseded_ids],
            keep_both=keep_both,
            override_reason=reason,
        )
        if keep_both:
            rivals.dismiss_suspicions(journal, fact)
        return fact

    review_scan.scan_before_promotion(
        session.ledger, session.actor, lambda tx: _choose_ids(session, tx, refs)
    )
    return _decide_on(session, refs, decide, reviewer, note)


@operation("review", "writes")
def reject(
    session: Session,
    refs: Many[Ref] | Where,
    *,
    reason: str | None = None,
    reviewer: str | None = None,
) -> list[Decided]:
    """Turn entries down. The same text proposed again in that scope stays rejected.

    To reject an entry that has been promoted, name it `claim_N`.
    """
    refs = refs if isinstance(refs, Where) else as_list(refs)
    return _decide_on(
        session, refs, _require_named_status(refs, "reject", review.reject), reviewer, reason
    )


@operation("review", "writes")
def supersede(
    session: Session, old: Ref, new: Ref, *, reason: str | None = None, reviewer: str | None = None
) -> Decided:
    """Replace `old` with `new` in one step, promoting `new` if it is pending."""
    old_id = parse_entry_id(old)

    def decide(journal: Journal, entry: Entry) -> Entry:
        return review.supersede(journal, access.get_entry(journal.tx, session.actor, old_id), entry)

    return _decide_on(session, [new], decide, reviewer, reason)[0]


@operation("review", "writes")
def edit(
    session: Session, ref: Ref, text: str, *, reviewer: str | None = None, note: str | None = None
) -> Decided:
    """Reword an entry. The result is its successor, pending or promoted as it was."""
    decide = _require_named_status(
        [ref], "edit", lambda journal, entry: review.edit(journal, entry, text)
    )
    return _decide_on(session, [ref], decide, reviewer, note)[0]


@operation("review", "writes")
def split(
    session: Session,
    ref: Ref,
    parts: Many[str] | None = None,
    *,
    seal: str | None = None,
    reviewer: str | None = None,
) -> Ruling:
    """Turn a proposal into one for each of its facts: by default, each sentence or bullet.

    The parts keep its sources, scope, tags and anchors. With its card's `seal`, it is refused if
    the proposal has changed since.
    """
    texts = None if parts is None else as_list(parts)
    with session.ledger.writing(session.actor, by=reviewer) as journal:
        note = access.get_entry(journal.tx, session.actor, ref)
        if seal is not None:
            require_seal_matches(journal.tx, seal, note, ())
        with journal.deciding(note.id):
            ids = [part.id for part in splitting.split_note(journal, note, texts)]
        entries = details.describe_decided(journal.tx, session.actor, ids)
        return Ruling(decision=journal.decision, entries=tuple(entries))


@operation("review", "writes")
def retag(session: Session, ref: Ref, tags: Many[str], *, reviewer: str | None = None) -> Decided:
    """Replace an entry's tags."""
    cleaned = drafts.mask_tags(parse_tags(as_list(tags)))

    def decide(journal: Journal, entry: Entry) -> Entry:
        return review.retag(journal, entry, cleaned)

    return _decide_on(session, [ref], decide, reviewer, None)[0]


@operation("review", "writes")
def rescope(
    session: Session, ref: Ref, scope: str | Scope, *, reviewer: str | None = None
) -> Decided:
    """Move an entry to another scope."""
    target = _parse_target_scope(session, scope)

    def decide(journal: Journal, entry: Entry) -> Entry:
        return review.rescope(journal, entry, target)

    return _decide_on(session, [ref], decide, reviewer, None)[0]


@operation("review", "writes")
def rate(
    session: Session,
    refs: Many[Ref],
    *,
    confidence: str | None = None,
    tier: str | None = None,
    reviewer: str | None = None,
) -> list[Decided]:
    """Change promoted entries' confidence, or their tier: hot, warm or cold."""
    rating: dict[str, str] = {}
    if confidence is not None:
        rating["confidence"] = parse_choice(confidence, "confidence", CONFIDENCE)
    if tier is not None:
        rating["tier"] = parse_choice(tier, "tier", TIERS)
    if not rating:
        raise InvalidRequest("Nothing to change; give a confidence or a tier.")

    def decide(journal: Journal, entry: Entry) -> Entry:
        return review.rate(journal, entry, **rating)

    return _decide_on(session, as_list(refs), decide, reviewer, None)


@operation("review", "writes", require_changes_seen)
def confirm(
    session: Session, refs: Many[Ref], *, reviewer: str | None = None, note: str | None = None
) -> list[Decided]:
    """Say that entries reported stale or wrong still hold, which takes them off the queue.

    One whose code has changed is tied to the new code, and loses an anchor whose code is gone.
    """
    return _decide_on(session, as_list(refs), anchor_review.confirm_with_anchors, reviewer, note)


@operation("review", "writes")
def archive(
    session: Session,
    refs: Many[Ref] | None = None,
    *,
    scope: str | Scope | None = None,
    reason: str | None = None,
    reviewer: str | None = None,
) -> list[Decided]:
    """Take entries, or all of one named scope, out of recall. `undo` brings them back."""
    named = as_list(refs)
    if bool(named) == (scope is not None):
        raise InvalidRequest("Name the entries to archive or one scope, but not both.")
    with session.ledger.writing(session.actor, by=reviewer, note=reason) as journal:
        if scope is None:
            return _decide_each(
                journal, _parse_ids(named), _require_named_status(named, "archive", review.archive)
            )
        where = Where(scopes=parse_scope(scope), kinds=KINDS)
        ids = [
            entry.id
            for status in review.ARCHIVABLE
            for entry in pick_entries(journal.tx, session.actor, where, status, None)
        ]
        return _decide_each(journal, sorted(ids), review.archive)


@operation("review", "writes")
def resolve(
    session: Session,
    contradiction: Ref,
    *,
    keep: Ref | None = None,
    keep_both: bool = False,
    keep_neither: bool = False,
    seals: Many[str] | None = None,
    note: str | None = None,
    reviewer: str | None = None,
) -> Dispute:
    """Close a contradiction. With `keep`, the other side goes; without, both are trusted.

    `keep_neither` rejects both. With the `seals` of both sides' cards, in order, it is refused if
    either has changed.
    """
    given_seals = as_list(seals)
    if seals is not None and len(given_seals) != 2:
        raise InvalidRequest("Give two seals, that of claim_a first, or none.")
    if keep is not None and keep_both:
        raise InvalidRequest("Keep one side or keep both, but not the two at once.")
    if keep_neither and (keep is not None or keep_both):
        raise InvalidRequest("To keep neither side, name none to keep.")
    winner = None if keep is None else parse_entry_id(keep)
    with session.ledger.writing(session.actor, by=reviewer, note=note) as journal:
        dispute = access.get_contradiction(journal.tx, session.actor, contradiction)
        for seal, side in zip(given_seals, (dispute.claim_a, dispute.claim_b), strict=False):
            require_seal_matches(journal.tx, seal, journal.tx.entry(side), ())
        with journal.deciding(dispute.claim_b):
            closed = review.resolve(journal, dispute, keep=winner, keep_both=keep_both)
            if keep_neither:
                review.reject_both(journal, dispute.claim_a, dispute.claim_b)
        return replace(
            details.describe_contradiction(journal.tx, session.actor, closed),
            decision=journal.decision,
        )


@operation("review", "writes")
def decide(session: Session, decisions: Many[Decision], *, note: str | None = None) -> Ruling:
    """Decide on cards as they were shown, in one step for `undo`.

    An entry that has changed since, or has gained a conflict, is left and marked `held`.
    """
    listed = as_list(decisions)
    require_count(len(listed), "number of decisions")
    for decision in listed:
        if not isinstance(decision, Decision):
            raise InvalidRequest("Give each as a Decision, with the seal of its card.")
        decision.check()
    by_id = {parse_entry_id(decision.ref): decision for decision in listed}
    if len(by_id) < len(listed):
        raise InvalidRequest("An entry is named twice; give one decision for each.")

    def carry_out(journal: Journal, entry: Entry) -> Entry:
        decision = by_id[entry.id]
        entry = card_decisions.apply_decision(journal, entry, decision)
        if decision.action == "anchor":
            entry = anchor_entry(session, journal, entry, decision.anchors)
        return entry

    promoted = [entry_id for entry_id, decision in by_id.items() if decision.action == "promote"]
    review_scan.scan_before_promotion(session.ledger, session.actor, lambda _: promoted)
    with session.ledger.writing(session.actor, note=note) as journal:
        entries = _decide_each(journal, list(by_id), carry_out, may_hold=True)
        return Ruling(decision=journal.decision, entries=tuple(entries))


@operation("review", "writes")
def undo(session: Session, ref: Ref | None = None, *, decision: int | None = None) -> list[Decided]:
    """Take back your last decision, the last one about `ref`, or one of yours by its number.

    Returns what changed.
    """
    if ref is not None and decision is not None:
        raise InvalidRequest("Name an entry or a decision, but not both.")
    number = None if decision is None else require_count(decision, "decision", NO_LIMIT)
    with session.ledger.writing(session.actor) as journal:
        entry_id = None if ref is None else access.get_entry(journal.tx, session.actor, ref).id
        changed = [entry.id for entry in undo_decision(journal, entry_id, number)]
        return details.describe_decided(journal.tx, session.actor, changed)


def _parse_target_scope(session: Session, scope: str | Scope) -> str:
    return session.actor.require_scope(drafts.parse_storable_scope(scope))


def _decide_on(
    session: Session,
    refs: Many[Ref] | Where,
    decide: Decide,
    reviewer: str | None,
    note: str | None,
) -> list[Decided]:
    """Decide on the named or filtered entries in one transaction. A filter's may be held."""
    with session.ledger.writing(session.actor, by=reviewer, note=note) as journal:
        ids = _choose_ids(session, journal.tx, refs)
        return _decide_each(journal, ids, decide, may_hold=isinstance(refs, Where))


def _choose_ids(session: Session, tx: Transaction, refs: Many[Ref] | Where) -> list[int]:
    """Return the ids that were named, or those of the pending entries that a filter picks."""
    if isinstance(refs, Where):
        return [entry.id for entry in pick_entries(tx, session.actor, refs, "pending", None)]
    return _parse_ids(as_list(refs))


def _parse_ids(refs: list[Ref]) -> list[int]:
    if not refs:
        raise InvalidRequest("No entry was named; give at least one, such as candidate_7.")
    return list(dict.fromkeys(parse_entry_id(ref) for ref in refs))


def _require_named_status(refs: list[Ref] | Where, verb: str, decide: Decide) -> Decide:
    """Wrap a decision so that it is refused if `candidate_7` has been promoted in the meantime."""
    if isinstance(refs, Where):
        return decide
    named = {parse_entry_id(ref): ref for ref in refs}

    def checked(journal: Journal, entry: Entry) -> Entry:
        review.refuse_unseen_promotion(journal, entry, named[entry.id], verb)
        return decide(journal, entry)

    return checked


def _decide_each(
    journal: Journal, ids: list[int], decide: Decide, *, may_hold: bool = False
) -> list[Decided]:
    """Decide on each entry, and describe the results.

    With `may_hold`, an entry that is refused is left as it was, and the others go on.
    """
    first_seq = journal.next_seq
    hold_on = review.ENTRY_REFUSALS if may_hold else ()

    def decide_one(entry_id: int) -> Entry:
        return decide(journal, access.get_entry(journal.tx, journal.actor, entry_id))

    # An edit's result has another id than the entry that was named.
    result_ids: list[int] = []
    reasons_held: dict[int, str] = {}
    held_by: dict[int, tuple[str, ...]] = {}
    for entry_id in ids:
        outcome = review.try_decision(
            journal, entry_id, partial(decide_one, entry_id), hold_on=hold_on
        )
        if isinstance(outcome, BrainError):
            result_ids.append(entry_id)
            reasons_held[entry_id] = str(outcome)
            if isinstance(outcome, card_decisions.EditConflict):
                held_by[entry_id] = outcome.refs
        else:
            result_ids.append(outcome.id)

    dropped_anchors = anchor_review.describe_dropped_anchors(journal.tx, result_ids, first_seq)
    results = details.describe_decided(journal.tx, journal.actor, result_ids, reasons_held)
    return [
        replace(
            result,
            warnings=(*result.warnings, *dropped_anchors.get(result_id, ())),
            held_by=held_by.get(result_id, ()),
        )
        for result_id, result in zip(result_ids, results, strict=True)
    ]
