"""The first stage: a few dozen entries out of any number, by vectors and keywords."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.search.arrays import Floats, Ids, pack_vectors
from brainconnect.core.search.cache import SearchCache, SelectionView, VectorPool, build_pool
from brainconnect.core.store.index import SearchIndex, Vector
from brainconnect.core.store.postgres_index import PostgresIndex
from brainconnect.core.store.sqlite_index import SqliteIndex
from brainconnect.core.store.transaction import Transaction

# Up to this many entries, every vector is compared exactly. Beyond it, the windows that are
# get picked by their sign bits on SQLite, and by an HNSW graph on PostgreSQL.
EXACT_UP_TO = 2_000
_BY_SKETCH = 400
_BY_GRAPH = 100
_BY_OTHER_MEANS = 100


class Keywords:
    """A query's terms within one view. Rarity is the view's own, so other scopes have no say."""

    def __init__(
        self, tx: Transaction, mirror: SearchCache, view: SelectionView, terms: Sequence[str]
    ) -> None:
        self._tx, self._mirror, self._view = tx, mirror, view
        self._having: dict[str, Ids] = {}
        weights = {term: self.rarity(term) for term in terms}
        whole = sum(weights.values())
        # Not standardised: one weak match among few must not look like a strong one.
        self.coverage: Floats = np.zeros(len(view.admits), dtype=np.float32)
        for term, weight in weights.items():
            self.coverage[self._having[term]] += weight / whole

    def rarity(self, term: str) -> float:
        if term not in self._having:
            self._having[term] = self._mirror.having(self._tx, term, self._view)
        count = len(self._having[term])
        return math.log(1 + (self._view.size - count + 0.5) / (count + 0.5))


class Cosines(NamedTuple):
    """Entries in ascending order, with their best window's cosine."""

    ids: Ids
    plain: Floats
    # Less what the window has in common with all the others, so that no entry matches everything.
    distinct: Floats


def find_near_vectors(
    tx: Transaction,
    index: SearchIndex,
    mirror: SearchCache,
    view: SelectionView,
    vector: Floats,
    *,
    wanted: int = 0,
    also: Ids | None = None,
    favoured: Ids | None = None,
) -> VectorPool:
    """The vectors worth comparing exactly: the nearest, the nearest `favoured`, and `also`."""
    if view.size <= EXACT_UP_TO:
        return mirror.whole_pool(tx, view)
    if isinstance(index, PostgresIndex):
        found = _by_graph(tx, index, view, vector, wanted, favoured)
    else:
        assert isinstance(index, SqliteIndex)
        found = _by_sketch(tx, index, mirror, view, vector, wanted, favoured)
    if also is not None:
        found += index.read_vectors(tx, sorted(set(also.tolist()) - {i for i, _ in found}))
    pool, centre = build_pool(found), mirror.centre(tx, view)
    return pool if centre is None else pool._replace(centre=centre)


def compute_cosines(pool: VectorPool, vector: Floats, common_share: float = 0.0) -> Cosines:
    if not len(pool.entry_ids):
        return Cosines(pool.entry_ids, vector[:0], vector[:0])
    order = np.argsort(pool.entry_ids, kind="stable")
    ids, starts = np.unique(pool.entry_ids[order], return_index=True)
    plain = pool.matrix @ vector
    distinct = plain - common_share * (pool.matrix @ pool.centre)
    return Cosines(
        ids, np.maximum.reduceat(plain[order], starts), np.maximum.reduceat(distinct[order], starts)
    )


def find_by_keywords(keywords: Keywords, wanted: int) -> Ids:
    matching = np.flatnonzero(keywords.coverage > 0)
    return matching[best(keywords.coverage[matching], max(wanted, _BY_OTHER_MEANS))]


def best(scores: NDArray[np.floating], count: int) -> Ids:
    """The positions of the highest scores, in no order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.argpartition(-scores, count)[:count]


def _by_graph(
    tx: Transaction,
    index: PostgresIndex,
    view: SelectionView,
    vector: Floats,
    wanted: int,
    favoured: Ids | None,
) -> list[Vector]:
    [packed] = pack_vectors(vector[np.newaxis])
    found = index.nearest(tx, packed, view.selection, view.size, max(_BY_GRAPH, 2 * wanted))
    if favoured is not None and len(admitted := favoured[view.admits[favoured]]):
        found += index.nearest_among(tx, packed, admitted.tolist(), _BY_OTHER_MEANS)
    return found


def _by_sketch(
    tx: Transaction,
    index: SqliteIndex,
    mirror: SearchCache,
    view: SelectionView,
    vector: Floats,
    wanted: int,
    favoured: Ids | None,
) -> list[Vector]:
    vector_ids, owners, distances = mirror.sketch_distances(tx, index, vector)
    admitted = view.admits[owners]
    rows = _closest(distances, admitted, max(_BY_SKETCH, 4 * wanted))
    if favoured is not None and len(favoured):
        flags = np.zeros_like(view.admits)
        flags[favoured] = True
        rows = np.union1d(rows, _closest(distances, admitted & flags[owners], _BY_OTHER_MEANS))
    return index.vectors_by_id(tx, vector_ids[rows].tolist())


def _closest(distances: NDArray[np.uint16], admitted: NDArray[np.bool_], count: int) -> Ids:
    # Distances are small whole numbers, so counting them finds the cut faster than sorting.
    within = np.cumsum(np.bincount(distances[admitted]))
    rows = np.flatnonzero(admitted & (distances <= int(np.searchsorted(within, count))))
    return rows[np.argsort(distances[rows], kind="stable")[:count]]
