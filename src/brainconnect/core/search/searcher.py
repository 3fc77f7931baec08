"""The door to search. Numeric libraries load only when a model is used."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import ModelUnavailable
from brainconnect.core.model.scope import ALL_SHARED
from brainconnect.core.model.selection import Selection
from brainconnect.core.search import ranking, rare_terms, terms
from brainconnect.core.search.embedding_model import ENDPOINT_WAIT_SECONDS, EmbeddingModel
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.store.base import Store
from brainconnect.core.store.index import SearchWord
from brainconnect.core.store.transaction import Transaction

if TYPE_CHECKING:
    from brainconnect.core.search.cache import SearchCache
    from brainconnect.core.search.encoder import Encoded, Encoder

# `exact` wants every word and no model. `semantic` goes by meaning alone.
SearchMode = Literal["hybrid", "semantic", "exact"]

_CATCH_UP_SECONDS = 3.0
_SECONDS_EACH = 0.01


@dataclass(frozen=True)
class SearchQuery:
    text: str
    mode: SearchMode
    meaning: "tuple[Encoder, Encoded] | None" = None
    # Why there is no meaning, when the mode asked for it.
    fallback: str | None = None


class Searcher:
    def __init__(self, store: Store, model: EmbeddingModel) -> None:
        self._store = store
        self._index = store.index
        self.model = model
        self._lock = threading.Lock()
        self._catching_up = threading.Lock()
        self._mirror: SearchCache | None = None

    def load_and_catch_up(
        self, seconds: float = _CATCH_UP_SECONDS, first: Sequence[int] = ()
    ) -> "Encoder":
        """Wait briefly for the model and embed recent entries. Call it outside a transaction."""
        encoder = self.model.wait_briefly()
        from brainconnect.core.search import vectors

        # If another thread is at it, the newest entries match by keyword for a moment longer.
        if self._catching_up.acquire(blocking=False):
            try:
                with self.model.back_off_on_failure():
                    vectors.catch_up(self._store, encoder, seconds, first)
            finally:
                self._catching_up.release()
        return encoder

    def prepare(
        self, text: str, mode: SearchMode, *, embed_only: Sequence[int] | None = None
    ) -> SearchQuery:
        """Do a query's slow part, outside a transaction. `embed_only` limits the catching up."""
        if mode == "exact":
            return SearchQuery(text, mode)
        try:
            if embed_only is None:
                encoder = self.load_and_catch_up()
            else:
                encoder = (
                    self.load_and_catch_up(0, embed_only)
                    if embed_only
                    else self.model.wait_briefly()
                )
            with self.model.back_off_on_failure():
                [encoded] = encoder.encode([text], ENDPOINT_WAIT_SECONDS)
        except ModelUnavailable as error:
            return SearchQuery(text, mode, fallback=str(error))
        return SearchQuery(text, mode, (encoder, encoded))

    def check_query(self, tx: Transaction, query: SearchQuery) -> SearchQuery:
        """The query without its meaning, if this view of the ledger has another model's vectors."""
        if query.meaning:
            from brainconnect.core.search import vectors

            try:
                vectors.require_same_model(tx, query.meaning[0])
            except ModelUnavailable as error:
                return SearchQuery(query.text, query.mode, fallback=str(error))
        return query

    def rank(
        self, tx: Transaction, query: SearchQuery, selection: Selection, limit: int
    ) -> list[Ranked]:
        words = terms.query_words(query.text)
        if not words:
            return []
        wanted = limit + ranking.BOOST_SPARE
        if query.meaning is None:
            ranked = self._by_keyword(tx, words, selection, wanted, every=query.mode == "exact")
        else:
            from brainconnect.core.search import hybrid

            with self._mirrored(tx) as mirror:
                if query.mode == "semantic":
                    vector = query.meaning[1].windows.mean(axis=0)
                    ranked = hybrid.rank_by_meaning(
                        tx, self._index, mirror, vector, selection, wanted
                    )
                else:
                    ranked = hybrid.rank_hybrid(
                        tx, self._index, mirror, query.text, query.meaning, selection, wanted
                    )
        return ranking.apply_boosts(tx, ranked)[:limit]

    def find_similar_wording(
        self, tx: Transaction, entry: Entry, selection: Selection, limit: int
    ) -> list[int]:
        """Statements of the selection's one status that are worded like this. Needs no model."""
        [status] = selection.statuses
        # Clues are filed under one scope each. The ledger drops what the caller may not see.
        scopes = None if ALL_SHARED in (selection.scopes or ()) else selection.scopes
        return rare_terms.find_similar(tx, self._index, entry, status, scopes, limit)

    def find_similar_meaning(
        self, tx: Transaction, entry: Entry, selection: Selection, limit: int
    ) -> list[int]:
        """Entries that mean something like this one, if the model is warm. For reads only."""
        own = self._index.read_vectors(tx, [entry.id]) if self.model.encoder else []
        if not own:
            return []
        from brainconnect.core.search import hybrid
        from brainconnect.core.search.arrays import unpack_vectors

        with self._mirrored(tx) as mirror:
            vector = unpack_vectors([own[0][1]])[0]
            near = hybrid.rank_by_meaning(tx, self._index, mirror, vector, selection, limit + 1)
        return [one.id for one in near if one.id != entry.id and not one.weak]

    def update_clues(self, tx: Transaction, before: Entry | None, after: Entry) -> None:
        rare_terms.update_clues(tx, self._index, before, after)

    def try_to_embed(self, entry_ids: Sequence[int]) -> None:
        """A reviewer waits for these entries' vectors, and not for the rest of a long queue's."""
        with suppress(ModelUnavailable):
            self.load_and_catch_up(
                min(_CATCH_UP_SECONDS, 0.1 + _SECONDS_EACH * len(entry_ids)), entry_ids
            )

    def embed_all(self, advance: Callable[[int], None], *, afresh: bool = False) -> None:
        """Fetch the model if need be, and embed everything that waits."""
        encoder = self.model.wait_until_loaded(download=True)
        from brainconnect.core.search import vectors

        if afresh:
            vectors.reset_vectors(self._store, encoder)
        vectors.embed_all(self._store, encoder, advance)

    def check_model(self) -> str:
        """Return the model's name, or raise why it cannot be used with this ledger."""
        encoder = self.model.wait_briefly()
        from brainconnect.core.search import vectors

        with self._store.read() as tx:
            vectors.require_same_model(tx, encoder)
        return encoder.name

    def _by_keyword(
        self,
        tx: Transaction,
        words: list[SearchWord],
        selection: Selection,
        limit: int,
        *,
        every: bool,
    ) -> list[Ranked]:
        found = self._index.matches(tx, words, selection, limit, every=every)
        if not found:
            return []
        # BM25 has no scale of its own, so the best match is judged by how much of the query it has.
        best_terms = set(terms.index_terms(tx.entry(found[0][0]).text))
        share = sum(not best_terms.isdisjoint(word.terms) for word in words) / len(words)
        return [
            Ranked(entry_id, {"keywords": share * bm25 / found[0][1]}, share)
            for entry_id, bm25 in found
        ]

    @contextmanager
    def _mirrored(self, tx: Transaction) -> Iterator["SearchCache"]:
        from brainconnect.core.search.cache import SearchCache

        with self._lock:
            version = self._index.version(tx)
            self._mirror = (self._mirror or SearchCache(self._index, version)).following(version)
            yield self._mirror
