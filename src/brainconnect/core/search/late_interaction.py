"""Late interaction: each query token is matched with the entry's token that is most like it."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from brainconnect.core.search import sign_bits, terms
from brainconnect.core.search.arrays import Floats
from brainconnect.core.search.encoder import Encoder

# Tokens of one text share much of their direction. Taking half of it out leaves what is theirs.
_SHARED_PART = 0.5
_PIECE = re.compile(r"\s*\w+|\s*[^\w\s]")
_STOP_WORD_WEIGHT = 1.0
_MOST_QUERY_TOKENS = 48


def stored_signs(tokens: Floats) -> bytes:
    if not len(tokens):
        return b""
    return sign_bits.pack_signs(tokens - _SHARED_PART * tokens.mean(axis=0)).tobytes()


class TokenQuery:
    """A query's tokens, each weighted by how rare its word is."""

    def __init__(
        self, text: str, tokens: Floats, encoder: Encoder, rarity: Callable[[str], float]
    ) -> None:
        pieces = _PIECE.findall(text)
        counts = np.array(encoder.token_counts(pieces))
        # A rare word is cut into many tokens; it should not count that many times over.
        per_piece = np.array([_weight(piece, rarity) for piece in pieces]) / np.sqrt(counts.clip(1))
        weights = np.repeat(per_piece, counts)
        if len(weights) != len(tokens) or not weights.any():
            weights = np.ones(len(tokens))
        kept = np.argsort(-weights, kind="stable")[
            : min(np.count_nonzero(weights), _MOST_QUERY_TOKENS)
        ]
        self.weights: Floats = (weights[kept] / weights[kept].sum()).astype(np.float32)
        self._dimensions = tokens.shape[1]
        self._probes = sign_bits.QueryBits(tokens[kept])

    def matches(self, stored: Sequence[bytes]) -> Floats:
        """For each entry a row, with how well it matches each query token."""
        token_size = 8 * sign_bits.count_words(self._dimensions)
        starts = np.cumsum([0, *(len(signs) // token_size for signs in stored[:-1])])
        distances = self._probes.distances(sign_bits.as_columns(b"".join(stored), self._dimensions))
        return self._probes.similarities(np.minimum.reduceat(distances, starts, axis=1)).T


def _weight(piece: str, rarity: Callable[[str], float]) -> float:
    weights = (_STOP_WORD_WEIGHT if w.stop else rarity(w.whole) for w in terms.split_words(piece))
    return max(weights, default=0.0)
