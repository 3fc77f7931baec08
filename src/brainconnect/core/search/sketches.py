"""The sign bits of every stored vector, in memory: 64 bytes an entry with its ids."""

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.search import bits
from brainconnect.core.search.arrays import NO_IDS, Ids, parse_ids, with_room
from brainconnect.core.search.encoder import Floats
from brainconnect.core.store.sqlite_index import SqliteIndex
from brainconnect.core.store.transaction import Transaction

_LOADED_AT_ONCE = 200_000


class Sketches:
    def __init__(self, index: SqliteIndex, dimensions: int) -> None:
        self._index = index
        self._dimensions = dimensions
        self._ids, self._owners = NO_IDS, NO_IDS
        self._bits: bits.Words = np.zeros((bits.words_for(dimensions), 0), dtype=np.uint64)
        self._count = 0
        self._loaded_until = 0

    def distances(
        self, tx: Transaction, vector: Floats, last_vector: int
    ) -> tuple[Ids, Ids, NDArray[np.uint16]]:
        """Each window up to `last_vector`: its id, its entry and its rough distance."""
        while self._loaded_until < last_vector:
            self._load(tx, min(self._loaded_until + _LOADED_AT_ONCE, last_vector))
        count = int(np.searchsorted(self._ids[: self._count], last_vector, side="right"))
        distances = bits.Probes(vector[np.newaxis]).distances(self._bits[:, :count])[0]
        return self._ids[:count], self._owners[:count], distances

    def _load(self, tx: Transaction, until: int) -> None:
        ids, owners, packed = self._index.sketches(tx, self._loaded_until, until)
        columns = bits.as_columns(packed, self._dimensions)
        start, end = self._count, self._count + columns.shape[1]
        self._ids, self._owners = with_room(self._ids, end), with_room(self._owners, end)
        self._bits = with_room(self._bits, end)
        self._ids[start:end], self._owners[start:end] = parse_ids(ids), parse_ids(owners)
        self._bits[:, start:end] = columns
        self._count, self._loaded_until = end, until
