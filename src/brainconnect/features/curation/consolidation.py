"""Plans and applies `consolidate`: one proposed fact for each group of episodes that agree."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from brainconnect.core.ledger import drafts, versions
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.model import refs
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.tags import ACTIVITY_TAG
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation import plans
from brainconnect.features.curation.findings import explain_vagueness
from brainconnect.features.curation.plans import CurationPlan, PlanInputs
from brainconnect.features.curation.records import Cluster, Consolidation, Episode

_MIN_FACT_BYTES = 24


def select_episodes(inputs: PlanInputs) -> Selection:
    """Return the selection of the episodes that may be consolidated."""
    episodes = inputs.select_current(("episode",), "pending", "promoted")
    # A file that is often edited is no fact.
    return replace(episodes, without_tags=(ACTIVITY_TAG,))


def plan_consolidation(
    tx: Transaction, ledger: Ledger, inputs: PlanInputs
) -> CurationPlan[Consolidation]:
    """Work out which facts to propose, and from which episodes."""
    clusters, more = plans.take_first(_find_clusters(tx, ledger, inputs), inputs.limit)
    changes = [
        (cluster.scope, cluster.text, [episode.id for episode in cluster.episodes])
        for cluster in clusters
    ]
    name = inputs.name_plan(["consolidate", changes])
    preview = Consolidation(
        plan=name, clusters=tuple(clusters), compared_by=inputs.compared_by, more=more
    )
    involved = [entry_id for cluster in clusters for entry_id in _list_episode_ids(cluster)]
    return CurationPlan(name, preview, involved)


def carry_out_consolidation(journal: Journal, preview: Consolidation) -> Consolidation:
    """Propose each cluster's fact, and return the preview with the proposals' ids."""
    clusters = tuple(
        replace(cluster, id=_propose(journal, cluster).ref) for cluster in preview.clusters
    )
    return replace(preview, clusters=clusters, applied=True)


def _find_clusters(tx: Transaction, ledger: Ledger, inputs: PlanInputs) -> Iterator[Cluster]:
    """Yield each group of episodes that has given no fact yet, worded as its most central one."""
    from brainconnect.features.curation import grouping  # Slow to load: word lists.

    consolidated = plans.read_consolidations(tx)
    read_entry = plans.make_entry_reader(tx)
    vectors = ledger if inputs.compared_by == "meaning" else None
    rows = tx.rows("entries_to_compare", select_episodes(inputs))
    # Consolidated episodes still join groups, even once archived, and so disqualify them. Otherwise
    # a rejected fact would come back in the next episodes' words.
    retired = inputs.select_current(("episode",), "archived", "rejected")
    rows += [row for row in tx.rows("entries_to_compare", retired) if row[0] in consolidated]
    comparable = [
        (entry_id, text, scope, valid_from, valid_until)
        for entry_id, text, scope, _, valid_from, valid_until, *_ in sorted(rows)
        if _could_be_a_fact(text)
    ]
    for ids in grouping.find_groups(tx, comparable, vectors):
        if any(entry_id in consolidated for entry_id in ids):
            continue
        episodes = [entry for entry in map(read_entry, ids[: grouping.MAX_MEMBERS]) if entry]
        if len(episodes) > 1 and not _is_already_proposed(tx, episodes):
            texts = {episode.id: episode.text for episode in episodes}
            yield Cluster(
                text=texts[grouping.find_most_central(tx, texts, vectors)],
                scope=episodes[0].scope,
                episodes=tuple(Episode(id=episode.ref, text=episode.text) for episode in episodes),
            )


def _could_be_a_fact(text: str) -> bool:
    is_question = text.endswith(("?", "？"))
    return len(text.encode()) >= _MIN_FACT_BYTES and not is_question and not explain_vagueness(text)


def _is_already_proposed(tx: Transaction, episodes: list[Entry]) -> bool:
    """Return whether a statement in one of their wordings is waiting, or has been decided."""
    return any(
        entry.scope in (episodes[0].scope, GLOBAL) and entry.status != "archived"
        for text in {episode.text for episode in episodes}
        for entry in versions.find_same_text(tx, text)
    )


def _propose(journal: Journal, cluster: Cluster) -> Entry:
    """Propose a cluster's fact, citing the sources of all its episodes."""
    ids = _list_episode_ids(cluster)
    oldest = journal.tx.entry(ids[0])
    draft = drafts.make_draft(
        cluster.text,
        scopes=[cluster.scope],
        proposed_by="consolidate",
        proposed_by_type="tool",
        valid_from=oldest.valid_from,
        valid_until=oldest.valid_until,
    )
    # An entry cites a source once, so episodes from one transcript share a pointer.
    pointers: dict[int, list[str]] = defaultdict(list)
    citations_by_id = journal.tx.citations(ids)
    for episode, citations in zip(cluster.episodes, citations_by_id.values(), strict=True):
        for citation in citations:
            pointers[citation.source_id].append(episode.id)
    evidence = [
        SourceToCite(source_id, "derived", pointer=", ".join(episode_refs))
        for source_id, episode_refs in pointers.items()
    ]
    entry, is_new, _, _ = submit(journal, draft, evidence, cite_repeats="always")
    if is_new:
        with journal.deciding(entry.id):
            journal.append("consolidated", {"episodes": ids}, entry_id=entry.id)
    return entry


def _list_episode_ids(cluster: Cluster) -> list[int]:
    return [refs.parse_entry_id(episode.id) for episode in cluster.episodes]
