"""What the librarian reads and leaves behind. Nothing here changes what is trusted."""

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
    chosen = text.parse_choice(recommendation, "recommendation", RECOMMENDATIONS)
    for share in (confidence, quality):
        if share is not None and not (isinstance(share, int | float) and 0 <= share <= 1):
            raise InvalidRequest("A confidence or a quality must be a number from 0 to 1.")
    with session.ledger.writing(session.actor, by=adviser, note=reason) as journal:
        entry = access.get_entry(journal.tx, session.actor, ref)
        advice.record_advice(
            journal,
            entry,
            chosen,
            journal.note,
            confidence=confidence,
            quality=quality,
            wording=mask_note(wording),
        )
        return details.describe_decided(journal.tx, session.actor, [entry.id])[0]


@operation("advise", "upkeep")
def triage_by_rule(session: Session, *, again: bool = False) -> int:
    """Advise on the proposals that are clear cases, as `deterministic`. Returns how many."""
    searcher, threshold = session.ledger.searcher, session.settings.gate.auto_promote_confidence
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
    """Proposals after an id that have no advice, or with `again` none by rule; for a model."""
    with session.ledger.store.read() as tx:
        ids = [
            entry_id
            for entry_id, given in read_queue_advice(tx, session.actor).items()
            if entry_id > after and needs_model(given, again=again)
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
    wanted = recommendation and text.parse_choice(recommendation, "recommendation", RECOMMENDATIONS)
    with session.ledger.store.read() as tx:
        return [
            build_triaged(tx, entry_id, given)
            for entry_id, given in read_queue_advice(tx, session.actor).items()
            if given and wanted in (None, "", given.recommendation)
        ]


@operation("advise", "upkeep")
def adjudicate_by_rule(session: Session, *, again: bool = False) -> int:
    """Advise on the contradictions that are clear cases. Returns how many."""
    settled = 0
    with session.ledger.writing(session.actor, by=BY_RULE) as journal:
        for dispute in _open_disputes(session, journal.tx, again):
            if verdict := judge_contradiction_by_rule(journal.tx, dispute):
                advice.record_contradiction_advice(journal, dispute, *verdict)
                settled += 1
    return settled


@operation("advise", "reads")
def to_adjudicate(
    session: Session, *, again: bool = False, after: int = 0, limit: int = 20
) -> list[Case]:
    """Open contradictions after an id that no rule settles and that have no advice."""
    with session.ledger.store.read() as tx:
        later = (one for one in _open_disputes(session, tx, again) if one.id > after)
        unclear = (one for one in later if not judge_contradiction_by_rule(tx, one))
        disputes = list(islice(unclear, require_count(limit, "limit")))
    return [
        Case(id=one.id, first=first, second=second)
        for one in disputes
        for first, second in [build_candidates(session, [one.claim_a, one.claim_b], for_model=True)]
    ]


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
        return details.describe_contradiction(journal.tx, dispute)


@operation("advise", "reads")
def escalations(session: Session, *, status: str | None = "open") -> list[Escalation]:
    """List the sources whose extraction needs a person's look."""
    wanted = status and text.parse_choice(status, "status", ("open", "closed"))
    with session.ledger.store.read() as tx:
        return [one for one in _escalations(session, tx) if wanted in (None, "", one.status)]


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
    """The names that three or more trusted facts share, whose write-up is missing or old."""
    kinds: list[WriteupKind] = ["page", "skill"] if skills else ["page"]
    with session.ledger.store.read() as tx:
        return list(
            islice(find_due_topics(tx, session.actor, kinds), require_count(limit, "limit"))
        )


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
    chosen: WriteupKind = text.parse_choice(kind, "kind", get_args(WriteupKind))
    ids = list(dict.fromkeys(map(refs.parse_entry_id, as_list(claims))))
    with session.ledger.writing(session.actor, by=model) as journal:
        store_writeup(journal, chosen, name, ids, description, body)
    return len(ids)


@operation("advise", "reads")
def writeups(session: Session) -> list[Writeup]:
    """List the drafts of pages and skills. No agent is given them."""
    with session.ledger.store.read() as tx:
        return list(list_writeups(tx, session.actor))


def _open_disputes(session: Session, tx: Transaction, again: bool) -> list[Contradiction]:
    within = access.scope_parameters(session.actor.visible_scopes)
    disputes = tx.contradictions("open_contradictions_within", **within)
    return [one for one in disputes if again or not advice.read_contradiction_advice(tx, one)]


def _escalations(session: Session, tx: Transaction) -> list[Escalation]:
    return [
        Escalation(
            id=number,
            source_id=source_id,
            source_title=mask_secrets(title),
            reason=reason,
            status=status,
            proposal=proposal and mask_secrets(proposal),
        )
        for number, source_id, title, reason, status, proposal in tx.rows(
            "escalations", **access.scope_parameters(session.actor.visible_scopes)
        )
    ]


def _change_escalation(session: Session, number: int, **changes: str | None) -> Escalation:
    with session.ledger.writing(session.actor) as journal:
        found = next((one for one in _escalations(session, journal.tx) if one.id == number), None)
        if found is None:
            raise NotFound("There is no such escalation; see `brainconnect escalation list`.")
        if found.status != "open":
            raise StateConflict(f"Escalation {number} is closed already.")
        changed = replace(found, **changes)  # type: ignore[arg-type]
        journal.tx.run("set_escalation", **vars(changed))
        if changed.status == "closed":
            journal.append("escalation_closed", {"source": found.source_id})
    return changed
