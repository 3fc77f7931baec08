"""The second stage of search: ranks a shortlist by tokens, meaning, keywords, threads and dates.

Every signal has a fixed scale of its own. None is standardised against the other entries, so a
score means the same in a ledger of ten entries and of a million.
"""

from datetime import date, timedelta
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.model import times
from brainconnect.core.model.selection import Selection
from brainconnect.core.search import conversation, periods, readability, shortlist, sign_bits, terms
from brainconnect.core.search.arrays import Floats, Ids, parse_ids
from brainconnect.core.search.cache import SearchCache, SelectionView
from brainconnect.core.search.encoder import Encoded, Encoder
from brainconnect.core.search.feature_cache import EntryFeatures
from brainconnect.core.search.late_interaction import TokenQuery
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Transaction

Amount = TypeVar("Amount", float, NDArray[np.floating])

# The weights of tokens, meaning and keywords in a score. Where the model cannot read the query,
# its tokens still match the pieces of words, and so make up for a missing stemmer.
_READABLE_WEIGHTS = np.array([0.6, 0.32, 0.06])
_UNREADABLE_WEIGHTS = np.array([0.35, 0.0, 0.65])
# The weights of the other signals.
_SPEAKER_WEIGHT = 0.1
_DATE_WEIGHT = 0.13
_CHATTER_WEIGHT = 0.04
_LONG_TURN_WEIGHT = 0.02
# How much of a window's similarity to the average entry is subtracted from its cosine.
_COMMON_SHARE = 0.5
# A token's match is at least this if the entry has its word, wherever in the entry that is.
_SAME_WORD_MATCH = 0.6
# A long text has words by chance. Beyond this length they count for less, at this rate.
_SHORT_CHARACTERS = 200
_LENGTH_DISCOUNT = 0.3
# How many entries are rescored for their rough score, and for their meaning alone, and how many of
# the best bring their neighbouring turns along.
_RESCORED = 56
_NEAREST_RESCORED = 24
_WITH_NEIGHBOURS = 16
# People mention things in the days after they happen.
_TOLD_WITHIN_DAYS = 7
# A turn of a conversation with fewer tokens than this is marked down as chatter.
_FULL_TURN_TOKENS = 40
# One with more characters than this is about many things, and so less about any one of them.
_LONG_TURN_CHARACTERS = 500


def rank_by_meaning(
    tx: Transaction,
    cache: SearchCache,
    vector: Floats,
    selection: Selection,
    limit: int,
) -> list[Ranked]:
    """Return the entries closest to a vector, ranked by cosine alone."""
    view = cache.get_view(tx, selection)
    pool = shortlist.find_near_vectors(tx, cache, view, vector, wanted=limit)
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
    encoder, encoded = meaning
    vector = encoded.windows.mean(axis=0)
    unreadable = readability.measure_unreadable_share(query, encoder)
    view = cache.get_view(tx, selection)
    query_terms = [term for word in terms.query_words(query) for term in word.terms]
    if unreadable:
        query_terms = readability.drop_foreign_stop_words(query_terms)
    keywords = shortlist.Keywords(tx, cache, view, query_terms)
    today = date.fromisoformat((selection.valid_at or times.now())[:10])
    period = periods.find_period(query, today)
    dated_ids = parse_ids(index.dated(tx, *_period_of_mentions(period)) if period else "")

    # Narrow the view down to a few dozen candidates.
    keyword_ids = shortlist.find_by_keywords(keywords, limit)
    pool = shortlist.find_near_vectors(
        tx, cache, view, vector, wanted=limit, also=keyword_ids, favoured=dated_ids
    )
    near = shortlist.compute_cosines(pool, vector, _COMMON_SHARE)
    best = _sort_roughly(near, keyword_ids, keywords, dated_ids, unreadable)[
        : max(_RESCORED, limit)
    ]
    # The rough score favours long entries, which have more of any query's words.
    nearest = near.ids[np.argsort(-near.distinct, kind="stable")[:_NEAREST_RESCORED]]
    candidates = list(dict.fromkeys([*best.tolist(), *nearest.tolist()]))
    chosen = _add_neighbours(tx, cache, view, candidates)
    if not chosen:
        return []

    # Score each signal for all the candidates at once.
    ids = np.array(chosen)
    features = cache.get_features(tx, chosen)
    coverage = keywords.coverage[ids]
    # An entry that still waits for its vectors is judged by its words alone.
    cosine = _look_up(near.ids, near.plain, ids, coverage)
    discounts = _discount_for_length(features)
    matches, weights = _match_tokens(query, meaning, keywords, ids, features, cosine, discounts)
    by_tokens, by_meaning, by_keywords = _blend(_READABLE_WEIGHTS, _UNREADABLE_WEIGHTS, unreadable)
    threads = conversation.ThreadContext(chosen, features)
    signals: dict[str, NDArray[np.floating]] = {
        "tokens": by_tokens * (matches @ weights),
        "meaning": by_meaning * _look_up(near.ids, near.distinct, ids, cosine),
        "keywords": by_keywords * discounts * coverage,
        "thread": by_tokens * (threads.gain_from_neighbours(matches) @ weights),
    }
    subtotals = np.sum(list(signals.values()), axis=0)
    signals["thread"] = signals["thread"] + threads.gain_from_thread(subtotals)
    signals["speaker"] = _SPEAKER_WEIGHT * conversation.is_spoken_by_subject(query, features)
    signals["chatter"] = _CHATTER_WEIGHT * _score_brevity(features, len(vector))
    signals["length"] = _LONG_TURN_WEIGHT * _score_length(features)
    if period:
        date_scores = [_score_date(entry, period) for entry in features]
        signals["date"] = _DATE_WEIGHT * np.array(date_scores)
    # A question that the ledger cannot answer tends to have a word that no entry matches.
    strength_by_model = float(cosine.max() + matches.max(axis=0) @ weights) / 2
    strength = _blend(strength_by_model, float(coverage.max()), unreadable)

    # Sort by the sum of the signals. The newer entry wins a tie.
    table = np.array(list(signals.values())).T
    ranked = []
    for row in np.lexsort((-ids, -table.sum(axis=1)))[:limit]:
        amounts = zip(signals, table[row].tolist(), strict=True)
        parts = {name: amount for name, amount in amounts if amount}
        ranked.append(Ranked(chosen[row], parts, strength))
    return ranked


def _sort_roughly(
    near: shortlist.Cosines,
    keyword_ids: Ids,
    keywords: shortlist.Keywords,
    dated_ids: Ids,
    unreadable: float,
) -> Ids:
    """Return the candidates by a score that is quick to work out, best first."""
    ids = np.union1d(near.ids, keyword_ids)
    coverage = keywords.coverage[ids]
    cosine = _look_up(near.ids, near.distinct, ids, coverage)
    scores = _blend(cosine + coverage / 2, cosine / 10 + coverage, unreadable)
    if len(dated_ids):
        scores += 2 * _DATE_WEIGHT * np.isin(ids, dated_ids)
    return ids[np.argsort(-scores, kind="stable")]


def _add_neighbours(
    tx: Transaction, cache: SearchCache, view: SelectionView, chosen: list[int]
) -> list[int]:
    """Return these entries, and the turns around the first of them."""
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
    ids: Ids,
    features: list[EntryFeatures],
    cosine: Floats,
    discounts: Floats,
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
    for column, term in enumerate(tokens.terms):
        if term:
            least = _SAME_WORD_MATCH * discounts * keywords.have_term(ids, term)
            np.maximum(matches[:, column], least, out=matches[:, column])
    return matches, tokens.weights


def _discount_for_length(features: list[EntryFeatures]) -> Floats:
    """Return how much each entry's words count: 1 if it is short, and less the longer it is."""
    lengths = np.array([entry.characters for entry in features], dtype=np.float32)
    discounts: Floats = 1 / (1 + _LENGTH_DISCOUNT * np.log((lengths / _SHORT_CHARACTERS).clip(1)))
    return discounts


def _blend(if_readable: Amount, if_unreadable: Amount, unreadable: float) -> Amount:
    """Return the value between two that suits a query with this unreadable share."""
    return (1 - unreadable) * if_readable + unreadable * if_unreadable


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


def _score_length(features: list[EntryFeatures]) -> NDArray[np.floating]:
    """Return 0 for a turn of up to a paragraph, or an entry outside a thread, and less beyond."""
    lengths = np.array([entry.characters if entry.thread else 0 for entry in features])
    scores: NDArray[np.floating] = -np.log((lengths / _LONG_TURN_CHARACTERS).clip(1))
    return scores
