"""NumPy types and helpers for ids and vectors."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
A = TypeVar("A", bound=np.generic)

NO_IDS: Ids = np.zeros(0, dtype=np.int64)


def parse_ids(id_list: str) -> Ids:
    """Return the comma-separated ids that the index gives as an array."""
    return np.fromstring(id_list, dtype=np.int64, sep=",") if id_list else NO_IDS


def grow_to_fit(array: NDArray[A], length: int) -> NDArray[A]:
    """Return the array, padded with zeros if its last axis is shorter than `length`.

    It grows by more than is needed, so that each new entry does not copy all the others.
    """
    if array.shape[-1] >= length:
        return array
    grown = np.zeros((*array.shape[:-1], length + length // 8 + 64), dtype=array.dtype)
    grown[..., : array.shape[-1]] = array
    return grown


def to_unit_length(vectors: Floats) -> Floats:
    """Scale each vector to length 1, so that a dot product is a cosine."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)
    return scaled


def pack_vectors(vectors: Floats) -> list[bytes]:
    """Convert vectors to their stored form, a signed byte for each dimension.

    Only the direction matters, so each vector is scaled to use the full range.
    """
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.rint(vectors * (127 / peaks)).astype(np.int8)]


def unpack_vectors(packed: Sequence[bytes]) -> Floats:
    """Convert stored vectors to a matrix of unit vectors."""
    matrix = np.frombuffer(b"".join(packed), dtype=np.int8).reshape(len(packed), -1)
    return to_unit_length(matrix.astype(np.float32))
