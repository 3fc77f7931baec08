"""Ids as arrays."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
A = TypeVar("A", bound=np.generic)

NO_IDS: Ids = np.zeros(0, dtype=np.int64)
Floats = NDArray[np.float32]


def parse_ids(listed: str) -> Ids:
    return np.fromstring(listed, dtype=np.int64, sep=",") if listed else NO_IDS


def grow_to_fit(array: NDArray[A], length: int) -> NDArray[A]:
    """Grow the last axis with some to spare, so that one more entry does not copy them all."""
    if array.shape[-1] >= length:
        return array
    grown = np.zeros((*array.shape[:-1], length + length // 8 + 64), dtype=array.dtype)
    grown[..., : array.shape[-1]] = array
    return grown


def to_unit_length(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)
    return scaled


def pack_vectors(vectors: Floats) -> list[bytes]:
    """One byte a dimension. Only the direction matters, so each vector takes the full range."""
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.rint(vectors * (127 / peaks)).astype(np.int8)]


def unpack_vectors(packed: Sequence[bytes]) -> Floats:
    matrix = np.frombuffer(b"".join(packed), dtype=np.int8).reshape(len(packed), -1)
    return to_unit_length(matrix.astype(np.float32))
