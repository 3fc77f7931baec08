"""What a process keeps in memory of the search indexes.

Other processes write to the same ledger, so each part of the cache catches up when it is read.
"""

from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.model.selection import Selection
from brainconnect.core.search import sign_bits
from brainconnect.core.search.arrays import (
    NO_IDS,
    Floats,
    Ids,
    grow_to_fit,
    parse_ids,
    unpack_vectors,
)
from brainconnect.core.search.feature_cache import EntryFeatures, FeatureCache
from brainconnect.core.store.index import IndexVersion, SearchIndex
from brainconnect.core.store.transaction import Transaction

# About how many entries' vectors are averaged to estimate the centre of a large view.
_CENTRE_SAMPLE = 300
# Each person on a server has a scope of their own, and so a view of their own.
_KEPT_VIEWS = 512
_KEPT_VIEW_BYTES = 96_000_000
_KEPT_UPDATES = 8
_VIEWS_SEARCHED_FOR_POOL = 16
_KEPT_POSTINGS = 8_000_000
_KEPT_WINDOW_BYTES = 56_000_000
# What Python's own objects add: to a vector, and to a term, counted in ids.
_WINDOW_OVERHEAD_BYTES = 120
_TERM_OVERHEAD = 50
_SKETCHES_AT_ONCE = 200_000


class VectorPool(NamedTuple):
    """Vectors to compare exactly, with a row for each window. `centre` is their mean."""

    entry_ids: Ids
    matrix: Floats
    centre: Floats


@dataclass
class SelectionView:
    """The entries that one selection admits, as a flag for each id."""

    selection: Selection
    admits: NDArray[np.bool_]
    # How many entries it admits.
    size: int
    # The last event that it reflects.
    last_event: int
    # Its latest updates: the event that each started from, and the ids that it rechecked.
    updates: deque[tuple[int, str]] = field(default_factory=lambda: deque(maxlen=_KEPT_UPDATES))
    # The vectors of all its entries, if they are few, and the newest vector's id at that time.
    pool: VectorPool | None = None
    pool_until: int = 0
    # Whether it has gained or lost entries since then.
    is_pool_stale: bool = False
    # The mean of a sample of its vectors, and its size when the sample was taken.
    centre: tuple[Floats, int] | None = None

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        return self.admits.nbytes + (self.pool.matrix.nbytes if self.pool else 0)


class SearchCache:
    """Which entries each selection admits, which have each term, and their vectors.

    Use it from one thread at a time, and never in a write that may still be rolled back.
    """

    def __init__(self, index: SearchIndex, version: IndexVersion) -> None:
        self._index = index
        self._version = version
        # The least recently used comes first.
        self._views: OrderedDict[Selection, SelectionView] = OrderedDict()
        # For each term: the entries that have it, and the last entry when they were read.
        self._postings: dict[str, tuple[Ids, int]] = {}
        self._posting_count = 0
        self._features = FeatureCache(index, version)
        # A stored vector never changes.
        self._windows: dict[int, bytes] = {}
        self._window_bytes = 0
        self._sketches: Sketches | None = None
        self._last_changed: tuple[tuple[IndexVersion, int, str, str], str] | None = None

    def at_version(self, version: IndexVersion) -> "SearchCache":
        """Return this cache set to a transaction's version, or a new one if it was invalidated."""
        if version.generation != self._version.generation:
            return SearchCache(self._index, version)
        self._version = version
        return self

    def get_view(self, tx: Transaction, selection: Selection) -> SelectionView:
        """Return the entries that a selection admits, as this transaction sees them."""
        # `valid_at` is usually the present, so selections that differ only in it share a view.
        key = replace(selection, valid_at="any") if selection.valid_at else selection
        last_event = self._version.last_event
        view = self._views.get(key)
        if view is None:
            view = self._new_view(tx, selection)
            self._evict_views()
        elif view.last_event > last_event:
            return self._view_at_older_snapshot(tx, view, selection)
        elif view.last_event != last_event or view.selection != selection:
            changed = self._read_changed(tx, view.last_event, *_period_between(view, selection))
            self._recheck(tx, view, selection, changed)
            # Record this last. If the database failed above, the next read must catch up again.
            view.updates.append((view.last_event, changed))
            view.selection = selection
            view.last_event = last_event
        self._views[key] = view
        self._views.move_to_end(key)
        return view

    def find_by_terms(
        self, tx: Transaction, terms: Sequence[str], view: SelectionView
    ) -> dict[str, Ids]:
        """Return, for each term, the view's entries that have it, in ascending order."""
        if self._posting_count > _KEPT_POSTINGS:
            self._postings.clear()
            self._posting_count = 0
        last_entry = self._version.last_entry
        known = {term: self._postings.get(term, (NO_IDS, 0)) for term in terms}
        # Most new entries are proposals, which most views leave out, so often nothing need be read.
        behind = {
            term: read_until
            for term, (_, read_until) in known.items()
            if read_until < last_entry and view.admits[read_until + 1 :].any()
        }
        if behind:
            for term, id_list in self._index.find_by_terms(tx, behind).items():
                ids, _ = known[term]
                if id_list:
                    added = np.sort(parse_ids(id_list))
                    ids = np.concatenate([ids, added])
                    self._posting_count += len(added)
                if term not in self._postings:
                    self._posting_count += _TERM_OVERHEAD
                known[term] = self._postings[term] = (ids, last_entry)
        found = {}
        for term, (ids, _) in known.items():
            # Another thread may have read past this snapshot.
            in_snapshot = ids[: ids.searchsorted(last_entry, side="right")]
            found[term] = in_snapshot[view.admits[in_snapshot]]
        return found

    def get_all_vectors(self, tx: Transaction, view: SelectionView) -> VectorPool:
        """Return the vectors of every entry in a view."""
        last_vector = self._version.last_vector
        if view.pool is None or view.is_pool_stale or view.pool_until != last_vector:
            view.pool = self._find_shared_pool(view) or self._update_pool(tx, view)
            view.pool_until = last_vector
            view.is_pool_stale = False
        return view.pool

    def get_windows(self, tx: Transaction, ids: list[int]) -> list[bytes]:
        """Return stored vectors by their own ids, in that order."""
        if self._window_bytes > _KEPT_WINDOW_BYTES:
            self._windows = {}
            self._window_bytes = 0
        if missing := [window_id for window_id in ids if window_id not in self._windows]:
            for window_id, vector in self._index.vectors_by_id(tx, missing):
                self._windows[window_id] = vector
                self._window_bytes += _WINDOW_OVERHEAD_BYTES + len(vector)
        return [self._windows[window_id] for window_id in ids]

    def estimate_centre(self, tx: Transaction, view: SelectionView) -> Floats | None:
        """Return the mean of a sample of a large view's vectors, or None if it has none.

        The mean drifts slowly, so it is taken again only when the view's size changes by a tenth.
        """
        if view.centre is None or abs(view.size - view.centre[1]) * 10 > view.size:
            stride = max(1, view.size // _CENTRE_SAMPLE)
            sample_ids = np.flatnonzero(view.admits)[::stride]
            sample = build_pool(self._index.read_vectors(tx, sample_ids.tolist()))
            view.centre = (sample.centre, view.size) if len(sample.entry_ids) else None
        return view.centre[0] if view.centre else None

    def sketch_distances(
        self, tx: Transaction, vector: Floats
    ) -> tuple[Ids, Ids, NDArray[np.uint16]]:
        """Return every stored window's id, its entry's id, and its rough distance from a vector."""
        if self._sketches is None:
            self._sketches = Sketches(self._index, len(vector))
        return self._sketches.distances(tx, vector, self._version.last_vector)

    def get_features(self, tx: Transaction, ids: Sequence[int]) -> list[EntryFeatures]:
        """Return what ranking needs to know of each of these entries, in their order."""
        return self._features.get(tx, self._version, ids)

    def _find_shared_pool(self, view: SelectionView) -> VectorPool | None:
        """Return the pool of a view that has the same entries and is up to date, if there is one.

        Each person on a server has views of their own, but mostly of the same entries.
        """
        ids = np.flatnonzero(view.admits)
        for other in islice(reversed(self._views.values()), _VIEWS_SEARCHED_FOR_POOL):
            is_current = not other.is_pool_stale and other.pool_until == self._version.last_vector
            is_candidate = other.pool and is_current and other.size == view.size
            if is_candidate and np.array_equal(np.flatnonzero(other.admits), ids):
                return other.pool
        return None

    def _update_pool(self, tx: Transaction, view: SelectionView) -> VectorPool:
        """Return a view's vectors, and read only those that its last pool lacks."""
        old = view.pool or build_pool([])
        is_kept = view.admits[old.entry_ids]
        if is_kept.any() and view.pool_until < self._version.last_vector:
            # A long turn gets its later windows after its first.
            grown = self._index.embedded_between(tx, view.pool_until, self._version.last_vector)
            is_kept &= ~np.isin(old.entry_ids, parse_ids(grown))
        is_missing = view.admits.copy()
        is_missing[old.entry_ids[is_kept]] = False
        missing = np.flatnonzero(is_missing).tolist()
        added = build_pool(self._index.read_vectors(tx, missing) if missing else [])
        if not is_kept.any():
            return added
        if is_kept.all() and not len(added.entry_ids):
            return old
        entry_ids = np.concatenate([old.entry_ids[is_kept], added.entry_ids])
        kept = old.matrix if is_kept.all() else old.matrix[is_kept]
        matrix = np.concatenate([kept, added.matrix.reshape(-1, kept.shape[1])])
        return VectorPool(entry_ids, matrix, matrix.mean(axis=0))

    def _read_changed(self, tx: Transaction, after_event: int, start: str, end: str) -> str:
        """Ask the index what has changed, unless the last view to catch up asked the same."""
        question = (self._version, after_event, start, end)
        if self._last_changed is None or self._last_changed[0] != question:
            self._last_changed = (question, self._index.changed(tx, after_event, start, end))
        return self._last_changed[1]

    def _evict_views(self) -> None:
        """Drop the least recently used views until there is room for another."""
        total_bytes = sum(view.nbytes for view in self._views.values())
        while len(self._views) >= _KEPT_VIEWS or total_bytes > _KEPT_VIEW_BYTES:
            _, oldest = self._views.popitem(last=False)
            total_bytes -= oldest.nbytes

    def _new_view(self, tx: Transaction, selection: Selection) -> SelectionView:
        admits = np.zeros(self._version.last_entry + 1, dtype=np.bool_)
        admits[parse_ids(self._index.selected(tx, selection))] = True
        size = int(np.count_nonzero(admits))
        return SelectionView(selection, admits, size, self._version.last_event)

    def _view_at_older_snapshot(
        self, tx: Transaction, view: SelectionView, selection: Selection
    ) -> SelectionView:
        """Return an uncached copy of a view that another thread has updated past this snapshot."""
        last_event = self._version.last_event
        to_recheck = [self._index.changed(tx, last_event, *_period_between(view, selection))]
        for after_event, changed in reversed(view.updates):
            to_recheck.append(changed)
            if after_event <= last_event:
                older = replace(view, selection=selection, admits=view.admits.copy())
                self._recheck(tx, older, selection, ",".join(filter(None, to_recheck)))
                return older
        return self._new_view(tx, selection)

    def _recheck(
        self, tx: Transaction, view: SelectionView, selection: Selection, changed: str
    ) -> None:
        """Ask the database again about these comma-separated ids, and update the view."""
        if not changed:
            return
        ids = parse_ids(changed)
        admitted = parse_ids(self._index.selected(tx, selection, changed))
        view.admits = grow_to_fit(view.admits, self._version.last_entry + 1)
        before = view.admits[ids]
        view.admits[ids] = False
        view.admits[admitted] = True
        if (view.admits[ids] != before).any():
            view.size = int(np.count_nonzero(view.admits))
            view.is_pool_stale = True


class Sketches:
    """The sign bits of every vector in a ledger, kept in memory for fast scans.

    With its ids, each takes 64 bytes for the default model.
    """

    def __init__(self, index: SearchIndex, dimensions: int) -> None:
        self._index = index
        self._dimensions = dimensions
        # These three arrays have spare room. Only their first `_count` columns are in use.
        self._ids = NO_IDS
        self._entry_ids = NO_IDS
        word_count = sign_bits.count_words(dimensions)
        self._bits: sign_bits.BitWords = np.zeros((word_count, 0), dtype=np.uint64)
        self._count = 0
        self._loaded_until = 0

    def distances(
        self, tx: Transaction, vector: Floats, last_vector: int
    ) -> tuple[Ids, Ids, NDArray[np.uint16]]:
        """Return the id, entry and rough distance of each window up to `last_vector`."""
        while self._loaded_until < last_vector:
            self._load(tx, min(self._loaded_until + _SKETCHES_AT_ONCE, last_vector))
        count = int(np.searchsorted(self._ids[: self._count], last_vector, side="right"))
        distances = sign_bits.QueryBits(vector[np.newaxis]).distances(self._bits[:, :count])[0]
        return self._ids[:count], self._entry_ids[:count], distances

    def _load(self, tx: Transaction, until: int) -> None:
        ids, entry_ids, packed = self._index.sketches(tx, self._loaded_until, until)
        columns = sign_bits.as_columns(packed, self._dimensions)
        start = self._count
        end = start + columns.shape[1]
        self._ids = grow_to_fit(self._ids, end)
        self._entry_ids = grow_to_fit(self._entry_ids, end)
        self._bits = grow_to_fit(self._bits, end)
        self._ids[start:end] = parse_ids(ids)
        self._entry_ids[start:end] = parse_ids(entry_ids)
        self._bits[:, start:end] = columns
        self._count = end
        self._loaded_until = until


def build_pool(rows: list[tuple[int, bytes]]) -> VectorPool:
    """Build a pool from stored vectors, each with its entry's id."""
    if not rows:
        return VectorPool(NO_IDS, np.zeros((0, 0), dtype=np.float32), np.zeros(0, dtype=np.float32))
    entry_ids, packed = zip(*rows, strict=True)
    matrix = unpack_vectors(packed)
    return VectorPool(np.array(entry_ids), matrix, matrix.mean(axis=0))


def _period_between(view: SelectionView, selection: Selection) -> list[str]:
    """Return the view's `valid_at` and the selection's, the earlier one first."""
    return sorted((view.selection.valid_at or "", selection.valid_at or ""))
