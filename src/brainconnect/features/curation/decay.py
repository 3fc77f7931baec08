"""Plans and applies `decay`, which cools and archives pending episodes that nobody recalls.

An episode's score starts at 1 and halves for every 30 days without use. Episodes in an active lane
are left alone.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from brainconnect.core.ledger import review, state, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import refs
from brainconnect.core.model.entry import Entry, Tier
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import screen_text_for_reader
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation import plans
from brainconnect.features.curation.plans import CurationPlan, PlanInputs
from brainconnect.features.curation.records import Action, Decay, ScoredEpisode
from brainconnect.features.lanes import reader

_HALF_LIFE_DAYS = 30
# Added to the score of an episode that a consolidated fact rests on.
_EVIDENCE_BONUS = 0.5
_COLD_BELOW_SCORE = 0.5


class _Change(NamedTuple):
    """What to do with one episode. The score comes first, so that the least used sort first."""

    score: float
    id: int
    idle_days: int
    action: Action


def plan_decay(tx: Transaction, inputs: PlanInputs, min_score: float) -> CurationPlan[Decay]:
    """Work out which episodes to archive or move to another tier, the least used first."""
    changes, more = plans.take_first(sorted(_find_changes(tx, inputs, min_score)), inputs.limit)
    ids = [change.id for change in changes]
    entries = tx.entries_by_id(ids)
    episodes = tuple(_build_scored_episode(change, entries[change.id]) for change in changes)
    actions = sorted((episode.id, episode.scope, episode.action) for episode in episodes)
    name = inputs.name_plan(["decay", actions])
    return CurationPlan(name, Decay(plan=name, episodes=episodes, more=more), ids)


def carry_out_decay(journal: Journal, preview: Decay) -> Decay:
    """Archive or re-tier each episode as the preview says."""
    for episode in preview.episodes:
        entry = journal.tx.entry(refs.parse_entry_id(episode.id))
        journal.note = f"decay: score {episode.score} after {episode.idle_days} days without use"
        with journal.deciding(entry.id):
            if episode.action == "archive":
                review.archive(journal, entry)
            else:
                state.change(journal, entry, "rated", note=journal.note, tier=episode.action)
    return replace(preview, applied=True)


def _find_changes(tx: Transaction, inputs: PlanInputs, min_score: float) -> Iterator[_Change]:
    evidence_ids = _find_evidence_ids(tx)
    pending = Selection(
        statuses=("pending",),
        scopes=inputs.scopes,
        kinds=("episode",),
        with_quarantined=True,
        with_withdrawn=True,
        pending_author=inputs.pending_author,
        conversations_of=inputs.conversations_of,
    )
    in_active_lanes = reader.find_entries_in_active_lanes(tx, pending)
    for entry_id, tier, recorded_on, last_recalled_on in tx.rows("last_use_of_entries", pending):
        if entry_id in in_active_lanes:
            continue
        idle_days = max(0, (inputs.day - date.fromisoformat(last_recalled_on or recorded_on)).days)
        score = 0.5 ** (idle_days / _HALF_LIFE_DAYS)
        if entry_id in evidence_ids:
            score += _EVIDENCE_BONUS
        if action := _choose_action(score, tier, min_score):
            yield _Change(score, entry_id, idle_days, action)


def _choose_action(score: float, tier: Tier, min_score: float) -> Action | None:
    if score < min_score:
        return "archive"
    fitting_tier: Tier = "cold" if score < _COLD_BELOW_SCORE else "warm"
    return None if tier == fitting_tier else fitting_tier


def _find_evidence_ids(tx: Transaction) -> set[int]:
    """Return the episodes behind a fact that is pending or promoted, even in a later wording."""
    fact_by_episode = plans.read_consolidations(tx)
    facts = tx.entries_by_id(set(fact_by_episode.values())).values()
    live_ids = {fact.id for fact in facts if versions.find_live_version(tx, fact)}
    return {episode for episode, fact in fact_by_episode.items() if fact in live_ids}


def _build_scored_episode(change: _Change, entry: Entry) -> ScoredEpisode:
    return ScoredEpisode(
        id=entry.ref,
        text=screen_text_for_reader(entry),
        scope=entry.scope,
        score=round(change.score, 3),
        idle_days=change.idle_days,
        action=change.action,
    )
