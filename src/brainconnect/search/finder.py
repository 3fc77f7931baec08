"""The door to search. Numeric libraries load only when a model is used."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import ModelUnavailable
from brainconnect.domain.selection import Selection
from brainconnect.search import terms
from brainconnect.search.model import ENDPOINT_WAIT_SECONDS, Model
from brainconnect.store.sqlite import SqliteStore
from brainconnect.store.transaction import Transaction

if TYPE_CHECKING:
    from brainconnect.search.encoder import Encoded, Encoder

# `exact` wants every word and no model. `semantic` goes by meaning alone.
Mode = Literal["hybrid", "semantic", "exact"]
Scored = list[tuple[int, float]]

_CATCH_UP_SECONDS = 3.0


@dataclass(frozen=True)
class Query:
    text: str
    mode: Mode
    meaning: "tuple[Encoder, Encoded] | None" = None
    # Why there is no meaning, when the mode asked for it.
    fallback: str | None = None


class Finder:
    def __init__(self, store: SqliteStore, model: Model) -> None:
        self._store = store
        self.model = model

    def get_ready(self) -> "Encoder":
        """Wait briefly for the model and embed recent entries. Call it outside a transaction."""
        encoder = self.model.soon()
        from brainconnect.search import vectors

        with self.model.watched():
            vectors.catch_up(self._store, encoder, _CATCH_UP_SECONDS)
        return encoder

    def prepare(self, text: str, mode: Mode) -> Query:
        """Do a query's slow part, outside a transaction."""
        if mode == "exact":
            return Query(text, mode)
        try:
            encoder = self.get_ready()
            with self.model.watched():
                [encoded] = encoder.encode([text], ENDPOINT_WAIT_SECONDS)
        except ModelUnavailable as error:
            return Query(text, mode, fallback=str(error))
        return Query(text, mode, (encoder, encoded))

    def checked(self, tx: Transaction, query: Query) -> Query:
        """The query without its meaning, if this view of the ledger has another model's vectors."""
        if query.meaning:
            from brainconnect.search import vectors

            try:
                vectors.require_same_model(tx, query.meaning[0])
            except ModelUnavailable as error:
                return Query(query.text, query.mode, fallback=str(error))
        return query

    def rank(self, tx: Transaction, query: Query, selection: Selection, limit: int) -> Scored:
        index = self._store.index
        words = terms.query_words(query.text)
        if not words:
            return []
        if query.meaning is None:
            found = index.matches(tx, words, selection, limit, every=query.mode == "exact")
            return [(entry_id, score / found[0][1]) for entry_id, score in found]
        from brainconnect.search import hybrid

        encoder, encoded = query.meaning
        if query.mode == "semantic":
            return list(hybrid.cosines(tx, index, encoded.windows[0], selection).items())[:limit]
        return hybrid.rank(tx, index, encoder, query.text, encoded, selection, limit)

    def similar(self, tx: Transaction, entry: Entry, selection: Selection, limit: int) -> list[int]:
        """Entries like this one: by meaning if the model is warm, then by shared words."""
        index = self._store.index
        words = terms.query_words(entry.text)[:64]
        found = [i for i, _ in index.matches(tx, words, selection, limit + 1, every=False)]
        if self.model.encoder and (own := index.vectors_of(tx, entry.id)):
            from brainconnect.search import hybrid, vectors

            near = hybrid.cosines(tx, index, vectors.unpack(own)[0], selection)
            found = [i for i, cosine in list(near.items())[: limit + 1] if cosine > 0.3] + found
        return [i for i in dict.fromkeys(found) if i != entry.id]

    def try_to_get_ready(self) -> None:
        with suppress(ModelUnavailable):
            self.get_ready()

    def embed_all(self, advance: Callable[[int], None], *, afresh: bool = False) -> None:
        """Fetch the model if need be, and embed everything that waits."""
        encoder = self.model.eventually(download=True)
        from brainconnect.search import vectors

        if afresh:
            vectors.start_over(self._store, encoder)
        vectors.embed_all(self._store, encoder, advance)

    def check_model(self) -> str:
        """Return the model's name, or raise why it cannot be used with this ledger."""
        encoder = self.model.soon()
        from brainconnect.search import vectors

        with self._store.read() as tx:
            vectors.require_same_model(tx, encoder)
        return encoder.name
