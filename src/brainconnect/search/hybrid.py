"""Ranks by meaning and keywords together, and rescores the best by late interaction."""

import math
import re

import numpy as np

from brainconnect.domain.selection import Selection
from brainconnect.search import terms, vectors
from brainconnect.search.encoder import Encoded, Encoder, Floats
from brainconnect.store.sqlite_index import SqliteIndex
from brainconnect.store.transaction import Transaction

_POOL = 100
_PIECE = re.compile(r"\s*\w+|\s*[^\w\s]")
_KEYWORD_WEIGHT = 0.15
_LATE_WEIGHT = 1.0


def cosines(
    tx: Transaction, index: SqliteIndex, vector: Floats, selection: Selection
) -> dict[int, float]:
    """Each selected entry's best cosine, best first."""
    rows = index.vectors(tx, selection)
    if not rows:
        return {}
    scores = vectors.unpack([packed for _, packed in rows]) @ vector
    best: dict[int, float] = {}
    for row in np.argsort(-scores, kind="stable"):
        best.setdefault(rows[row][0], float(scores[row]))
    return best


def rank(
    tx: Transaction,
    index: SqliteIndex,
    encoder: Encoder,
    query: str,
    encoded: Encoded,
    selection: Selection,
    limit: int,
) -> list[tuple[int, float]]:
    words = terms.query_words(query)
    total = tx.value("count_entries", selection)
    rarity = {
        word: math.log(1 + (total + 0.5) / (index.frequency(tx, word.whole, selection) + 0.5))
        for word in words
    }
    pool = max(limit, _POOL)
    by_keyword = dict(index.matches(tx, words, selection, pool, every=False))
    by_meaning = cosines(tx, index, encoded.windows[0], selection)
    ids = list(dict.fromkeys([*by_keyword, *list(by_meaning)[:pool]]))
    late = {}
    if encoded.tokens is not None:
        pieces = _PIECE.findall(query)
        weights = np.repeat(
            [max((rarity.get(w, 0.3) for w in terms.words(p)), default=0.0) for p in pieces],
            encoder.token_counts(pieces),
        )
        if len(weights) != len(encoded.tokens) or not weights.any():
            weights = np.ones(len(encoded.tokens))
        width = encoded.tokens.shape[1]
        for entry_id, signs in index.token_signs(tx, ids).items():
            if signs and len(weights):
                bits = np.frombuffer(signs, np.uint8).reshape(-1, math.ceil(width / 8))
                tokens = np.unpackbits(bits, axis=1, count=width).astype(np.float32) * 2 - 1
                best = (tokens @ encoded.tokens.T).max(axis=0) / math.sqrt(width)
                late[entry_id] = float(best @ weights / weights.sum())
    full = sum(rarity.values())
    scores = {}
    for i in ids:
        keyword = min(by_keyword.get(i, 0.0) / full, 1.0)
        meaning = by_meaning.get(i, keyword)
        scores[i] = meaning + _KEYWORD_WEIGHT * keyword + _LATE_WEIGHT * late.get(i, meaning)
    return sorted(scores.items(), key=lambda item: (-item[1], -item[0]))[:limit]
