"""`Searcher`, the entry point to search.

A search takes three calls: `prepare` outside a transaction, then `check_query` and `rank` inside
one. What needs NumPy is in `semantic.py`, which a process that uses no model never loads.
"""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal

from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import ModelChanged, ModelChanging, ModelUnavailable
from brainconnect.core.model.scope import ALL_SHARED
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.serialization import positional_record
from brainconnect.core.search import long_turns, ranking, rare_terms, reembedding, terms
from brainconnect.core.search.calibration import find_calibration
from brainconnect.core.search.embedding_model import ENDPOINT_WAIT_SECONDS, EmbeddingModel
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.search.reembedding import Reembedding
from brainconnect.core.store.base import Store
from brainconnect.core.store.index import SearchWord
from brainconnect.core.store.transaction import Transaction

if TYPE_CHECKING:
    from brainconnect.core.search.encoder import Encoded, Encoder
    from brainconnect.core.search.semantic import SemanticSearch

# `exact` requires every word and uses no model. `semantic` goes by meaning alone.
SearchMode = Literal["hybrid", "semantic", "exact"]

# How long a read may spend on embedding entries that are still queued.
_CATCH_UP_SECONDS = 3.0
_SECONDS_PER_ENTRY = 0.01
_FETCHING = (
    "The embedding model has changed, and the new one is being downloaded in the background; "
    "if this lasts, `brainconnect init` shows why."
)
# How long the reply to a write waits for an endpoint, or spends on queued entries.
_MOMENT_SECONDS = 0.5


@positional_record
class SearchQuery:
    """A query that is ready to be ranked."""

    text: str
    mode: SearchMode
    # The encoder and the query's vectors. With None, the search goes by keyword.
    meaning: "tuple[Encoder, Encoded] | None" = None
    # Why there is no `meaning`, if the mode asked for it.
    fallback: str | None = None


# The text that the capture under way has embedded before its write, with the vectors.
_embedded_ahead: ContextVar["tuple[str, Encoder, Encoded] | None"] = ContextVar(
    "embedded_ahead", default=None
)


class Searcher:
    """Searches one ledger, and keeps its vectors up to date. Threads can share it."""

    def __init__(
        self, store: Store, model: EmbeddingModel, change: Reembedding | None = None
    ) -> None:
        """Without `change`, only `embed_all` moves the ledger to another model."""
        self._change = change
        self._store = store
        self._index = store.index
        self.model = model
        self.calibration = find_calibration(model.settings)
        self._has_looked_for_long_turns = False
        self._semantic_lock = threading.Lock()
        self._semantic: SemanticSearch | None = None

    def load_and_catch_up(
        self, seconds: float = _CATCH_UP_SECONDS, first: Sequence[int] = ()
    ) -> "Encoder":
        """Wait briefly for the model, embed queued entries for `seconds`, and return the encoder.

        The entries in `first` go before the others. Call it outside a transaction.
        """
        encoder = self.model.wait_briefly()
        semantic = self._load_semantic()
        try:
            with self.model.back_off_on_failure():
                is_done_here = semantic.catch_up(encoder, seconds, first)
        except ModelChanged:
            with self._store.read() as tx:
                self._require_same_model(tx, encoder)
        else:
            if not is_done_here and self._change:
                self._change.wake()
        # Once is enough to replace a background process that was killed.
        if not self._has_looked_for_long_turns:
            self._have_long_turns_finished()
        return encoder

    def prepare(
        self, text: str, mode: SearchMode, *, embed_only: Sequence[int] | None = None
    ) -> SearchQuery:
        """Embed a query. This is its slow part, so call it outside a transaction.

        Queued entries are embedded first. With `embed_only`, that is cut to one batch, which starts
        with those entries, or to nothing if it is empty; and no download is started.
        """
        if mode == "exact":
            return SearchQuery(text, mode)
        try:
            if embed_only is None:
                encoder = self.load_and_catch_up()
            elif embed_only:
                encoder = self.load_and_catch_up(seconds=0, first=embed_only)
            else:
                encoder = self.model.wait_briefly()
            with self.model.back_off_on_failure():
                [encoded] = encoder.encode([text], ENDPOINT_WAIT_SECONDS)
        except ModelUnavailable as error:
            is_fetching = embed_only is None and self._fetch_new_model()
            return SearchQuery(text, mode, fallback=_FETCHING if is_fetching else str(error))
        return SearchQuery(text, mode, (encoder, encoded))

    def check_query(self, tx: Transaction, query: SearchQuery) -> SearchQuery:
        """Return the query, reduced to keywords if the stored vectors are another model's."""
        if query.meaning:
            encoder, _ = query.meaning
            try:
                self._require_same_model(tx, encoder)
            except ModelUnavailable as error:
                return SearchQuery(query.text, query.mode, fallback=str(error))
        return query

    def rank(
        self,
        tx: Transaction,
        query: SearchQuery,
        selection: Selection,
        limit: int,
        *,
        least_score: float = -math.inf,
    ) -> list[Ranked]:
        """Return the best entries for a query among those that a selection admits, best first."""
        words = terms.query_words(query.text)
        if not words:
            return []
        wanted = limit + ranking.BOOST_SPARE
        if query.meaning is None:
            every = query.mode == "exact"
            ranked = self._rank_by_keyword(tx, words, selection, wanted, every=every)
        elif query.mode == "semantic":
            _, encoded = query.meaning
            ranked = self._load_semantic().rank_by_meaning(tx, encoded, selection, wanted)
        else:
            semantic = self._load_semantic()
            ranked = semantic.rank_hybrid(tx, query.text, query.meaning, selection, wanted)
            ranked = self.calibration.scale_ranking(ranked)
        if all(result.score + ranking.GREATEST_BOOST < least_score for result in ranked):
            return []
        best = ranking.apply_boosts(tx, ranked)[:limit]
        return [result for result in best if result.score >= least_score]

    def find_similar_wording(
        self, tx: Transaction, entry: Entry, selection: Selection, limit: int
    ) -> list[int]:
        """Return statements that are worded like an entry. This needs no model.

        The selection must have exactly one status.
        """
        [status] = selection.statuses
        # Clues cannot be looked up by "all shared scopes", so that searches every scope. The ledger
        # then drops what the caller may not see.
        scopes = None if ALL_SHARED in (selection.scopes or ()) else selection.scopes
        return rare_terms.find_similar(tx, self._index, entry, status, scopes, limit)

    def find_similar_meaning(
        self, tx: Transaction, entry: Entry, selection: Selection, limit: int
    ) -> list[int]:
        """Return entries that are close in meaning to one, or none if the model is not loaded.

        This uses the cache, so call it only in a read transaction.
        """
        stored = self._index.read_vectors(tx, [entry.id]) if self.model.encoder else []
        if not stored:
            return []
        _, first_window = stored[0]
        nearest = self._load_semantic().rank_near_stored(tx, first_window, selection, limit + 1)
        return [result.id for result in nearest if result.id != entry.id and not result.weak]

    @contextmanager
    def embed_ahead(self, text: str) -> Iterator[None]:
        """Embed a text that the block is about to store, if a local model is loaded.

        `queue_for_embedding` and `find_nearest_if_loaded` then use these vectors, and no other
        process finds the entry queued and embeds it too. An endpoint is never asked: a write must
        not wait for it, and the text may not be masked yet. Call it outside a transaction.
        """
        encoder = self.model.encoder
        if encoder is None or self.model.settings.base_url:
            yield
            return
        self._load_semantic()
        [encoded] = encoder.encode([text], _MOMENT_SECONDS)
        outer = _embedded_ahead.set((text, encoder, encoded))
        try:
            yield
        finally:
            _embedded_ahead.reset(outer)

    def queue_for_embedding(self, tx: Transaction, entry: Entry) -> None:
        """Have a new entry embedded later, or store its vectors now if they were made ahead."""
        tx.run("queue_for_embedding", id=entry.id)
        encoder = self.model.encoder
        if encoder and (encoded := _find_embedded_ahead(entry.text, encoder)):
            self._load_semantic().save_within(tx, encoder, entry.id, encoded)

    def find_nearest_if_loaded(
        self, text: str, selection: Selection, limit: int, likely: Sequence[int]
    ) -> dict[int, float] | None:
        """Return the best matches for a text with their cosines, or None with no model at hand.

        It never waits for the model to load. If any of the `likely` entries has no vectors yet,
        the queue is embedded for a moment first. Call it outside a transaction.
        """
        encoder = self.model.encoder
        if encoder is None:
            return None
        semantic = self._load_semantic()
        try:
            encoded = _find_embedded_ahead(text, encoder)
            if encoded is None:
                [encoded] = encoder.encode([text], _MOMENT_SECONDS)
            with self._store.read() as tx:
                is_behind = bool(likely and tx.rows("unembedded_among", ids=likely, limit=1))
            if is_behind:
                semantic.catch_up(encoder, _MOMENT_SECONDS, likely)
            with self._store.read() as tx:
                semantic.require_same_model(tx, encoder)
                best = semantic.rank_hybrid(tx, text, (encoder, encoded), selection, limit)
                closest = semantic.rank_by_meaning(tx, encoded, selection, 4 * limit)
        except ModelUnavailable:
            return None
        cosines = {ranked.id: ranked.strength for ranked in closest}
        return {ranked.id: cosines.get(ranked.id, 0.0) for ranked in best}

    def measure_similarity(
        self, tx: Transaction, entry_id: int, other_ids: Sequence[int]
    ) -> dict[int, float]:
        """Return one entry's cosine with each other that has vectors, if the model is loaded."""
        if not (other_ids and self.model.encoder):
            return {}
        cosines = self._load_semantic().measure_similarity(tx, entry_id, other_ids)
        return {other: self.calibration.scale_cosine(cosine) for other, cosine in cosines.items()}

    def update_clues(self, tx: Transaction, before: Entry | None, after: Entry) -> None:
        """Keep `find_similar_wording` in step with a new entry, or a change of status or scope."""
        rare_terms.update_clues(tx, self._index, before, after)

    def try_to_embed(self, entry_ids: Sequence[int]) -> None:
        """Embed these entries if the model is available, without waiting for the whole queue."""
        seconds = min(_CATCH_UP_SECONDS, 0.1 + _SECONDS_PER_ENTRY * len(entry_ids))
        with suppress(ModelUnavailable):
            self.load_and_catch_up(seconds, entry_ids)

    def embed_all(self, advance: Callable[[int], None], *, afresh: bool = False) -> None:
        """Download the model if need be, and embed every queued entry, or all if `afresh`.

        `advance` is called with the size of each batch that is saved. After a change of model, this
        leaves the queue to the background process and raises `ModelChanged`, unless `afresh`.
        """
        encoder = self.model.wait_until_loaded(download=True)
        if not afresh:
            self.check_model()
        self._load_semantic().embed_all(encoder, advance, afresh=afresh)
        self._have_long_turns_finished()

    def reembed(self) -> bool:
        """Do the background process's work, and return False if new settings cut it short."""
        assert self._change
        encoder = self.model.wait_until_loaded(download=True)
        return self._load_semantic().reembed(encoder, self._change)

    def check_model(self) -> str:
        """Return the model's name, or raise `ModelUnavailable` if this ledger cannot use it."""
        encoder = self.model.wait_briefly()
        with self._store.read() as tx:
            self._require_same_model(tx, encoder)
            if self._change and reembedding.is_unfinished(tx):
                self._change.wake()
                raise ModelChanging(reembedding.IN_BACKGROUND)
        return encoder.name

    def _require_same_model(self, tx: Transaction, encoder: "Encoder") -> None:
        """Raise `ModelChanged` if the vectors are another model's, and start any change due."""
        semantic = self._load_semantic()
        try:
            semantic.require_same_model(tx, encoder)
        except ModelChanged as error:
            if not (self._change and semantic.may_change_model(tx, encoder, self._change)):
                raise
            self._change.wake()
            raise ModelChanging(reembedding.IN_BACKGROUND) from error

    def _have_long_turns_finished(self) -> None:
        """Wake the background process if an import has left it the rest of some long turns."""
        self._has_looked_for_long_turns = True
        with self._store.read() as tx:
            if self._change and long_turns.read_waiting(tx):
                self._change.wake()

    def _fetch_new_model(self) -> bool:
        """Start the background process if it has a model to download, and return whether so."""
        if not (self._change and self.model.settings.enabled):
            return False
        with self._store.read() as tx:
            if not self._change.needs_download(tx):
                return False
        self._change.wake()
        return True

    def _rank_by_keyword(
        self,
        tx: Transaction,
        words: list[SearchWord],
        selection: Selection,
        limit: int,
        *,
        every: bool,
    ) -> list[Ranked]:
        matches = self._index.matches(tx, words, selection, limit, every=every)
        if not matches:
            return []
        best_id, best_bm25 = matches[0]
        # BM25 has no scale of its own, so the best match is judged by how much of the query it has.
        best_terms = set(terms.index_terms(tx.entry(best_id).text))
        share = sum(not best_terms.isdisjoint(word.terms) for word in words) / len(words)
        return [
            Ranked(entry_id, {"keywords": share * bm25 / best_bm25}, share)
            for entry_id, bm25 in matches
        ]

    def _load_semantic(self) -> "SemanticSearch":
        """Return the half of search that uses vectors, and make it on the first call."""
        with self._semantic_lock:
            if self._semantic is None:
                from brainconnect.core.search.semantic import SemanticSearch  # Slow: NumPy.

                self._semantic = SemanticSearch(self._store)
            return self._semantic


def _find_embedded_ahead(text: str, encoder: "Encoder") -> "Encoded | None":
    """Return the vectors that `embed_ahead` made, if they are of this text and by this encoder."""
    ahead = _embedded_ahead.get()
    return ahead[2] if ahead and ahead[:2] == (text, encoder) else None
