"""Cosines between stored vectors. It has its own module because numpy is slow to load."""

from collections.abc import Sequence

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.search.arrays import unpack_vectors
from brainconnect.core.store.transaction import Transaction


class VectorMatrix:
    """The stored vectors of some entries, one row for each."""

    def __init__(self, tx: Transaction, ledger: Ledger, ids: Sequence[int]) -> None:
        # A long entry has several vectors. Reversing them makes the first the one that is kept.
        packed = dict(reversed(ledger.store.index.read_vectors(tx, ids)))
        # An entry that is not embedded yet gets zeros, and so is similar to nothing.
        blank = bytes(max(map(len, packed.values()), default=1))
        self._matrix = unpack_vectors([packed.get(entry_id, blank) for entry_id in ids])
        self._row = {entry_id: row for row, entry_id in enumerate(ids)}
        self._calibration = ledger.searcher.calibration

    def cosines(self, entry_id: int, others: Sequence[int]) -> list[float]:
        """Return the cosine between one entry and each of the others, on the default scale."""
        rows = [self._row[other] for other in others]
        cosines: list[float] = (self._matrix[rows] @ self._matrix[self._row[entry_id]]).tolist()
        return [self._calibration.scale_cosine(cosine) for cosine in cosines]
