"""Late interaction: each query token is matched with the entry's token that is most like it.

Only the sign bits of an entry's tokens are stored. Full-precision vectors, scoring in both
directions and softer rarity weights each changed only one or two benchmark questions.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from brainconnect.core.search import sign_bits, terms
from brainconnect.core.search.arrays import Floats
from brainconnect.core.search.encoder import Encoder

# The tokens of one text share much of their direction. Subtracting half of their mean brings out
# what is particular to each.
_SHARED_PART = 0.5
# A word or a symbol, with the space before it.
_PIECE = re.compile(r"\s*\w+|\s*[^\w\s]")
_STOP_WORD_WEIGHT = 1.0
_MOST_QUERY_TOKENS = 48


def pack_token_signs(tokens: Floats) -> bytes:
    """Return an entry's token vectors in their stored form, as sign bits."""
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
        piece_weights = np.array([_weigh_piece(piece, rarity) for piece in pieces])
        weights = np.repeat(piece_weights / np.sqrt(counts.clip(1)), counts)
        if len(weights) != len(tokens) or not weights.any():
            weights = np.ones(len(tokens))
        kept_count = min(np.count_nonzero(weights), _MOST_QUERY_TOKENS)
        kept = np.argsort(-weights, kind="stable")[:kept_count]
        self.weights: Floats = (weights[kept] / weights[kept].sum()).astype(np.float32)
        self._dimensions = tokens.shape[1]
        self._bits = sign_bits.QueryBits(tokens[kept])

    def matches(self, stored: Sequence[bytes]) -> Floats:
        """Return a row for each entry's stored signs, with its best match for each query token."""
        token_bytes = 8 * sign_bits.count_words(self._dimensions)
        entry_starts = np.cumsum([0, *(len(signs) // token_bytes for signs in stored[:-1])])
        distances = self._bits.distances(sign_bits.as_columns(b"".join(stored), self._dimensions))
        closest = np.minimum.reduceat(distances, entry_starts, axis=1)
        return self._bits.similarities(closest).T


def _weigh_piece(piece: str, rarity: Callable[[str], float]) -> float:
    weights = (
        _STOP_WORD_WEIGHT if word.stop else rarity(word.whole) for word in terms.split_words(piece)
    )
    return max(weights, default=0.0)
