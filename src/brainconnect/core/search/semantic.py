"""The half of `Searcher` that uses vectors. It loads NumPy, so it is imported on first use."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from brainconnect.core.model.selection import Selection
from brainconnect.core.search import hybrid, long_turns, vectors
from brainconnect.core.search.arrays import unpack_vectors
from brainconnect.core.search.cache import SearchCache, build_pool
from brainconnect.core.search.encoder import Encoded, Encoder
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.search.reembedding import Reembedding
from brainconnect.core.search.shortlist import compute_cosines
from brainconnect.core.store.base import Store
from brainconnect.core.store.index import IndexVersion
from brainconnect.core.store.transaction import Transaction


class SemanticSearch:
    """Keeps one ledger's vectors up to date, and ranks by them. Threads can share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = store.index
        self._cache_lock = threading.Lock()
        self._catch_up_lock = threading.Lock()
        self._cache: SearchCache | None = None
        # A read sees one snapshot, however often it searches.
        self._versions: WeakKeyDictionary[Transaction, IndexVersion] = WeakKeyDictionary()

    def catch_up(self, encoder: Encoder, seconds: float, first: Sequence[int]) -> bool:
        """Embed queued entries for `seconds`, starting with those in `first`.

        Return False, having done nothing, if the queue is the background process's to embed.
        """
        # If another thread is doing this, new entries match only by keyword for a moment longer.
        if not self._catch_up_lock.acquire(blocking=False):
            return True
        try:
            return vectors.catch_up(self._store, encoder, seconds, first)
        finally:
            self._catch_up_lock.release()

    def save_within(
        self, tx: Transaction, encoder: Encoder, entry_id: int, encoded: Encoded
    ) -> None:
        """Store a queued entry's vectors in an open write."""
        vectors.save_within(tx, self._index, encoder, entry_id, encoded)

    def embed_all(self, encoder: Encoder, advance: Callable[[int], None], *, afresh: bool) -> None:
        """Embed every queued entry, or with `afresh` every entry, and then always whole."""
        if afresh:
            vectors.reset_vectors(self._store, encoder)
        with self._store.read() as tx:
            openings_first = not afresh and long_turns.are_many_queued(tx)
        vectors.embed_all(self._store, encoder, advance, openings_first=openings_first)

    def reembed(self, encoder: Encoder, change: Reembedding) -> bool:
        """Move the ledger to this encoder, and embed the rest of its long turns.

        Return False if new settings cut that short.
        """
        vectors.change_model(self._store, encoder, change)
        while vectors.embed_newest(self._store, encoder):
            if change.is_outdated():
                return False
        while vectors.finish_long_turns(self._store, encoder) and not change.is_ledger_deleted():
            if change.is_outdated():
                return False
        return True

    def may_change_model(self, tx: Transaction, encoder: Encoder, change: Reembedding) -> bool:
        """Return whether this encoder's model may replace the ledger's, without `reindex`."""
        return vectors.may_change_model(tx, encoder, change)

    def require_same_model(self, tx: Transaction, encoder: Encoder) -> None:
        """Raise `ModelUnavailable` if the stored vectors are another model's."""
        vectors.require_same_model(tx, encoder)

    def rank_hybrid(
        self,
        tx: Transaction,
        text: str,
        meaning: tuple[Encoder, Encoded],
        selection: Selection,
        limit: int,
    ) -> list[Ranked]:
        """Rank entries by a query's meaning and its words together."""
        with self._use_cache(tx) as cache:
            return hybrid.rank_hybrid(tx, self._index, cache, text, meaning, selection, limit)

    def rank_by_meaning(
        self, tx: Transaction, query: Encoded, selection: Selection, limit: int
    ) -> list[Ranked]:
        """Rank entries by a query's meaning alone."""
        vector = query.windows.mean(axis=0)
        with self._use_cache(tx) as cache:
            return hybrid.rank_by_meaning(tx, cache, vector, selection, limit)

    def rank_near_stored(
        self, tx: Transaction, stored_vector: bytes, selection: Selection, limit: int
    ) -> list[Ranked]:
        """Rank entries by how close they are to a vector as the index stores it."""
        [vector] = unpack_vectors([stored_vector])
        with self._use_cache(tx) as cache:
            return hybrid.rank_by_meaning(tx, cache, vector, selection, limit)

    def measure_similarity(
        self, tx: Transaction, entry_id: int, other_ids: Sequence[int]
    ) -> dict[int, float]:
        """Return the cosine of an entry's first window with the best window of each other one."""
        own = build_pool(self._index.read_vectors(tx, [entry_id]))
        if not len(own.entry_ids):
            return {}
        others = build_pool(self._index.read_vectors(tx, other_ids))
        ids, cosines, _ = compute_cosines(others, own.matrix[0])
        return dict(zip(ids.tolist(), cosines.tolist(), strict=True))

    @contextmanager
    def _use_cache(self, tx: Transaction) -> Iterator[SearchCache]:
        """Lock the cache for the block, and set it to the version that this transaction sees."""
        with self._cache_lock:
            if tx not in self._versions:
                self._versions[tx] = self._index.version(tx)
            version = self._versions[tx]
            if self._cache is None:
                self._cache = SearchCache(self._index, version)
            self._cache = self._cache.at_version(version)
            yield self._cache
