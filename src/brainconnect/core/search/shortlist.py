"""The first stage of search: picks candidates out of any number, by vectors and by keywords."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.search.arrays import Floats, Ids
from brainconnect.core.search.cache import SearchCache, SelectionView, VectorPool, build_pool
from brainconnect.core.store.index import Vector
from brainconnect.core.store.transaction import Transaction

# Up to this many entries, every vector is compared exactly. Beyond that, candidates are first
# picked by their sign bits.
EXACT_UP_TO = 2_000
# The least number of candidates from each method. The last is for keywords, and for dates.
_BY_SKETCH = 400
_BY_OTHER_MEANS = 100
_SAMPLE_STRIDE = 32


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
        self._ids_by_term = cache.find_by_terms(tx, terms, view)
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
            self._ids_by_term |= self._cache.find_by_terms(self._tx, [term], self._view)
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
    pool = build_pool(_find_by_sketch(tx, cache, view, vector, wanted, also, favoured))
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
    also: Ids | None,
    favoured: Ids | None,
) -> list[Vector]:
    vector_ids, entry_ids, distances = cache.sketch_distances(tx, vector)
    rows = _closest_rows(distances, entry_ids, view.admits, max(_BY_SKETCH, 4 * wanted))
    if favoured is not None and len(favoured):
        is_favoured = view.admits & _as_flags(favoured, view)
        rows = np.union1d(rows, _closest_rows(distances, entry_ids, is_favoured, _BY_OTHER_MEANS))
    if also is not None:
        is_missing = _as_flags(also, view)
        is_missing[entry_ids[rows]] = False
        rows = np.concatenate([rows, np.flatnonzero(is_missing.take(entry_ids))])
    windows = cache.get_windows(tx, vector_ids[rows].tolist())
    return list(zip(entry_ids[rows].tolist(), windows, strict=True))


def _as_flags(ids: Ids, view: SelectionView) -> NDArray[np.bool_]:
    """Return a flag for every id, like a view's, that is set for these."""
    flags = np.zeros_like(view.admits)
    flags[ids] = True
    return flags


def _closest_rows(
    distances: NDArray[np.uint16], entry_ids: Ids, admits: NDArray[np.bool_], count: int
) -> Ids:
    """Return the positions of the `count` smallest distances among the admitted entries' rows."""
    # A sample suggests a cut that leaves about twice enough rows, and so spares looking at the
    # rest. If too few of them are admitted, the cut moves out.
    sample = np.sort(distances[::_SAMPLE_STRIDE], kind="stable")
    position = 2 * count // _SAMPLE_STRIDE + 1
    while position < len(sample):
        rows = np.flatnonzero(distances <= sample[position])
        rows = rows[admits[entry_ids[rows]]]
        if len(rows) >= count:
            break
        position *= 4
    else:
        rows = np.flatnonzero(admits[entry_ids])
    return rows[np.argsort(distances[rows], kind="stable")[:count]]
