"""The clear cases, which rules settle so that no model is asked. All of it is advice."""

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

_NEARLY = 0.10
RULE_LAPSED: tuple[Recommendation, str] = ("hold", "The rule that applied to it no longer does.")


def read_queue_advice(tx: Transaction, actor: Actor) -> dict[int, Advice | None]:
    """Every proposal in the queue, oldest first, with its latest advice."""
    ids = [row[0] for row in tx.rows("pending_by_source", inbox.select_pending(actor))]
    given = advice.read_latest_advice(tx, actor, ids)
    return {entry_id: given.get(entry_id) for entry_id in ids}


def needs_model(given: Advice | None, *, again: bool) -> bool:
    if given and given.adviser == BY_RULE:
        return (given.recommendation, given.reason) == RULE_LAPSED
    return again or not given


def judge_proposals_by_rule(
    tx: Transaction, searcher: Searcher, actor: Actor, threshold: float, *, again: bool
) -> dict[int, tuple[Recommendation, str]]:
    """The advice that is new. A rule's earlier advice is checked again, since it may not hold."""
    verdicts = {}
    for entry_id, given in read_queue_advice(tx, actor).items():
        was_by_rule = given and given.adviser == BY_RULE
        if again or was_by_rule or not given:
            verdict = _on_proposal(tx, searcher, actor, tx.entry(entry_id), threshold)
            verdict = verdict or (RULE_LAPSED if was_by_rule else None)
            if verdict and verdict != (given and (given.recommendation, given.reason)):
                verdicts[entry_id] = verdict
    return verdicts


def count_by_recommendation(tx: Transaction, actor: Actor) -> Triage:
    tally = Counter(one and one.recommendation for one in read_queue_advice(tx, actor).values())
    return Triage(
        promote=tally["promote"], reject=tally["reject"], hold=tally["hold"], untriaged=tally[None]
    )


def build_triaged(tx: Transaction, entry_id: int, given: Advice) -> Triaged:
    entry, cited = tx.entry(entry_id), tx.citations([entry_id])[entry_id]
    drawn = tx.draft_links("drafts_of_entries", ids=[entry_id])
    return Triaged(
        id=entry.id,
        text=mask_secrets(entry.text),
        scope=entry.scope,
        confidence=max((one.confidence for one in drawn), default=None),
        origin=cited[0].origin if cited else None,
        source_id=cited[0].source_id if cited else None,
        source_title=mask_secrets(cited[0].title) if cited and cited[0].title else None,
        recommendation=given.recommendation,
        reason=given.reason,
        triage_confidence=given.confidence,
        model=given.adviser,
        triaged_at=given.at,
    )


def _on_proposal(
    tx: Transaction, searcher: Searcher, actor: Actor, entry: Entry, threshold: float
) -> tuple[Recommendation, str] | None:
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
    drawn = tx.draft_links("drafts_of_entries", ids=[entry.id])
    documents = tx.documents("documents_by_id", ids=[one.source_id for one in drawn])
    if any(one.created for one in drawn) and all(d.status == "outdated" for d in documents):
        return "reject", "Its source has changed, and its quote is no longer in it."
    policy = gate.GatePolicy(tx, searcher, threshold)
    if not (obstacles := policy.obstacles(entry)):
        return "promote", "The gate would promote it."
    confidence = max((one.confidence for one, _ in policy.backing(entry)[0]), default=0)
    if obstacles == [gate.LOW_CONFIDENCE] and round(threshold - confidence, 6) <= _NEARLY:
        return "promote", "The gate would promote it, but for a confidence just under its bar."
    return None


def judge_contradiction_by_rule(
    tx: Transaction, contradiction: Contradiction
) -> tuple[int, str] | None:
    reported = {row[0] for row in tx.rows("entries_to_recheck")}
    standing = {contradiction.claim_a, contradiction.claim_b} - reported
    if len(standing) == 1:
        return standing.pop(), "The other has been reported stale or wrong."
    return None
