"""`consolidate`: one proposed fact for each group of episodes that say the same thing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from brainconnect.core.ledger import drafts, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import SourceToCite, submit
from brainconnect.core.model import refs
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation import grouping, plans
from brainconnect.features.curation.findings import explain_vagueness
from brainconnect.features.curation.plans import CurationPlan, PlanInputs
from brainconnect.features.curation.records import Cluster, Consolidation, Episode

_FEWEST_BYTES = 24


def select_episodes(basis: PlanInputs) -> Selection:
    return basis.current(("episode",), "pending", "promoted")


def plan_consolidation(
    tx: Transaction, index: SearchIndex, basis: PlanInputs
) -> CurationPlan[Consolidation]:
    clusters, more = plans.take_first(_clusters(tx, index, basis), basis.limit)
    changes = [(one.scope, one.text, [e.id for e in one.episodes]) for one in clusters]
    name = basis.name_for(["consolidate", changes])
    preview = Consolidation(
        plan=name, clusters=tuple(clusters), compared_by=basis.compared_by, more=more
    )
    return CurationPlan(name, preview, [entry_id for one in clusters for entry_id in _ids(one)])


def carry_out_consolidation(journal: Journal, preview: Consolidation) -> Consolidation:
    made = tuple(replace(one, id=_propose(journal, one).ref) for one in preview.clusters)
    return replace(preview, clusters=made, applied=True)


def _clusters(tx: Transaction, index: SearchIndex, basis: PlanInputs) -> Iterator[Cluster]:
    used, read = plans.read_consolidations(tx), plans.make_entry_reader(tx)
    vectors = index if basis.compared_by == "meaning" else None
    live = tx.rows("entries_to_compare", select_episodes(basis))
    # Used episodes still gather their like, even once archived. Otherwise a rejected fact would
    # come back in the next episodes' words.
    gone = tx.rows("entries_to_compare", basis.current(("episode",), "archived", "rejected"))
    rows = [
        (entry_id, text, scope, valid_from, valid_until)
        for entry_id, text, scope, _, valid_from, valid_until, *_ in sorted(
            [*live, *(row for row in gone if row[0] in used)]
        )
        if _could_be_a_fact(text)
    ]
    for ids in grouping.find_groups(tx, rows, vectors):
        if not used.keys().isdisjoint(ids):
            continue
        episodes = list(filter(None, map(read, ids[: grouping.MOST_MEMBERS])))
        if len(episodes) > 1 and not _is_known(tx, episodes):
            texts = {one.id: one.text for one in episodes}
            yield Cluster(
                text=texts[grouping.find_most_central(tx, texts, vectors)],
                scope=episodes[0].scope,
                episodes=tuple(Episode(id=one.ref, text=one.text) for one in episodes),
            )


def _could_be_a_fact(text: str) -> bool:
    is_question = text.endswith(("?", "？"))
    return len(text.encode()) >= _FEWEST_BYTES and not is_question and not explain_vagueness(text)


def _is_known(tx: Transaction, episodes: list[Entry]) -> bool:
    """Whether a statement in one of their wordings is waiting, or has been decided."""
    return any(
        twin.scope in (episodes[0].scope, GLOBAL) and twin.status != "archived"
        for text in {one.text for one in episodes}
        for twin in versions.find_same_text(tx, text)
    )


def _propose(journal: Journal, cluster: Cluster) -> Entry:
    ids = _ids(cluster)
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
    for episode, citations in zip(
        cluster.episodes, journal.tx.citations(ids).values(), strict=True
    ):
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


def _ids(cluster: Cluster) -> list[int]:
    return [refs.parse_entry_id(episode.id) for episode in cluster.episodes]
