"""Cosines between stored vectors. It loads numpy, so import it only where it is used."""

from collections.abc import Sequence

from brainconnect.core.search.arrays import unpack_vectors
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import Transaction


class VectorMatrix:
    def __init__(self, tx: Transaction, index: SearchIndex, ids: Sequence[int]) -> None:
        # A long entry has a vector for each window, and its opening stands for it.
        packed = dict(reversed(index.read_vectors(tx, ids)))
        # An entry that is not embedded yet is like nothing.
        blank = bytes(max(map(len, packed.values()), default=1))
        self._matrix = unpack_vectors([packed.get(entry_id, blank) for entry_id in ids])
        self._row = {entry_id: row for row, entry_id in enumerate(ids)}

    def cosines(self, one: int, others: Sequence[int]) -> list[float]:
        rows = [self._row[other] for other in others]
        cosines: list[float] = (self._matrix[rows] @ self._matrix[self._row[one]]).tolist()
        return cosines
