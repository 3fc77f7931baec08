"""The second stage of search: ranks a shortlist by tokens, meaning, keywords, threads and dates.

Every signal has a fixed scale of its own. None is standardised against the other entries, so a
score means the same in a ledger of ten entries and of a million.
"""

from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.model import times
from brainconnect.core.model.selection import Selection
from brainconnect.core.search import conversation, periods, shortlist, sign_bits, terms
from brainconnect.core.search.arrays import Floats, Ids, parse_ids
from brainconnect.core.search.cache import EntryFeatures, SearchCache, SelectionView
from brainconnect.core.search.encoder import Encoded, Encoder
from brainconnect.core.search.late_interaction import TokenQuery
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Transaction

# The weight of each signal in a score.
_TOKENS_WEIGHT = 0.6
_MEANING_WEIGHT = 0.32
_KEYWORDS_WEIGHT = 0.08
_SPEAKER_WEIGHT = 0.1
_DATE_WEIGHT = 0.13
_CHATTER_WEIGHT = 0.03
# How much of a window's similarity to the average entry is subtracted from its cosine.
_COMMON_SHARE = 0.5
# How many entries are rescored, and how many of the best bring their neighbouring turns along.
_RESCORED = 64
_WITH_NEIGHBOURS = 16
# People mention things in the days after they happen.
_TOLD_WITHIN_DAYS = 7
# A turn of a conversation with fewer tokens than this is marked down as chatter.
_FULL_TURN_TOKENS = 40


def rank_by_meaning(
    tx: Transaction,
    index: SearchIndex,
    cache: SearchCache,
    vector: Floats,
    selection: Selection,
    limit: int,
) -> list[Ranked]:
    """Return the entries closest to a vector, ranked by cosine alone."""
    view = cache.get_view(tx, selection)
    pool = shortlist.find_near_vectors(tx, index, cache, view, vector, wanted=limit)
    ids, cosines, _ = shortlist.compute_cosines(pool, vector)
    return [
        Ranked(int(ids[row]), {"meaning": float(cosines[row])}, float(cosines[row]))
        for row in np.argsort(-cosines, kind="stable")[:limit]
    ]


def rank_hybrid(
    tx: Transaction,
    index: SearchIndex,
    cache: SearchCache,
    query: str,
    meaning: tuple[Encoder, Encoded],
    selection: Selection,
    limit: int,
) -> list[Ranked]:
    """Return the entries that best answer a query, ranked by all the signals together."""
    _, encoded = meaning
    vector = encoded.windows.mean(axis=0)
    view = cache.get_view(tx, selection)
    query_terms = [term for word in terms.query_words(query) for term in word.terms]
    keywords = shortlist.Keywords(tx, cache, view, query_terms)
    today = date.fromisoformat((selection.valid_at or times.now())[:10])
    period = periods.find_period(query, today)
    dated_ids = parse_ids(index.dated(tx, *_period_of_mentions(period)) if period else "")

    # Narrow the view down to a few dozen candidates.
    keyword_ids = shortlist.find_by_keywords(keywords, limit)
    pool = shortlist.find_near_vectors(
        tx, index, cache, view, vector, wanted=limit, also=keyword_ids, favoured=dated_ids
    )
    near = shortlist.compute_cosines(pool, vector, _COMMON_SHARE)
    chosen = _choose_for_rescoring(tx, cache, view, near, keyword_ids, keywords, dated_ids, limit)
    if not chosen:
        return []

    # Score each signal for all the candidates at once.
    ids = np.array(chosen)
    features = cache.get_features(tx, chosen)
    coverage = keywords.coverage[ids]
    # An entry that still waits for its vectors is judged by its words alone.
    cosine = _look_up(near.ids, near.plain, ids, coverage)
    matches, weights = _match_tokens(query, meaning, keywords, features, cosine)
    threads = conversation.ThreadContext(chosen, features)
    signals: dict[str, NDArray[np.floating]] = {
        "tokens": _TOKENS_WEIGHT * (matches @ weights),
        "meaning": _MEANING_WEIGHT * _look_up(near.ids, near.distinct, ids, cosine),
        "keywords": _KEYWORDS_WEIGHT * coverage,
        "thread": _TOKENS_WEIGHT * (threads.gain_from_neighbours(matches) @ weights),
    }
    subtotals = np.sum(list(signals.values()), axis=0)
    signals["thread"] = signals["thread"] + threads.gain_from_thread(subtotals)
    signals["speaker"] = _SPEAKER_WEIGHT * conversation.is_spoken_by_subject(query, features)
    signals["chatter"] = _CHATTER_WEIGHT * _score_brevity(features, len(vector))
    if period:
        date_scores = [_score_date(entry, period) for entry in features]
        signals["date"] = _DATE_WEIGHT * np.array(date_scores)
    # A question that the ledger cannot answer tends to have a word that no entry matches.
    strength = float(cosine.max() + matches.max(axis=0) @ weights) / 2

    # Sort by the sum of the signals. The newer entry wins a tie.
    table = np.array(list(signals.values())).T
    ranked = []
    for row in np.lexsort((-ids, -table.sum(axis=1)))[:limit]:
        amounts = zip(signals, table[row].tolist(), strict=True)
        parts = {name: amount for name, amount in amounts if amount}
        ranked.append(Ranked(chosen[row], parts, strength))
    return ranked


def _choose_for_rescoring(
    tx: Transaction,
    cache: SearchCache,
    view: SelectionView,
    near: shortlist.Cosines,
    keyword_ids: Ids,
    keywords: shortlist.Keywords,
    dated_ids: Ids,
    limit: int,
) -> list[int]:
    """Return the best entries by a rough score, and the turns around the very best."""
    ids = np.union1d(near.ids, keyword_ids)
    coverage = keywords.coverage[ids]
    rough_scores = _look_up(near.ids, near.distinct, ids, coverage) + coverage / 2
    if len(dated_ids):
        rough_scores += 2 * _DATE_WEIGHT * np.isin(ids, dated_ids)
    best_rows = np.argsort(-rough_scores, kind="stable")[: max(_RESCORED, limit)]
    chosen: list[int] = ids[best_rows].tolist()
    neighbours = [
        neighbour
        for entry in cache.get_features(tx, chosen)[:_WITH_NEIGHBOURS]
        for neighbour in (entry.previous, entry.next)
        if neighbour and view.admits[neighbour]
    ]
    return list(dict.fromkeys(chosen + neighbours))


def _match_tokens(
    query: str,
    meaning: tuple[Encoder, Encoded],
    keywords: shortlist.Keywords,
    features: list[EntryFeatures],
    cosine: Floats,
) -> tuple[Floats, Floats]:
    """Return how well each entry matches each query token, and the tokens' weights.

    Where there are no token vectors, the entry's cosine stands in for its matches.
    """
    encoder, encoded = meaning
    matches = cosine[:, np.newaxis]
    is_embedded = np.array([bool(entry.signs) for entry in features])
    if encoded.tokens is None or not len(encoded.tokens) or not is_embedded.any():
        return matches, np.ones(1, dtype=np.float32)
    tokens = TokenQuery(query, encoded.tokens, encoder, keywords.rarity)
    matches = np.repeat(matches, len(tokens.weights), axis=1)
    matches[is_embedded] = tokens.matches([entry.signs for entry in features if entry.signs])
    return matches, tokens.weights


def _look_up(known: Ids, values: Floats, ids: Ids, otherwise: Floats) -> Floats:
    """Return the value of each id in the sorted `known`, or its `otherwise` if it is not there."""
    if not len(known):
        return otherwise.copy()
    rows = np.searchsorted(known, ids).clip(max=len(known) - 1)
    return np.where(known[rows] == ids, values[rows], otherwise)


def _period_of_mentions(period: periods.Period) -> tuple[str, str]:
    """Return the period's start and end, with the days after it in which it is mentioned."""
    days_after = min(timedelta(days=_TOLD_WITHIN_DAYS), date.max - period.end)
    return str(period.start), str(period.end + days_after)


def _score_date(entry: EntryFeatures, period: periods.Period) -> float:
    """Return 1 for an entry from the period, less for a later one, and -0.5 if it was untrue."""
    start, end = str(period.start), str(period.end)
    starts_after = entry.valid_from and entry.valid_from >= end
    ended_before = entry.valid_until and entry.valid_until[:10] <= start
    if starts_after or ended_before:
        return -0.5
    moment = entry.at or entry.valid_from
    if moment is None or moment < start:
        return 0.0
    days_after = (date.fromisoformat(moment[:10]) - period.end).days + 1
    return float(np.exp(-max(days_after, 0) / _TOLD_WITHIN_DAYS))


def _score_brevity(features: list[EntryFeatures], dimensions: int) -> NDArray[np.floating]:
    """Return 0 for a full turn, and less for one as short as "Sounds great!".

    An entry outside a thread gets 0, since a short fact is no worse for being short.
    """
    token_bytes = 8 * sign_bits.count_words(dimensions)
    lengths = [
        len(entry.signs) // token_bytes if entry.thread and entry.signs else _FULL_TURN_TOKENS
        for entry in features
    ]
    fullness = np.minimum(lengths, _FULL_TURN_TOKENS) / _FULL_TURN_TOKENS
    scores: NDArray[np.floating] = np.log(fullness)
    return scores
