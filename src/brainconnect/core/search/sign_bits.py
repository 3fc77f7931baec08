"""Compares vectors approximately by the signs of their components.

The signs are packed 64 to a word, so comparing two vectors takes a few machine instructions.
"""

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.search.arrays import Floats

BitWords = NDArray[np.uint64]

# A query's larger-than-typical components count three times, which recovers most of the accuracy
# that signs alone lose. Only the stored side has to be small.
_EXTRA_WEIGHT = 2
_COLUMNS_AT_ONCE = 32_768


def count_words(dimensions: int) -> int:
    """Return how many 64-bit words hold one vector's signs."""
    return (dimensions + 63) // 64


def pack_signs(vectors: Floats) -> BitWords:
    """Return a row of words for each vector, with a bit set for each positive component."""
    return _pack_flags(vectors > 0)


def as_columns(packed: bytes, dimensions: int) -> BitWords:
    """Arrange stored signs with a column for each vector, so that a scan runs along memory."""
    rows = np.frombuffer(packed, dtype=np.uint64).reshape(-1, count_words(dimensions))
    return np.ascontiguousarray(rows.T)


class QueryBits:
    """Query vectors, ready to be compared with stored signs."""

    def __init__(self, vectors: Floats) -> None:
        large = np.abs(vectors) > vectors.shape[1] ** -0.5
        self._signs = pack_signs(vectors).T[:, :, np.newaxis]
        self._large = _pack_flags(large).T[:, :, np.newaxis]
        self._greatest_distance = vectors.shape[1] + _EXTRA_WEIGHT * large.sum(
            axis=1, keepdims=True
        )

    def distances(self, columns: BitWords) -> NDArray[np.uint16]:
        """Return the weighted count of differing signs, for each query vector and each column."""
        count = self._signs.shape[1]
        total = np.zeros((count, columns.shape[1]), dtype=np.uint16)
        # Work in pieces that stay in the processor's cache.
        step = max(1, _COLUMNS_AT_ONCE // count)
        for start in range(0, columns.shape[1], step):
            part = total[:, start : start + step]
            for word, query_signs, large in zip(columns, self._signs, self._large, strict=True):
                differing = word[start : start + step] ^ query_signs
                counts = np.bitwise_count(differing)
                differing &= large
                counts += np.bitwise_count(differing) * np.uint8(_EXTRA_WEIGHT)
                part += counts
        return total

    def similarities(self, distances: NDArray[np.uint16]) -> Floats:
        """Scale distances like a cosine: 1 for the same vector, and 0 for an unrelated one."""
        scaled: Floats = (1 - 2.0 * distances / self._greatest_distance).astype(np.float32)
        return scaled


def _pack_flags(flags: NDArray[np.bool_]) -> BitWords:
    packed = np.zeros((len(flags), 8 * count_words(flags.shape[1])), dtype=np.uint8)
    byte_count = (flags.shape[1] + 7) // 8
    packed[:, :byte_count] = np.packbits(flags, axis=1)
    return packed.view(np.uint64)
