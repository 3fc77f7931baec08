"""Rules that advise on the clear cases, so that no model need be asked. They decide nothing."""

from collections import Counter

from brainconnect.core.ledger import advice, conflicts, inbox
from brainconnect.core.ledger.compare import says_the_same
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Contradiction, Entry, Recommendation
from brainconnect.core.model.results import Advice
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.core.search import terms
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.librarian.records import BY_RULE, Triage, Triaged
from brainconnect.features.sources import gate

# A recommendation, and the reason for it.
RuleAdvice = tuple[Recommendation, str]

# A draft that misses the gate's threshold by no more than this is still recommended.
_CONFIDENCE_MARGIN = 0.10
# Takes the place of a rule's advice that no longer holds, and leaves the proposal to the model.
RULE_LAPSED: RuleAdvice = ("hold", "The rule that applied to it no longer does.")


def read_queue_advice(tx: Transaction, actor: Actor) -> dict[int, Advice | None]:
    """Return the latest advice, or None, for every proposal in the queue, oldest first."""
    ids = [row[0] for row in tx.rows("pending_by_source", inbox.select_pending(actor))]
    latest = advice.read_latest_advice(tx, actor, ids)
    return {entry_id: latest.get(entry_id) for entry_id in ids}


def needs_model(latest: Advice | None, *, again: bool) -> bool:
    """Return whether a model should be asked about a proposal that has this advice."""
    if latest and latest.adviser == BY_RULE:
        return (latest.recommendation, latest.reason) == RULE_LAPSED
    return again or not latest


def judge_proposals_by_rule(
    tx: Transaction, searcher: Searcher, actor: Actor, threshold: float, *, again: bool
) -> dict[int, RuleAdvice]:
    """Return the rules' advice on each proposal for which it is new.

    A rule's earlier advice is always checked again, since it may no longer hold. Anyone else's is
    left alone, unless `again`.
    """
    verdicts = {}
    for entry_id, latest in read_queue_advice(tx, actor).items():
        was_by_rule = latest is not None and latest.adviser == BY_RULE
        if latest and not was_by_rule and not again:
            continue
        verdict = _judge_proposal(tx, searcher, actor, tx.entry(entry_id), threshold)
        if verdict is None and was_by_rule:
            verdict = RULE_LAPSED
        previous = (latest.recommendation, latest.reason) if latest else None
        if verdict and verdict != previous:
            verdicts[entry_id] = verdict
    return verdicts


def count_by_recommendation(tx: Transaction, actor: Actor) -> Triage:
    """Count the proposals in the queue by their latest recommendation."""
    tally = Counter(
        latest.recommendation if latest else None
        for latest in read_queue_advice(tx, actor).values()
    )
    return Triage(
        promote=tally["promote"], reject=tally["reject"], hold=tally["hold"], untriaged=tally[None]
    )


def build_triaged(tx: Transaction, entry_id: int, latest: Advice) -> Triaged:
    """Return the public record of a proposal and its advice."""
    entry = tx.entry(entry_id)
    citations = tx.citations([entry_id])[entry_id]
    links = tx.draft_links("drafts_of_entries", ids=[entry_id])
    return Triaged(
        id=entry.id,
        text=mask_secrets(entry.text),
        scope=entry.scope,
        confidence=max((link.confidence for link in links), default=None),
        origin=citations[0].origin if citations else None,
        source_id=citations[0].source_id if citations else None,
        source_title=mask_secrets(citations[0].title) if citations and citations[0].title else None,
        recommendation=latest.recommendation,
        reason=latest.reason,
        triage_confidence=latest.confidence,
        model=latest.adviser,
        triaged_at=latest.at,
    )


def judge_contradiction_by_rule(
    tx: Transaction, contradiction: Contradiction
) -> tuple[int, str] | None:
    """Return the side to keep and why, if only the other has been reported stale or wrong."""
    reported = {row[0] for row in tx.rows("entries_to_recheck")}
    unreported = {contradiction.claim_a, contradiction.claim_b} - reported
    if len(unreported) == 1:
        return unreported.pop(), "The other has been reported stale or wrong."
    return None


def _judge_proposal(
    tx: Transaction, searcher: Searcher, actor: Actor, entry: Entry, threshold: float
) -> RuleAdvice | None:
    """Return the advice of the first rule that applies to a proposal, or None."""
    screen = Screen("memory_candidate")
    screen.entry(entry, tx.citations([entry.id])[entry.id])
    if screen.withholds(entry):
        return "hold", "It is quarantined, so no model may read it."
    if len(terms.split_words(entry.text)) < 2:
        return "reject", "It has fewer than two words."
    for fact, _ in conflicts.find_nearby(tx, searcher, entry, "promoted", within=(entry.scope,)):
        is_repeated = says_the_same(fact.text, entry.text) and fact.overlaps(entry)
        if is_repeated and fact.id != entry.replaces and actor.sees(fact.scope):
            return "reject", f"It repeats {fact.ref}."
    links = tx.draft_links("drafts_of_entries", ids=[entry.id])
    documents = tx.documents("documents_by_id", ids=[link.source_id for link in links])
    is_draft = any(link.created for link in links)
    if is_draft and all(document.status == "outdated" for document in documents):
        return "reject", "Its source has changed, and its quote is no longer in it."
    policy = gate.GatePolicy(tx, searcher, threshold)
    obstacles = policy.find_obstacles(entry)
    if not obstacles:
        return "promote", "The gate would promote it."
    shortfall = round(threshold - policy.find_backing(entry).confidence, 6)
    if obstacles == [gate.LOW_CONFIDENCE] and shortfall <= _CONFIDENCE_MARGIN:
        return "promote", "The gate would promote it, but for a confidence just under its bar."
    return None
