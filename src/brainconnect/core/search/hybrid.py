"""Ranks a shortlist by tokens, meaning, keywords, conversation and dates.

Every signal has a fixed scale of its own. None is standardised against the other entries, so
a score means the same in a ledger of ten entries and of a million.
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

_TOKENS, _MEANING, _KEYWORDS = 0.6, 0.32, 0.08
_SPEAKER, _DATE, _CHATTER = 0.1, 0.13, 0.03
_COMMON_SHARE = 0.5
_RESCORED = 64
_WITH_NEIGHBOURS = 16
# People tell of things in the days after they happen.
_TOLD_WITHIN_DAYS = 7
_FULL_TURN_TOKENS = 40


def rank_by_meaning(
    tx: Transaction,
    index: SearchIndex,
    mirror: SearchCache,
    vector: Floats,
    selection: Selection,
    limit: int,
) -> list[Ranked]:
    """Rank by cosine alone."""
    pool = shortlist.find_near_vectors(
        tx, index, mirror, mirror.view(tx, selection), vector, wanted=limit
    )
    ids, cosines, _ = shortlist.compute_cosines(pool, vector)
    return [
        Ranked(int(ids[n]), {"meaning": float(cosines[n])}, float(cosines[n]))
        for n in np.argsort(-cosines, kind="stable")[:limit]
    ]


def rank_hybrid(
    tx: Transaction,
    index: SearchIndex,
    mirror: SearchCache,
    query: str,
    meaning: tuple[Encoder, Encoded],
    selection: Selection,
    limit: int,
) -> list[Ranked]:
    vector = meaning[1].windows.mean(axis=0)
    view = mirror.view(tx, selection)
    query_terms = [term for word in terms.query_words(query) for term in word.terms]
    keywords = shortlist.Keywords(tx, mirror, view, query_terms)
    period = periods.find_period(
        query, date.fromisoformat((selection.valid_at or times.now())[:10])
    )
    dated = parse_ids(index.dated(tx, *_reach(period)) if period else "")

    matching = shortlist.find_by_keywords(keywords, limit)
    pool = shortlist.find_near_vectors(
        tx, index, mirror, view, vector, wanted=limit, also=matching, favoured=dated
    )
    found = shortlist.compute_cosines(pool, vector, _COMMON_SHARE)
    chosen = _worth_rescoring(tx, mirror, view, found, matching, keywords, dated, limit)
    if not chosen:
        return []

    ids, turns = np.array(chosen), mirror.turns(tx, chosen)
    coverage = keywords.coverage[ids]
    # An entry that still waits for its vectors is judged by its words alone.
    cosine = _at(found.ids, found.plain, ids, coverage)
    matches, weights = _token_matches(query, meaning, keywords, turns, cosine)
    threads = conversation.Conversations(chosen, turns)
    parts: dict[str, NDArray[np.floating]] = {
        "tokens": _TOKENS * (matches @ weights),
        "meaning": _MEANING * _at(found.ids, found.distinct, ids, cosine),
        "keywords": _KEYWORDS * coverage,
        "thread": _TOKENS * (threads.borrowed(matches) @ weights),
    }
    parts["thread"] = parts["thread"] + threads.lift(np.sum(list(parts.values()), axis=0))
    parts["speaker"] = _SPEAKER * conversation.spoken_by_subject(query, turns)
    parts["chatter"] = _CHATTER * _brevity(turns, len(vector))
    if period:
        parts["date"] = _DATE * np.array([_timeliness(turn, period) for turn in turns])
    table = np.array(list(parts.values())).T
    # A question that the ledger cannot answer tends to have a word that no entry matches.
    strength = float(cosine.max() + matches.max(axis=0) @ weights) / 2
    return [
        Ranked(
            chosen[n],
            {name: part for name, part in zip(parts, table[n].tolist(), strict=True) if part},
            strength,
        )
        for n in np.lexsort((-ids, -table.sum(axis=1)))[:limit]
    ]


def _worth_rescoring(
    tx: Transaction,
    mirror: SearchCache,
    view: SelectionView,
    found: shortlist.Cosines,
    matching: Ids,
    keywords: shortlist.Keywords,
    dated: Ids,
    limit: int,
) -> list[int]:
    """The best by a rough score, and the turns around the very best."""
    ids = np.union1d(found.ids, matching)
    coverage = keywords.coverage[ids]
    rough = _at(found.ids, found.distinct, ids, coverage) + coverage / 2
    if len(dated):
        rough += 2 * _DATE * np.isin(ids, dated)
    chosen: list[int] = ids[np.argsort(-rough, kind="stable")[: max(_RESCORED, limit)]].tolist()
    around = [
        neighbour
        for turn in mirror.turns(tx, chosen)[:_WITH_NEIGHBOURS]
        for neighbour in (turn.previous, turn.next)
        if neighbour and view.admits[neighbour]
    ]
    return list(dict.fromkeys(chosen + around))


def _token_matches(
    query: str,
    meaning: tuple[Encoder, Encoded],
    keywords: shortlist.Keywords,
    turns: list[EntryFeatures],
    cosine: Floats,
) -> tuple[Floats, Floats]:
    """How each entry matches each query token, and the weights. With no tokens, the cosine."""
    encoder, encoded = meaning
    matches = cosine[:, np.newaxis]
    embedded = np.array([bool(turn.signs) for turn in turns])
    if encoded.tokens is None or not len(encoded.tokens) or not embedded.any():
        return matches, np.ones(1, dtype=np.float32)
    tokens = TokenQuery(query, encoded.tokens, encoder, keywords.rarity)
    matches = np.repeat(matches, len(tokens.weights), axis=1)
    matches[embedded] = tokens.matches([turn.signs for turn in turns if turn.signs])
    return matches, tokens.weights


def _at(known: Ids, values: Floats, ids: Ids, otherwise: Floats) -> Floats:
    """Look ids up in a sorted list."""
    if not len(known):
        return otherwise.copy()
    rows = np.searchsorted(known, ids).clip(max=len(known) - 1)
    return np.where(known[rows] == ids, values[rows], otherwise)


def _reach(period: periods.Period) -> tuple[str, str]:
    days_after = min(timedelta(days=_TOLD_WITHIN_DAYS), date.max - period.end)
    return str(period.start), str(period.end + days_after)


def _timeliness(turn: EntryFeatures, period: periods.Period) -> float:
    """1 for what was said or became true in the period, fading after it; below 0 if untrue then."""
    start, end = str(period.start), str(period.end)
    if (turn.valid_from or "") >= end or (turn.valid_until and turn.valid_until[:10] <= start):
        return -0.5
    moment = turn.at or turn.valid_from
    if moment is None or moment < start:
        return 0.0
    days_after = (date.fromisoformat(moment[:10]) - period.end).days + 1
    return float(np.exp(-max(days_after, 0) / _TOLD_WITHIN_DAYS))


def _brevity(turns: list[EntryFeatures], dimensions: int) -> NDArray[np.floating]:
    """Zero for a full turn, and below it for "Sounds great!". A short fact is no worse for it."""
    token_size = 8 * sign_bits.count_words(dimensions)
    lengths = [
        len(t.signs) // token_size if t.thread and t.signs else _FULL_TURN_TOKENS for t in turns
    ]
    brevity: NDArray[np.floating] = np.log(
        np.minimum(lengths, _FULL_TURN_TOKENS) / _FULL_TURN_TOKENS
    )
    return brevity
