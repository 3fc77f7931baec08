"""The first stage of search: picks candidates out of any number, by vectors and by keywords."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.search.arrays import Floats, Ids
from brainconnect.core.search.cache import SearchCache, SelectionView, VectorPool, build_pool
from brainconnect.core.store.index import SearchIndex, Vector
from brainconnect.core.store.transaction import Transaction

# Up to this many entries, every vector is compared exactly. Beyond that, candidates are first
# picked by their sign bits.
EXACT_UP_TO = 2_000
# The least number of candidates from each method. The last is for keywords, and for dates.
_BY_SKETCH = 400
_BY_OTHER_MEANS = 100


class Keywords:
    """How much of a query each entry in a view covers, with terms weighted by rarity.

    Rarity is counted within the view, so that entries in other scopes cannot affect a score.
    """

    def __init__(
        self, tx: Transaction, cache: SearchCache, view: SelectionView, terms: Sequence[str]
    ) -> None:
        self._tx = tx
        self._cache = cache
        self._view = view
        self._ids_by_term: dict[str, Ids] = {}
        weights = {term: self.rarity(term) for term in terms}
        total_weight = sum(weights.values())
        # From 0 to 1, by entry id. It is not scaled to the best entry, since one weak match among
        # few must not look like a strong one.
        self.coverage: Floats = np.zeros(len(view.admits), dtype=np.float32)
        for term, weight in weights.items():
            self.coverage[self._ids_by_term[term]] += weight / total_weight

    def rarity(self, term: str) -> float:
        """Return a term's inverse document frequency within the view."""
        count = len(self._find(term))
        return math.log(1 + (self._view.size - count + 0.5) / (count + 0.5))

    def have_term(self, ids: Ids, term: str) -> NDArray[np.bool_]:
        """Return, for each of these entries, whether it has a term."""
        holders = self._find(term)
        return holders.searchsorted(ids, side="right") > holders.searchsorted(ids)

    def _find(self, term: str) -> Ids:
        if term not in self._ids_by_term:
            self._ids_by_term[term] = self._cache.find_by_term(self._tx, term, self._view)
        return self._ids_by_term[term]


class Cosines(NamedTuple):
    """Entries in ascending order of id, each with the cosine of its best window."""

    ids: Ids
    plain: Floats
    # The cosine less part of the window's similarity to the average entry, so that a bland entry
    # does not match every query.
    distinct: Floats


def find_near_vectors(
    tx: Transaction,
    index: SearchIndex,
    cache: SearchCache,
    view: SelectionView,
    vector: Floats,
    *,
    wanted: int = 0,
    also: Ids | None = None,
    favoured: Ids | None = None,
) -> VectorPool:
    """Return the vectors that are worth comparing exactly with a query's.

    In a small view that is all of them. In a large one it is the nearest, the nearest of the
    `favoured` entries, and those of the entries in `also`.
    """
    if view.size <= EXACT_UP_TO:
        return cache.get_all_vectors(tx, view)
    candidates = _find_by_sketch(tx, cache, view, vector, wanted, favoured)
    if also is not None:
        missing = set(also.tolist()) - {entry_id for entry_id, _ in candidates}
        candidates += index.read_vectors(tx, sorted(missing))
    pool = build_pool(candidates)
    centre = cache.estimate_centre(tx, view)
    return pool if centre is None else pool._replace(centre=centre)


def compute_cosines(pool: VectorPool, vector: Floats, common_share: float = 0.0) -> Cosines:
    """Compare a vector with a pool, and keep each entry's best window."""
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
    """Return the entries that cover most of the query's terms, in no order."""
    matching = np.flatnonzero(keywords.coverage > 0)
    return matching[_top_rows(keywords.coverage[matching], max(wanted, _BY_OTHER_MEANS))]


def _top_rows(scores: NDArray[np.floating], count: int) -> Ids:
    """Return the positions of the highest scores, in no order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.argpartition(-scores, count)[:count]


def _find_by_sketch(
    tx: Transaction,
    cache: SearchCache,
    view: SelectionView,
    vector: Floats,
    wanted: int,
    favoured: Ids | None,
) -> list[Vector]:
    vector_ids, entry_ids, distances = cache.sketch_distances(tx, vector)
    admitted = view.admits[entry_ids]
    rows = _closest_rows(distances, admitted, max(_BY_SKETCH, 4 * wanted))
    if favoured is not None and len(favoured):
        is_favoured = np.zeros_like(view.admits)
        is_favoured[favoured] = True
        rows = np.union1d(
            rows, _closest_rows(distances, admitted & is_favoured[entry_ids], _BY_OTHER_MEANS)
        )
    windows = cache.get_windows(tx, vector_ids[rows].tolist())
    return list(zip(entry_ids[rows].tolist(), windows, strict=True))


def _closest_rows(distances: NDArray[np.uint16], admitted: NDArray[np.bool_], count: int) -> Ids:
    """Return the positions of the `count` smallest distances among those that are admitted."""
    # Distances are small whole numbers, so counting them finds the cut faster than sorting.
    count_within = np.cumsum(np.bincount(distances[admitted]))
    cutoff = int(np.searchsorted(count_within, count))
    rows = np.flatnonzero(admitted & (distances <= cutoff))
    return rows[np.argsort(distances[rows], kind="stable")[:count]]
