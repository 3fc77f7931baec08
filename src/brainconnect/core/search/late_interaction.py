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
from brainconnect.core.store.index import SearchWord

# The tokens of one text share much of their direction. Subtracting half of their mean brings out
# what is particular to each.
_SHARED_PART = 0.5
# A word or a symbol, with the space before it.
_PIECE = re.compile(r"\s*\w+|\s*[^\w\s]")
_STOP_WORD_WEIGHT = 1.0
_MOST_QUERY_TOKENS = 48
# The best of many matches is better than the best of a few, even in an unrelated text. Beyond a
# sentence or two, it grows by about this much with the logarithm of the text's length.
_CHANCE_GAIN = 0.05
_SHORT_TOKENS = 48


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
        words = [_pick_word(piece, rarity) for piece in pieces]
        # A rare word is cut into many tokens; it should not count that many times over.
        piece_weights = np.array([_weigh_word(word, rarity) for word in words])
        weights = np.repeat(piece_weights / np.sqrt(counts.clip(1)), counts)
        token_words = [
            word for word, count in zip(words, counts, strict=True) for _ in range(count)
        ]
        if len(weights) != len(tokens) or not weights.any():
            weights = np.ones(len(tokens))
            token_words = [None] * len(tokens)
        kept_count = min(np.count_nonzero(weights), _MOST_QUERY_TOKENS)
        kept = np.argsort(-weights, kind="stable")[:kept_count]
        self.weights: Floats = (weights[kept] / weights[kept].sum()).astype(np.float32)
        # The index term of each token's word, or None for a stop word or a symbol.
        self.terms = [_find_term(token_words[position]) for position in kept]
        self._dimensions = tokens.shape[1]
        self._bits = sign_bits.QueryBits(tokens[kept])

    def matches(self, stored: Sequence[bytes]) -> Floats:
        """Return a row for each entry's stored signs, with its best match for each query token.

        What a long entry is expected to gain by chance is taken off.
        """
        token_bytes = 8 * sign_bits.count_words(self._dimensions)
        lengths = np.array([len(signs) // token_bytes for signs in stored])
        entry_starts = np.cumsum(lengths) - lengths
        distances = self._bits.distances(sign_bits.as_columns(b"".join(stored), self._dimensions))
        closest = np.minimum.reduceat(distances, entry_starts, axis=1)
        by_chance = _CHANCE_GAIN * np.log(np.maximum(lengths / _SHORT_TOKENS, 1), dtype=np.float32)
        matches: Floats = (self._bits.similarities(closest) - by_chance).T
        return matches


def _pick_word(piece: str, rarity: Callable[[str], float]) -> SearchWord | None:
    """Return a piece's rarest word. It has several only in a script without spaces."""
    return max(terms.split_words(piece), key=lambda word: _weigh_word(word, rarity), default=None)


def _weigh_word(word: SearchWord | None, rarity: Callable[[str], float]) -> float:
    if word is None:
        return 0.0
    return _STOP_WORD_WEIGHT if word.stop else rarity(word.whole)


def _find_term(word: SearchWord | None) -> str | None:
    return word.whole if word and not word.stop else None
