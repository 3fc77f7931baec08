"""Tidying the ledger. A preview changes nothing and names a plan, which a second call applies.

An agent's preview covers what it could recall: promoted entries, and its own proposals.

The rules that compare texts load word lists, so they are imported only where they are used.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date
from typing import TypeVar

from brainconnect.core.ledger import advice
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import times
from brainconnect.core.model.errors import Forbidden, InvalidRequest, ModelUnavailable
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.selection import LISTED_PREFIX
from brainconnect.core.model.text import parse_choice
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation import decay as curation_decay
from brainconnect.features.curation import plans
from brainconnect.features.curation.plans import CurationPlan, PlanInputs
from brainconnect.features.curation.records import (
    FLAWS,
    MIN_SCORE,
    Consolidation,
    Curation,
    Decay,
    Flaw,
)

R = TypeVar("R")


@operation("read", "reads")
def curate(
    session: Session, *, only: Many[str] | None = None, scopes: Scopes = None, limit: int = 20
) -> Curation:
    """Preview duplicates, stale and vague entries and tier changes: up to `limit` of each.

    `only` picks among `duplicate`, `stale`, `vague` and `tier`.
    """
    from brainconnect.features.curation import findings

    flaws, basis = _flaws(only), _basis(session, scopes, limit)
    with session.ledger.store.read() as tx:
        preview = findings.plan_curation(tx, basis, flaws).preview
        given = advice.read_latest_advice(
            tx, session.actor, [parse_entry_id(one.id) for one in preview.findings]
        )
    advised = (
        replace(one, quality=said.quality, wording=said.wording)
        if (said := given.get(parse_entry_id(one.id)))
        else one
        for one in preview.findings
    )
    _note_shown_in_preview(session, (ref for one in preview.findings for ref in (one.id, one.kept)))
    return replace(preview, findings=tuple(advised))


@operation("review", "upkeep")
def apply_curation(
    session: Session,
    plan: str,
    *,
    only: Many[str] | None = None,
    scopes: Scopes = None,
    limit: int = 20,
) -> Curation:
    """Do what `curate` showed with the same arguments, in one step for `undo`, or refuse."""
    from brainconnect.features.curation import findings

    flaws, basis = _flaws(only), _basis(session, scopes, limit).as_previewed(plan)
    return _apply(
        session,
        plan,
        lambda tx: findings.plan_curation(tx, basis, flaws),
        findings.carry_out_curation,
    )


@operation("read", "reads")
def consolidate(session: Session, *, scopes: Scopes = None, limit: int = 20) -> Consolidation:
    """Preview one fact for each group of episodes that say the same thing."""
    from brainconnect.features.curation import consolidation

    basis, warnings = _by_meaning_if_ready(session, _basis(session, scopes, limit))
    with session.ledger.store.read() as tx:
        planned = consolidation.plan_consolidation(tx, session.ledger.store.index, basis)
    _note_shown_in_preview(
        session, (e.id for one in planned.preview.clusters for e in one.episodes)
    )
    return replace(planned.preview, warnings=warnings)


@operation("advise", "upkeep")
def apply_consolidation(
    session: Session, plan: str, *, scopes: Scopes = None, limit: int = 20
) -> Consolidation:
    """Propose the facts that `consolidate` showed with the same arguments, or refuse."""
    from brainconnect.features.curation import consolidation

    basis, index = _basis(session, scopes, limit).as_previewed(plan), session.ledger.store.index
    return _apply(
        session,
        plan,
        lambda tx: consolidation.plan_consolidation(tx, index, basis),
        consolidation.carry_out_consolidation,
    )


@operation("read", "reads")
def decay(
    session: Session, *, min_score: float = MIN_SCORE, scopes: Scopes = None, limit: int = 100
) -> Decay:
    """Preview which pending episodes would be cooled or archived, the least used first."""
    lowest, basis = _score(min_score), _basis(session, scopes, limit)
    with session.ledger.store.read() as tx:
        preview = curation_decay.plan_decay(tx, basis, lowest).preview
    _note_shown_in_preview(session, (one.id for one in preview.episodes))
    return preview


@operation("review", "upkeep")
def apply_decay(
    session: Session,
    plan: str,
    *,
    min_score: float = MIN_SCORE,
    scopes: Scopes = None,
    limit: int = 100,
) -> Decay:
    """Do what `decay` showed with the same arguments, in one step for `undo`, or refuse."""
    lowest, basis = _score(min_score), _basis(session, scopes, limit).as_previewed(plan)
    return _apply(
        session,
        plan,
        lambda tx: curation_decay.plan_decay(tx, basis, lowest),
        curation_decay.carry_out_decay,
    )


def _basis(session: Session, scopes: Scopes, limit: int) -> PlanInputs:
    named, visible = parse_given_scopes(session, scopes), session.actor.visible_scopes
    # Whoever can apply no plan may look wherever they may read.
    covers = session.actor.may_change if session.actor.may("advise") else session.actor.sees
    for scope in named:
        if not covers(scope):
            raise Forbidden(
                f"Tidying {scope} takes a token that lists it; name one of your own scopes, "
                "or ask a reviewer who has it."
            )
    # The latest recalls count as use.
    session.audit_log.flush()
    return PlanInputs(
        scopes=named or (visible and tuple(filter(covers, visible))),
        limit=require_count(limit, "limit"),
        day=date.fromisoformat(times.now()[:10]),
        pending_author=None if session.actor.may("advise") else session.actor.name,
        conversations_of=session.actor.conversation_authors,
    )


def _note_shown_in_preview(session: Session, refs: Iterable[str | None]) -> None:
    """A reviewer can read any entry unlogged, and an agent none."""
    if not session.actor.may("advise"):
        make_recall_logger(session, LISTED_PREFIX + session.actor.via)(filter(None, refs))


def _by_meaning_if_ready(session: Session, basis: PlanInputs) -> tuple[PlanInputs, tuple[str, ...]]:
    """Vectors are used only once all are there, so that none can arrive and change the plan."""
    from brainconnect.features.curation import consolidation

    searcher = session.ledger.searcher
    if not searcher.model.settings.enabled:
        return basis, ()
    try:
        searcher.load_and_catch_up()
        searcher.check_model()
    except ModelUnavailable as error:
        return basis, (f"Compared by words alone. {error}",)
    with session.ledger.store.read() as tx:
        if tx.value("any_unembedded_within", consolidation.select_episodes(basis)):
            return basis, (
                "Compared by words alone, since some episodes are not embedded yet; "
                "run `brainconnect reindex`, or look again later.",
            )
    return replace(basis, compared_by="meaning"), ()


def _apply(
    session: Session,
    name: str,
    work_out: Callable[[Transaction], CurationPlan[R]],
    carry_out: Callable[[Journal, R], R],
) -> R:
    # Working a plan out can take seconds, for which no other writer should have to wait.
    with session.ledger.store.read() as tx:
        seen, planned = plans.read_last_event(tx), work_out(tx)
    plans.require_same(planned, name)
    with session.ledger.writing(session.actor) as journal:
        plans.require_untouched(journal.tx, planned, seen)
        return carry_out(journal, planned.preview)


def _flaws(only: Many[str] | None) -> tuple[Flaw, ...]:
    return tuple(parse_choice(one, "finding", FLAWS) for one in as_list(only)) or FLAWS


def _score(value: float) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise InvalidRequest(f"The minimum score must be a number from 0 to 1; try {MIN_SCORE}.")
    return value
