"""Vectors as their sign bits, 64 to a word. Comparing two takes a few machine instructions."""

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.search.arrays import Floats

BitWords = NDArray[np.uint64]

# A query's components beyond its typical size count three times, which recovers most of what
# signs alone would lose. Only the stored side has to be small.
_EXTRA_WEIGHT = 2
_COLUMNS_AT_ONCE = 32_768


def count_words(dimensions: int) -> int:
    return -(-dimensions // 64)


def pack_signs(vectors: Floats) -> BitWords:
    return _packed(vectors > 0)


def as_columns(packed: bytes, dimensions: int) -> BitWords:
    """One column for each vector, so that a scan runs along memory."""
    rows = np.frombuffer(packed, dtype=np.uint64).reshape(-1, count_words(dimensions))
    return np.ascontiguousarray(rows.T)


class QueryBits:
    """Query vectors, ready to be compared with stored signs."""

    def __init__(self, vectors: Floats) -> None:
        large = np.abs(vectors) > vectors.shape[1] ** -0.5
        self._signs = pack_signs(vectors).T[:, :, np.newaxis]
        self._large = _packed(large).T[:, :, np.newaxis]
        self._most = vectors.shape[1] + _EXTRA_WEIGHT * large.sum(axis=1, keepdims=True)

    def distances(self, columns: BitWords) -> NDArray[np.uint16]:
        """The weighted count of differing signs, for each query vector and each column."""
        count = self._signs.shape[1]
        total = np.zeros((count, columns.shape[1]), dtype=np.uint16)
        # In pieces that stay in the processor's cache.
        step = max(1, _COLUMNS_AT_ONCE // count)
        for start in range(0, columns.shape[1], step):
            part = total[:, start : start + step]
            for word, own, large in zip(columns, self._signs, self._large, strict=True):
                differing = word[start : start + step] ^ own
                counts = np.bitwise_count(differing)
                differing &= large
                counts += np.bitwise_count(differing) * np.uint8(_EXTRA_WEIGHT)
                part += counts
        return total

    def similarities(self, distances: NDArray[np.uint16]) -> Floats:
        """Distances as something like a cosine: 1 for the same vector, 0 for an unrelated one."""
        scaled: Floats = (1 - 2.0 * distances / self._most).astype(np.float32)
        return scaled


def _packed(flags: NDArray[np.bool_]) -> BitWords:
    packed = np.zeros((len(flags), 8 * count_words(flags.shape[1])), dtype=np.uint8)
    packed[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1)
    return packed.view(np.uint64)
