"""`decay`: cools and archives pending episodes that nobody recalls, outside active lanes."""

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
_AS_EVIDENCE = 0.5
_COLD_BELOW = 0.5


class _Due(NamedTuple):
    score: float
    id: int
    idle_days: int
    action: Action


def plan_decay(tx: Transaction, basis: PlanInputs, min_score: float) -> CurationPlan[Decay]:
    due, more = plans.take_first(sorted(_due(tx, basis, min_score)), basis.limit)
    ids = [one.id for one in due]
    entries = tx.entries_by_id(ids)
    episodes = tuple(_shown(one, entries[one.id]) for one in due)
    name = basis.name_for(["decay", sorted((one.id, one.scope, one.action) for one in episodes)])
    return CurationPlan(name, Decay(plan=name, episodes=episodes, more=more), ids)


def carry_out_decay(journal: Journal, preview: Decay) -> Decay:
    for episode in preview.episodes:
        entry = journal.tx.entry(refs.parse_entry_id(episode.id))
        journal.note = f"decay: score {episode.score} after {episode.idle_days} days without use"
        with journal.deciding(entry.id):
            if episode.action == "archive":
                review.archive(journal, entry)
            else:
                state.change(journal, entry, "rated", note=journal.note, tier=episode.action)
    return replace(preview, applied=True)


def _due(tx: Transaction, basis: PlanInputs, min_score: float) -> Iterator[_Due]:
    evidence = _evidence(tx)
    pending = Selection(
        statuses=("pending",),
        scopes=basis.scopes,
        kinds=("episode",),
        with_quarantined=True,
        with_withdrawn=True,
        pending_author=basis.pending_author,
        conversations_of=basis.conversations_of,
    )
    in_use = reader.find_entries_in_active_lanes(tx, pending)
    for entry_id, tier, arrived, recalled in tx.rows("last_use_of_entries", pending):
        if entry_id in in_use:
            continue
        idle_days = max(0, (basis.day - date.fromisoformat(recalled or arrived)).days)
        score = 0.5 ** (idle_days / _HALF_LIFE_DAYS) + _AS_EVIDENCE * (entry_id in evidence)
        if action := _action(score, tier, min_score):
            yield _Due(score, entry_id, idle_days, action)


def _action(score: float, tier: Tier, min_score: float) -> Action | None:
    if score < min_score:
        return "archive"
    fitting: Tier = "cold" if score < _COLD_BELOW else "warm"
    return None if tier == fitting else fitting


def _evidence(tx: Transaction) -> set[int]:
    """The episodes behind a fact that is pending or promoted, in its first wording or a later."""
    used = plans.read_consolidations(tx)
    facts = tx.entries_by_id(set(used.values())).values()
    standing = {fact.id for fact in facts if versions.find_live_version(tx, fact)}
    return {episode for episode, fact in used.items() if fact in standing}


def _shown(due: _Due, entry: Entry) -> ScoredEpisode:
    return ScoredEpisode(
        id=entry.ref,
        text=screen_text_for_reader(entry),
        scope=entry.scope,
        score=round(due.score, 3),
        idle_days=due.idle_days,
        action=due.action,
    )
