"""Takes statements off the judge's queue, compares each with its nearest, and stores the verdicts.

The model runs outside any transaction. An entry leaves the queue together with its verdicts, so a
process that is killed loses one entry's work at most.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from brainconnect.core.judge import VERSION, Judge
from brainconnect.core.ledger import anchors, conflicts, verdicts, versions
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.ledger.verdicts import CERTAIN, Outcome, Suspicion
from brainconnect.core.model.entry import STATEMENT_KINDS, Citation, Entry, Status
from brainconnect.core.model.scope import (
    ALL_SHARED,
    GLOBAL,
    PERSONAL_PREFIX,
    TEAM_SCOPES,
    is_personal,
)
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.searcher import Searcher, SearchQuery
from brainconnect.core.search.terms import list_content_words
from brainconnect.core.store.transaction import Transaction

# A proposal is compared too, so that its verdicts are ready when the other one is promoted.
_MOST_JUDGED: dict[Status, int] = {"promoted": 5, "pending": 2}
# How many are looked at, since some are excluded.
_MOST_FOUND = 12
_QUERY_CHARACTERS = 1_000
# Of the notes that outdate another, 98% have at least this cosine with it.
_LEAST_SIMILARITY = 0.3
# Two documents' passages are long and merely related far more often, so they must be near copies.
_LEAST_SIMILARITY_OF_PASSAGES = 0.75
# Without vectors, a share of words stands in for the cosine. It is about half as large.
_WORDS_TO_COSINE = 2.0
# The judge cannot tell well whether two notes have one subject, and their cosine can. So a pair's
# log odds rise with their cosine, and fall with its gap to that of the entry's nearest neighbour.
_NEUTRAL_SIMILARITY = 0.5
_SIMILARITY_WEIGHT = 5
_GAP_WEIGHT = 10
# With that, a flagged pair must still be this likely. Any other is worth a pointer from the second.
_OUTDATED_PROBABILITY = 0.5
_UNSURE_PROBABILITY = 0.03
_MARKDOWN_SUFFIXES = (".md", ".mdc", ".mdx", ".markdown")
# The row of `meta` with the version of the judge that last ran.
_VERSION_MARK = "judge"


class _Pair(NamedTuple):
    older: Entry
    newer: Entry
    # What their cosine adds to the log odds that they are rivals.
    closeness: float


def judge_waiting(ledger: Ledger, judge: Judge) -> Iterator[None]:
    """Work through the queue, the latest first, and yield after each entry."""
    with ledger.store.write() as tx:
        if tx.value("get_meta", name=_VERSION_MARK) != VERSION:
            verdicts.queue_everything(tx)
            tx.run("set_meta", name=_VERSION_MARK, value=VERSION)
    while True:
        with ledger.store.read() as tx:
            head = tx.rows("next_unjudged")
        if not head:
            return
        _judge_entry(ledger, judge, *head[0])
        yield


def _judge_entry(ledger: Ledger, judge: Judge, entry_id: int, turn: int) -> None:
    judged = [(pair, _judge_pair(judge, pair)) for pair in _find_pairs(ledger, entry_id)]
    with ledger.store.write() as tx:
        for pair, (version, verdict) in judged:
            # Meanwhile a side may have been erased, or the whole ledger restored from a backup.
            stored = tx.entries_by_id([pair.older.id, pair.newer.id])
            if {side.text for side in stored.values()} == {pair.older.text, pair.newer.text}:
                verdicts.put_verdict(tx, version, verdict)
        tx.run("take_from_judge_queue", id=entry_id, turn=turn)


def _judge_pair(judge: Judge, pair: _Pair) -> tuple[str, Suspicion]:
    """Return who judged a pair, and the verdict."""
    older, newer, closeness = pair
    if conflicts.compare_entries(older, newer).verdict == "conflict" or newer.replaces == older.id:
        return CERTAIN, verdicts.make_certain(older.id, newer.id)
    verdict = judge.judge(older.text, newer.text)
    weighted = verdict.probability * math.exp(closeness)
    probability = weighted / (weighted + 1 - verdict.probability)
    outcome: Outcome = "compatible"
    if verdict.outdates and probability >= _OUTDATED_PROBABILITY:
        outcome = "outdates"
    elif verdict.outdates or probability >= _UNSURE_PROBABILITY:
        outcome = "unsure"
    start = older.text.find(verdict.clause)
    clause = (start, start + len(verdict.clause)) if start >= 0 else (0, 0)
    score = round(1_000 * probability)
    return VERSION, Suspicion(older.id, newer.id, outcome, score, older.id, *clause)


def _find_pairs(ledger: Ledger, entry_id: int) -> list[_Pair]:
    """Return the pairs of an entry and each of its nearest that have no verdict yet."""
    searcher = ledger.searcher
    with ledger.store.read() as tx:
        entry = tx.entry(entry_id)
    if entry.status not in _MOST_JUDGED or entry.withheld or entry.retired:
        return []
    searcher.try_to_embed([entry.id])
    query = searcher.prepare(entry.text[:_QUERY_CHARACTERS], "hybrid", embed_only=())
    with ledger.store.read() as tx:
        query = searcher.check_query(tx, query)
        # What an earlier version of the judge suspected is judged again, near or not.
        ids = {suspicion.other_id for suspicion in verdicts.read_suspicions(tx, [entry.id])}
        similarities: dict[int, float] = {}
        for status, most in _MOST_JUDGED.items():
            similarities.update(islice(_find_nearest(tx, searcher, entry, query, status), most))
        if distant := ids - similarities.keys():
            similarities |= _measure_similarities(tx, searcher, entry, tx.entries_by_id(distant))
        return _keep_unjudged(tx, entry, similarities)


def _keep_unjudged(tx: Transaction, entry: Entry, similarities: dict[int, float]) -> list[_Pair]:
    """Return an entry's pairs with those of these others that this judge has not seen it with."""
    if not similarities:
        return []
    ids = set(similarities)
    done = tx.rows("judged_with", id=entry.id, ids=list(ids), judges=[VERSION, CERTAIN])
    others = tx.entries_by_id(ids)
    ages = verdicts.read_ages(tx, others | {entry.id: entry})
    highest = max(similarities.values())
    pairs = []
    for other_id in sorted(others.keys() - {other_id for (other_id,) in done}):
        older, newer = sorted((entry, others[other_id]), key=lambda side: ages[side.id])
        above_neutral = similarities[other_id] - _NEUTRAL_SIMILARITY
        gap = highest - similarities[other_id]
        pairs.append(_Pair(older, newer, _SIMILARITY_WEIGHT * above_neutral - _GAP_WEIGHT * gap))
    return pairs


def _find_nearest(
    tx: Transaction, searcher: Searcher, entry: Entry, query: SearchQuery, status: Status
) -> Iterator[tuple[int, float]]:
    """Yield the id and the similarity of each possible rival of an entry, the nearest first."""
    selection = Selection(statuses=(status,), scopes=_list_scopes(entry), kinds=STATEMENT_KINDS)
    ids = [found.id for found in searcher.rank(tx, query, selection, _MOST_FOUND)]
    others = tx.admitted_entries(set(ids) - {entry.id}, selection)
    similarities = _measure_similarities(tx, searcher, entry, others)
    passage_ids = anchors.find_passage_ids(tx, [entry.id, *others])
    for other in filter(None, map(others.get, ids)):
        are_passages = {entry.id, other.id} <= passage_ids
        least = _LEAST_SIMILARITY_OF_PASSAGES if are_passages else _LEAST_SIMILARITY
        if similarities[other.id] >= least and _could_be_rivals(tx, entry, other):
            yield other.id, similarities[other.id]


def _list_scopes(entry: Entry) -> tuple[str, ...]:
    """Return the scopes whose entries a reader could be given with this one.

    Applications' users are left out for a global entry, since they could crowd out the team's.
    """
    if entry.scope == GLOBAL:
        return TEAM_SCOPES
    if is_personal(entry.scope):
        return entry.scope, GLOBAL, ALL_SHARED
    return entry.scope, GLOBAL, PERSONAL_PREFIX + entry.author


def _measure_similarities(
    tx: Transaction, searcher: Searcher, entry: Entry, others: dict[int, Entry]
) -> dict[int, float]:
    """Return an entry's cosine with each of the others, or an estimate if there are no vectors."""
    cosines = searcher.measure_similarity(tx, entry.id, list(others))
    return {
        other.id: cosines.get(other.id) or _estimate_similarity(entry, other)
        for other in others.values()
    }


def _estimate_similarity(first: Entry, second: Entry) -> float:
    first_words, second_words = list_content_words(first.text), list_content_words(second.text)
    share = 2 * len(first_words & second_words) / max(1, len(first_words) + len(second_words))
    return min(1.0, _WORDS_TO_COSINE * share)


def _could_be_rivals(tx: Transaction, entry: Entry, other: Entry) -> bool:
    """Return whether two similar statements are a question for the judge."""
    if other.retired or not entry.overlaps(other) or conflicts.are_meant_to_differ(entry, other):
        return False
    for proposal, fact in ((entry, other), (other, entry)):
        # Promoting it retires the fact anyway.
        if proposal.status == "pending" and fact in versions.find_replaced(tx, proposal):
            return False
    if _come_from_one_text(tx, entry, other):
        return False
    return conflicts.compare_entries(other, entry).verdict != "duplicate"


def _come_from_one_text(tx: Transaction, first: Entry, second: Entry) -> bool:
    """Return whether two entries are parts of one document or note, and so meant to hold together.

    The rows of one table or export are not: they may have been written years apart.
    """
    citations = tx.citations([first.id, second.id])
    are_passages = anchors.find_passage_ids(tx, citations) == set(citations)

    def is_one_text(one: Citation, another: Citation) -> bool:
        if one.location and one.location == another.location:
            is_markdown = one.location.lower().endswith(_MARKDOWN_SUFFIXES)
            if are_passages or is_markdown:
                return True
        return one.source_id == another.source_id and one.evidence_type != "quoted"

    return any(
        is_one_text(one, another) for one in citations[first.id] for another in citations[second.id]
    )
