"""Operations that tidy the ledger. A preview names a plan, which a second call applies.

An agent's preview covers what it could recall: promoted entries, and its own proposals.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date
from typing import TypeVar

from brainconnect.core.ledger import advice
from brainconnect.core.ledger.doubts import find_doubts
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import times
from brainconnect.core.model.errors import Forbidden, InvalidRequest, ModelUnavailable
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.selection import LISTED_PREFIX, Selection
from brainconnect.core.model.text import parse_choice
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation import consolidation, findings, plans
from brainconnect.features.curation.decay import carry_out_decay, plan_decay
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
    flaws = _parse_flaws(only)
    inputs = _read_inputs(session, scopes, limit)
    with session.ledger.store.read() as tx:
        preview = findings.plan_curation(tx, inputs, flaws).preview
        ids = [parse_entry_id(finding.id) for finding in preview.findings]
        advice_by_id = advice.read_latest_advice(tx, session.actor, ids)
        visible = Selection(statuses=("promoted",), scopes=session.actor.visible_scopes)
        doubts = find_doubts(tx, list(tx.entries_by_id(ids).values()), visible)
    advised = []
    for entry_id, finding in zip(ids, preview.findings, strict=True):
        if latest := advice_by_id.get(entry_id):
            finding = replace(finding, quality=latest.quality, wording=latest.wording)
        advised.append(replace(finding, doubts=doubts.get(entry_id, ())))
    _log_previewed(session, (ref for finding in advised for ref in (finding.id, finding.kept)))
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
    flaws = _parse_flaws(only)
    inputs = _read_inputs(session, scopes, limit).as_previewed(plan)
    return _apply_plan(
        session,
        plan,
        lambda tx: findings.plan_curation(tx, inputs, flaws),
        findings.carry_out_curation,
    )


@operation("read", "reads")
def consolidate(session: Session, *, scopes: Scopes = None, limit: int = 20) -> Consolidation:
    """Preview one fact for each group of episodes that say the same thing."""
    inputs, warnings = _compare_by_meaning_if_ready(session, _read_inputs(session, scopes, limit))
    with session.ledger.store.read() as tx:
        preview = consolidation.plan_consolidation(tx, session.ledger, inputs).preview
    episodes = (episode for cluster in preview.clusters for episode in cluster.episodes)
    _log_previewed(session, (episode.id for episode in episodes))
    return replace(preview, warnings=warnings)


@operation("advise", "upkeep")
def apply_consolidation(
    session: Session, plan: str, *, scopes: Scopes = None, limit: int = 20
) -> Consolidation:
    """Propose the facts that `consolidate` showed with the same arguments, or refuse."""
    inputs = _read_inputs(session, scopes, limit).as_previewed(plan)
    return _apply_plan(
        session,
        plan,
        lambda tx: consolidation.plan_consolidation(tx, session.ledger, inputs),
        consolidation.carry_out_consolidation,
    )


@operation("read", "reads")
def decay(
    session: Session, *, min_score: float = MIN_SCORE, scopes: Scopes = None, limit: int = 100
) -> Decay:
    """Preview which pending episodes would be cooled or archived, the least used first."""
    _require_score(min_score)
    inputs = _read_inputs(session, scopes, limit)
    with session.ledger.store.read() as tx:
        preview = plan_decay(tx, inputs, min_score).preview
    _log_previewed(session, (episode.id for episode in preview.episodes))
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
    _require_score(min_score)
    inputs = _read_inputs(session, scopes, limit).as_previewed(plan)
    return _apply_plan(session, plan, lambda tx: plan_decay(tx, inputs, min_score), carry_out_decay)


def _read_inputs(session: Session, scopes: Scopes, limit: int) -> PlanInputs:
    """Check the arguments, and return everything besides the ledger that a plan depends on."""
    named = parse_given_scopes(session, scopes)
    # A caller who could apply a plan may preview only the scopes that they may change. Anyone else
    # may preview whatever they may read.
    is_allowed = session.actor.may_change if session.actor.may("advise") else session.actor.sees
    for scope in named:
        if not is_allowed(scope):
            raise Forbidden(
                f"Tidying {scope} takes a token that lists it; name one of your own scopes, "
                "or ask a reviewer who has it."
            )
    allowed = tuple(filter(is_allowed, session.actor.visible_scopes))
    # Write out the latest recalls, so that they count as use.
    session.audit_log.flush()
    return PlanInputs(
        scopes=named or allowed,
        limit=require_count(limit, "limit"),
        day=date.fromisoformat(times.now()[:10]),
        pending_author=None if session.actor.may("advise") else session.actor.name,
        conversations_of=session.actor.conversation_authors,
    )


def _log_previewed(session: Session, refs: Iterable[str | None]) -> None:
    """Log the entries that an agent was shown. A reviewer's reading is not logged."""
    if not session.actor.may("advise"):
        log = make_recall_logger(session, LISTED_PREFIX + session.actor.via)
        log(ref for ref in refs if ref)


def _compare_by_meaning_if_ready(
    session: Session, inputs: PlanInputs
) -> tuple[PlanInputs, tuple[str, ...]]:
    """Return inputs that compare by meaning, or else the same inputs and any warning.

    Vectors are used only once all are there, so that none can arrive later and change the plan.
    """
    searcher = session.ledger.searcher
    if not searcher.model.settings.enabled:
        return inputs, ()
    try:
        searcher.load_and_catch_up()
        searcher.check_model()
    except ModelUnavailable as error:
        return inputs, (f"Compared by words alone. {error}",)
    with session.ledger.store.read() as tx:
        if tx.value("any_unembedded_within", consolidation.select_episodes(inputs)):
            return inputs, (
                "Compared by words alone, since some episodes are not embedded yet; "
                "run `brainconnect reindex`, or look again later.",
            )
    return replace(inputs, compared_by="meaning"), ()


def _apply_plan(
    session: Session,
    name: str,
    make_plan: Callable[[Transaction], CurationPlan[R]],
    carry_out: Callable[[Journal, R], R],
) -> R:
    """Work a plan out again, and carry it out if it is still the one with this name."""
    # Working it out can take seconds, for which no other writer should have to wait.
    with session.ledger.store.read() as tx:
        last_event = plans.read_last_event(tx)
        plan = make_plan(tx)
    plans.require_same(plan, name)
    with session.ledger.writing(session.actor) as journal:
        plans.require_untouched(journal.tx, plan, last_event)
        return carry_out(journal, plan.preview)


def _parse_flaws(only: Many[str] | None) -> tuple[Flaw, ...]:
    return tuple(parse_choice(word, "finding", FLAWS) for word in as_list(only)) or FLAWS


def _require_score(value: float) -> None:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise InvalidRequest(f"The minimum score must be a number from 0 to 1; try {MIN_SCORE}.")
