"""Operations for an adviser: finding what needs advice, and storing advice and write-ups.

The librarian's model and an agent use the same ones. Nothing here changes what is trusted.
"""

from dataclasses import replace
from itertools import islice
from typing import get_args

from brainconnect.core.ledger import access, advice, details
from brainconnect.core.ledger.journal import mask_note
from brainconnect.core.model import refs, text
from brainconnect.core.model.entry import RECOMMENDATIONS, Contradiction
from brainconnect.core.model.errors import InvalidRequest, NotFound, StateConflict
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.results import Candidate, Decided, Dispute
from brainconnect.core.operations.arguments import Many, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.queue import build_candidates
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.librarian.records import (
    BY_RULE,
    Case,
    Topic,
    Triage,
    Triaged,
    Writeup,
    WriteupKind,
)
from brainconnect.features.librarian.triage import (
    RULE_LAPSED,
    build_triaged,
    count_by_recommendation,
    judge_contradiction_by_rule,
    judge_proposals_by_rule,
    needs_model,
    read_queue_advice,
)
from brainconnect.features.librarian.writeups import find_due_topics, list_writeups, store_writeup
from brainconnect.features.sources.records import Escalation


@operation("advise", "writes")
def advise(
    session: Session,
    ref: Ref,
    recommendation: str,
    *,
    reason: str | None = None,
    confidence: float | None = None,
    quality: float | None = None,
    wording: str | None = None,
    adviser: str | None = None,
) -> Decided:
    """Recommend `promote`, `reject` or `hold`, and perhaps better wording. Nothing changes.

    `confidence` is in the advice and `quality` in the entry, each from 0 to 1.
    """
    choice = text.parse_choice(recommendation, "recommendation", RECOMMENDATIONS)
    for score in (confidence, quality):
        if score is not None and not (isinstance(score, int | float) and 0 <= score <= 1):
            raise InvalidRequest("A confidence or a quality must be a number from 0 to 1.")
    with session.ledger.writing(session.actor, by=adviser, note=reason) as journal:
        entry = access.get_entry(journal.tx, session.actor, ref)
        advice.record_advice(
            journal,
            entry,
            choice,
            journal.note,
            confidence=confidence,
            quality=quality,
            wording=mask_note(wording),
        )
        return details.describe_decided(journal.tx, session.actor, [entry.id])[0]


@operation("advise", "upkeep")
def triage_by_rule(session: Session, *, again: bool = False) -> int:
    """Advise on the proposals that are clear cases, as `deterministic`. Returns how many."""
    searcher = session.ledger.searcher
    threshold = session.settings.gate.auto_promote_confidence
    with session.ledger.store.read() as tx:
        verdicts = judge_proposals_by_rule(tx, searcher, session.actor, threshold, again=again)
    with session.ledger.writing(session.actor, by=BY_RULE) as journal:
        for entry in journal.tx.entries_by_id(verdicts).values():
            if entry.status == "pending":
                advice.record_advice(journal, entry, *verdicts[entry.id])
    return sum(verdict != RULE_LAPSED for verdict in verdicts.values())


@operation("advise", "reads")
def to_triage(
    session: Session, *, again: bool = False, after: int = 0, limit: int = 20
) -> list[Candidate]:
    """List the proposals past the id `after` that have no advice, as a model may read them.

    With `again`, list all that no rule has settled.
    """
    with session.ledger.store.read() as tx:
        ids = [
            entry_id
            for entry_id, latest in read_queue_advice(tx, session.actor).items()
            if entry_id > after and needs_model(latest, again=again)
        ]
    return build_candidates(session, ids[: require_count(limit, "limit")], for_model=True)


@operation("advise", "reads")
def triage(session: Session) -> Triage:
    """Count the proposals by their latest recommendation."""
    with session.ledger.store.read() as tx:
        return count_by_recommendation(tx, session.actor)


@operation("review", "reads")
def triaged(session: Session, *, recommendation: str | None = None) -> list[Triaged]:
    """List the proposals that have a recommendation, oldest first."""
    wanted = RECOMMENDATIONS
    if recommendation:
        wanted = (text.parse_choice(recommendation, "recommendation", RECOMMENDATIONS),)
    with session.ledger.store.read() as tx:
        return [
            build_triaged(tx, entry_id, latest)
            for entry_id, latest in read_queue_advice(tx, session.actor).items()
            if latest and latest.recommendation in wanted
        ]


@operation("advise", "upkeep")
def adjudicate_by_rule(session: Session, *, again: bool = False) -> int:
    """Advise on the contradictions that are clear cases. Returns how many."""
    settled = 0
    with session.ledger.writing(session.actor, by=BY_RULE) as journal:
        for dispute in _list_open_disputes(session, journal.tx, again):
            if verdict := judge_contradiction_by_rule(journal.tx, dispute):
                advice.record_contradiction_advice(journal, dispute, *verdict)
                settled += 1
    return settled


@operation("advise", "reads")
def to_adjudicate(
    session: Session, *, again: bool = False, after: int = 0, limit: int = 20
) -> list[Case]:
    """List the open contradictions past the id `after` that have no advice and fit no rule."""
    with session.ledger.store.read() as tx:
        later = (
            dispute for dispute in _list_open_disputes(session, tx, again) if dispute.id > after
        )
        unclear = (dispute for dispute in later if not judge_contradiction_by_rule(tx, dispute))
        disputes = list(islice(unclear, require_count(limit, "limit")))
    cases = []
    for dispute in disputes:
        first, second = build_candidates(
            session, [dispute.claim_a, dispute.claim_b], for_model=True
        )
        cases.append(Case(id=dispute.id, first=first, second=second))
    return cases


@operation("advise", "writes")
def advise_on_contradiction(
    session: Session,
    contradiction: Ref,
    *,
    keep: Ref | None = None,
    reason: str | None = None,
    adviser: str | None = None,
) -> Dispute:
    """Propose which side to keep; with none, both. The contradiction stays open."""
    with session.ledger.writing(session.actor, by=adviser, note=reason) as journal:
        dispute = access.get_contradiction(journal.tx, session.actor, contradiction)
        kept = None if keep is None else refs.parse_entry_id(keep)
        if kept not in (None, dispute.claim_a, dispute.claim_b):
            raise InvalidRequest(f"Entry {kept} is no side of it; name one that is, or none.")
        advice.record_contradiction_advice(journal, dispute, kept, journal.note)
        return details.describe_contradiction(journal.tx, session.actor, dispute)


@operation("advise", "reads")
def escalations(session: Session, *, status: str | None = "open") -> list[Escalation]:
    """List the sources whose extraction needs a person's look."""
    wanted = ["open", "closed"]
    if status:
        wanted = [text.parse_choice(status, "status", ("open", "closed"))]
    with session.ledger.store.read() as tx:
        return [row for row in _read_escalations(session, tx) if row.status in wanted]


@operation("advise", "writes")
def advise_on_escalation(session: Session, escalation: int, proposal: str) -> Escalation:
    """Say what a person might do about an escalation. It stays open."""
    return _change_escalation(session, escalation, proposal=mask_note(proposal))


@operation("review", "writes")
def close_escalation(session: Session, escalation: int) -> Escalation:
    """Say that an escalation has been dealt with."""
    return _change_escalation(session, escalation, status="closed")


@operation("advise", "reads")
def topics(session: Session, *, skills: bool = True, limit: int = 100) -> list[Topic]:
    """List the names that three or more trusted facts share, whose write-up is missing or old."""
    kinds: list[WriteupKind] = ["page", "skill"] if skills else ["page"]
    with session.ledger.store.read() as tx:
        due = find_due_topics(tx, session.actor, kinds)
        return list(islice(due, require_count(limit, "limit")))


@operation("advise", "writes")
def save_writeup(
    session: Session,
    kind: str,
    name: str,
    claims: Many[Ref],
    body: str,
    *,
    description: str = "",
    model: str | None = None,
) -> int:
    """Keep a draft page or skill, in place of the last. Returns how many facts it has."""
    writeup_kind: WriteupKind = text.parse_choice(kind, "kind", get_args(WriteupKind))
    ids = list(dict.fromkeys(map(refs.parse_entry_id, as_list(claims))))
    with session.ledger.writing(session.actor, by=model) as journal:
        store_writeup(journal, writeup_kind, name, ids, description, body)
    return len(ids)


@operation("advise", "reads")
def writeups(session: Session) -> list[Writeup]:
    """List the drafts of pages and skills. No agent is given them."""
    with session.ledger.store.read() as tx:
        return list(list_writeups(tx, session.actor))


def _list_open_disputes(session: Session, tx: Transaction, again: bool) -> list[Contradiction]:
    """Return the open contradictions that have no advice, or with `again` all of them."""
    within = access.scope_parameters(session.actor.visible_scopes)
    disputes = tx.contradictions("open_contradictions_within", **within)
    return [
        dispute
        for dispute in disputes
        if again or not advice.read_contradiction_advice(tx, session.actor, dispute)
    ]


def _read_escalations(session: Session, tx: Transaction) -> list[Escalation]:
    rows = tx.rows("escalations", **access.scope_parameters(session.actor.visible_scopes))
    return [
        Escalation(
            id=escalation_id,
            source_id=source_id,
            source_title=mask_secrets(title),
            reason=reason,
            status=status,
            proposal=None if proposal is None else mask_secrets(proposal),
        )
        for escalation_id, source_id, title, reason, status, proposal in rows
    ]


def _change_escalation(session: Session, number: int, **changes: str | None) -> Escalation:
    with session.ledger.writing(session.actor) as journal:
        visible = _read_escalations(session, journal.tx)
        escalation = next((row for row in visible if row.id == number), None)
        if escalation is None:
            raise NotFound("There is no such escalation; see `brainconnect escalation list`.")
        if escalation.status != "open":
            raise StateConflict(f"Escalation {number} is closed already.")
        changed = replace(escalation, **changes)  # type: ignore[arg-type]
        journal.tx.run("set_escalation", **vars(changed))
        if changed.status == "closed":
            journal.append("escalation_closed", {"source": escalation.source_id})
    return changed
