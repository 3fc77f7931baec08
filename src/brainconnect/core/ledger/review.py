"""The decisions that a reviewer can make about an entry."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import access, anchors, conflicts, drafts, state, versions
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.ledger.propose import propose
from brainconnect.core.model import refs
from brainconnect.core.model.actor import Actor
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
from brainconnect.core.safety.screen import Screen, run_optional_engines
from brainconnect.core.store.transaction import Transaction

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
    """Make a pending entry trusted. A refusal that a batch may skip comes before any change."""
    _require_status(entry, "promoted", "pending")
    undecided = scope is None and len(entry.proposed_scopes) > 1
    if undecided and not versions.find_last_event(journal.tx, entry, "rescoped"):
        raise InvalidRequest(
            f"{entry.ref} proposes several scopes "
            f"({', '.join(filter(journal.actor.sees, entry.proposed_scopes))}); "
            "choose one with --scope, or rescope it first."
        )
    placed = replace(entry, scope=scope or entry.scope)
    older = {old.id: old for old in (*supersedes, *versions.find_replaced(journal.tx, placed))}
    access.require_may_change(journal.actor, replace(placed, status="promoted"), *older.values())
    if not (keep_both or entry.retired or journal.actor.may_change(GLOBAL)):
        for fact in conflicts.find_unjudged_conflicts(journal, placed):
            access.require_may_dispute(journal.actor, fact)
    for old in older.values():
        _require_replaceable(journal, old, entry)
    is_plain = KINDS[entry.kind].statement and not (entry.key or entry.retired)
    if is_plain or placed.scope != entry.scope:
        _refuse_repeat(journal, placed, older)
    entry = _clear_safety(journal, entry, override_reason)
    start = entry.valid_from or (journal.now if older else None)
    for old in older.values():
        end_validity(journal, old, at=start, successor=entry)
    entry = state.change(
        journal,
        entry,
        "promoted",
        note=journal.note,
        status="superseded" if entry.retired else "promoted",
        scope=placed.scope,
        confidence=confidence,
        valid_from=start,
        verified_seq=journal.next_seq,
        **_signed(journal),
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


def scan_before_promotion(
    ledger: Ledger, actor: Actor, ids: Callable[[Transaction], list[int]]
) -> None:
    """Run the optional engines over entries about to be promoted, together and with no lock held.

    The operation remembers the results, so `promote` then scans only what has changed since.
    """

    def rehearse(screen: Screen) -> None:
        with ledger.store.read() as tx:
            entries = tx.entries_by_id(ids(tx))
            citations = tx.citations(list(entries))
        for entry in entries.values():
            if entry.status == "pending" and actor.sees(entry.scope):
                screen.entry(entry, citations[entry.id])

    run_optional_engines(rehearse)


def supersede(journal: Journal, old: Entry, new: Entry) -> Entry:
    """Swap one fact for another, so that exactly one of them is current at every moment."""
    if new.status == "pending":
        return promote(journal, new, supersedes=[old])
    _require_replaceable(journal, old, new)
    if not versions.is_current(new):
        raise StateConflict(f"{new.ref} is not current, so it cannot take over from {old.ref}.")
    end_validity(journal, old, at=new.valid_from, successor=new)
    # Without a start, it would also answer for the time when the old one held.
    if new.valid_from is None:
        return state.change(journal, new, "took_over", valid_from=journal.now)
    return new


def end_validity(journal: Journal, old: Entry, *, at: str | None, successor: Entry | None) -> Entry:
    """End a promoted entry's validity. Until a future end comes, it stays promoted and trusted."""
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
        superseded_by=successor and successor.id,
    )


def reject(journal: Journal, entry: Entry, *, note: str | None = None) -> Entry:
    _require_status(entry, "rejected", "pending", "promoted")
    release_predecessors(journal, entry)
    return _rejected(journal, entry, note or journal.note)


def archive(journal: Journal, entry: Entry) -> Entry:
    _require_status(entry, "archived", *ARCHIVABLE)
    release_predecessors(journal, entry)
    return state.change(journal, entry, "archived", note=journal.note, status="archived")


def release_predecessors(journal: Journal, leaving: Entry) -> None:
    """A fact that was to give way to this one on a future date now simply goes on."""
    for old in journal.tx.entries("predecessors", id=leaving.id):
        handover = versions.find_last_event(journal.tx, old, "superseded")
        if (
            old.status == "promoted"
            and handover
            and not old.ended_by(journal.now)
            and old.key is None
        ):
            state.change(journal, old, "released", **handover.details["before"])


def rate(journal: Journal, entry: Entry, **rating: Any) -> Entry:
    _require_status(entry, "rated", "promoted")
    return state.change(journal, entry, "rated", note=journal.note, **rating)


def confirm(journal: Journal, entry: Entry) -> Entry:
    """Vouch again for a promoted entry, which settles the complaints made so far."""
    _require_status(entry, "confirmed", "promoted")
    return state.change(
        journal, entry, "confirmed", note=journal.note, verified_seq=journal.next_seq
    )


def retag(journal: Journal, entry: Entry, tags: tuple[str, ...]) -> Entry:
    _require_status(entry, "retagged", "pending", "promoted")
    return state.change(journal, entry, "retagged", note=journal.note, tags=tags)


def rescope(journal: Journal, entry: Entry, scope: str) -> Entry:
    _require_status(entry, "rescoped", "pending", "promoted")
    _refuse_repeat(journal, replace(entry, scope=scope), ())
    entry = state.change(journal, entry, "rescoped", note=journal.note, scope=scope)
    if entry.status == "promoted":
        conflicts.open_contradictions(journal, entry)
    else:
        conflicts.record_challenges(journal, entry)
    return entry


def edit(journal: Journal, entry: Entry, text: str) -> Entry:
    """Reword an entry as its successor, which is pending or promoted as the original was."""
    _require_status(entry, "edited", "pending", "promoted")
    pending = entry.status == "pending"
    draft = drafts.make_reworded_draft(entry, text, by=journal.by, now=journal.now)
    if draft.fields["text"] == entry.text:
        raise InvalidRequest(f"That is the text that {entry.ref} already has; change something.")
    successor, is_new = propose(
        journal,
        draft,
        replaces=entry.replaces if pending else entry.id,
        besides=[entry.id],
        retired=entry.retired,
    )
    if not is_new:
        raise StateConflict(
            f"{successor.ref} already says that and is {successor.status}; decide on it instead."
        )
    journal.tx.run(
        "inherit_citations",
        entry_id=successor.id,
        original_id=entry.id,
        with_unreviewed=int(pending),
    )
    anchors.inherit_anchors(journal.tx, entry, successor)
    journal.append("edited", {"successor": successor.id}, entry_id=entry.id, note=journal.note)
    if not pending:
        for earlier in journal.tx.contradictions("contradictions_of", ids=[entry.id]):
            other = journal.tx.entry(earlier.other(entry.id))
            if earlier.status != "open" and other.status == "promoted":
                state.add_contradiction(journal, other, successor, "false_positive")
        return promote(journal, successor, confidence=entry.confidence, supersedes=[entry])
    # Rejected, not archived, so that the agent's wording is remembered if it comes again.
    _rejected(journal, entry, f"reworded as {successor.ref}")
    conflicts.record_challenges(journal, successor)
    return successor


def resolve(
    journal: Journal, contradiction: Contradiction, *, keep: int | None, keep_both: bool
) -> Contradiction:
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
    note = journal.note or (f"kept claim_{keep}" if keep else None)
    closed = state.change_contradiction(journal, contradiction, status, note=note)
    if keep is None:
        return closed
    winner, loser = journal.tx.entry(keep), journal.tx.entry(contradiction.other(keep))
    if loser.valid_from and winner.valid_from and loser.valid_from < winner.valid_from:
        # Whichever was recorded first, the loser held until the winner began.
        end_validity(journal, loser, at=winner.valid_from, successor=winner)
    elif keep == contradiction.claim_b:
        supersede(journal, loser, winner)
    else:
        # The newcomer lost and claims no earlier time, so it gets no period in history.
        _rejected(journal, loser, note)
    return closed


def refuse_unseen_promotion(journal: Journal, entry: Entry, ref: refs.Ref, verb: str) -> None:
    """Someone who means to act on a proposal must not act on what has just become a fact."""
    prefix = refs.parse_prefix(ref)
    if entry.status != "promoted" or prefix == "claim":
        return
    is_own = journal.tx.value("event_actor", seq=entry.verified_seq) == journal.actor.name
    if not is_own or (prefix, verb) == ("candidate", "reject"):
        raise StateConflict(
            f"candidate_{entry.id} is already promoted (by {entry.reviewed_by}); to {verb} it "
            f"now that it is trusted, name it {entry.ref}."
        )


def require_console(actor: Actor) -> None:
    if not actor.at_console:
        where = " of the server's host" if actor.is_remote else ""
        raise Forbidden(f"Only a person at the command line{where} can override a safety finding.")


def _rejected(journal: Journal, entry: Entry, note: str | None) -> Entry:
    return state.change(
        journal, entry, "rejected", note=note, status="rejected", **_signed(journal)
    )


def _signed(journal: Journal) -> dict[str, Any]:
    return {"reviewed_at": journal.now, "reviewed_by": journal.by}


def _refuse_repeat(journal: Journal, moved: Entry, replaced: Container[int]) -> None:
    for twin in versions.find_same_text(journal.tx, moved.text):
        in_the_way = (
            versions.is_current(twin) and twin.scope == moved.scope and twin.overlaps(moved)
        )
        if in_the_way and twin.id != moved.id and twin.id not in replaced:
            raise InvalidRequest(
                f"{twin.ref} already says that in {moved.scope}; archive {moved.ref} instead."
            )


def _require_status(entry: Entry, outcome: str, *allowed: Status) -> None:
    if entry.status not in allowed:
        state_now = f"already {outcome}" if entry.status == outcome else entry.status
        if entry.status in ("promoted", "rejected") and entry.reviewed_by:
            state_now += f" (by {entry.reviewed_by})"
        step = "promote" if entry.status == "pending" else "undo"
        raise StateConflict(
            f"{entry.ref} is {state_now}, and only a {' or '.join(allowed)} entry can be "
            f"{outcome}; see `brainconnect claims show {entry.id}`, or `{step} {entry.id}`."
        )


def _require_replaceable(journal: Journal, old: Entry, new: Entry) -> None:
    now = journal.now
    if old.id == new.id:
        raise InvalidRequest(f"{old.ref} cannot supersede itself; name two different entries.")
    _require_status(old, "superseded", "promoted")
    if old.superseded_by is not None:
        access.require_visible_scope(journal.actor, journal.tx.entry(old.superseded_by))
        raise StateConflict(
            f"{old.ref} already gives way to claim_{old.superseded_by}; supersede that one."
        )
    if new.retired or (new.ended_by(now) and not (old.ended_by(now) and new.valid_from)):
        raise InvalidRequest(
            f"{new.ref} is no longer valid itself, so it cannot take over from {old.ref}; "
            "promote it on its own."
        )


def _why_blocked(entry: Entry, screen: Screen) -> str:
    override = f"`brainconnect promote {entry.id} --safety-override --override-reason WHY`"
    if not (causes := screen.blocking_findings):
        return (
            f"{entry.ref} is quarantined (it was unsafe at capture, or could not be scanned); "
            f"reject it, or run {override}."
        )
    found = causes[0].message
    if all(cause.kind == "scanner_error" for cause in causes) and not entry.quarantined:
        return (
            f"{entry.ref} was not promoted. {found}. See `brainconnect doctor`, or run {override}."
        )
    return (
        f"{entry.ref} is quarantined ({found[0].lower()}{found[1:]}); reject it, or run {override}."
    )


def _clear_safety(journal: Journal, entry: Entry, override_reason: str | None) -> Entry:
    citations = journal.tx.citations([entry.id])[entry.id]
    inspection = run_optional_engines(lambda screen: screen.entry(entry, citations))
    screen = Screen("memory_promotion", inspection=inspection)
    screen.entry(entry, citations)
    blocked = screen.withholds(entry)
    if override_reason is None:
        if blocked:
            raise SafetyRefused(_why_blocked(entry, screen), screen.report)
        return entry
    require_console(journal.actor)
    if not blocked:
        raise InvalidRequest(f"Nothing blocks {entry.ref}; promote it without the override.")
    return state.change(journal, entry, "safety_overridden", note=override_reason, overridden=True)
