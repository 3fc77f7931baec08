"""A word as keyword search knows it."""

import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import Row, Transaction

# An entry's id, and one window's vector with a signed byte for each dimension.
Vector = tuple[int, bytes]


class SearchWord(NamedTuple):
    """A stemmed word. A text matches an identifier by its `whole`, or by all of its `parts`."""

    whole: str
    parts: tuple[str, ...] = ()
    stop: bool = False

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.whole, *self.parts)

    def is_among(self, terms: Container[str]) -> bool:
        """Return whether a text with these terms matches the word."""
        return self.whole in terms or (bool(self.parts) and all(p in terms for p in self.parts))


class IndexVersion(NamedTuple):
    """How far the ledger and its indexes have got. What a process caches follows from this."""

    # Changes when an index is rebuilt or purged, so that nothing cached still holds.
    generation: str
    last_event: int
    last_entry: int
    last_vector: int


class SearchIndex(ABC):
    """Long lists of ids come back as one comma-separated text, which is many times faster to
    read than a row for each."""

    name: str

    @abstractmethod
    def put_terms(self, tx: Transaction, entries: Iterable[tuple[int, Sequence[str]]]) -> None:
        """Set each entry's terms, in place of any that it had."""

    @abstractmethod
    def put_vectors(self, tx: Transaction, vectors: Iterable[Vector]) -> None: ...

    @abstractmethod
    def put_clues(
        self, tx: Transaction, entry_id: int, scope: str, clues: Iterable[str]
    ) -> None: ...

    @abstractmethod
    def prepare_vector_index(self, tx: Transaction, dimensions: int) -> None:
        """Get ready to search vectors of this length."""

    @abstractmethod
    def clear_vectors(self, tx: Transaction) -> None: ...

    @abstractmethod
    def erase(self, tx: Transaction, entry_id: int) -> None: ...

    @abstractmethod
    def count_unindexed(self, tx: Transaction) -> int:
        """How many entries lack their terms, or lack vectors and are not waiting for them."""

    @abstractmethod
    def matches(
        self,
        tx: Transaction,
        words: Sequence[SearchWord],
        selection: Selection,
        limit: int,
        *,
        every: bool,
    ) -> list[tuple[int, float]]:
        """The best entries by BM25 that have any of the words, or `every` one of them.

        A term's rarity is counted among these matches. The database's own count would let a
        score say which words occur in scopes that the caller may not see.
        """

    @abstractmethod
    def find_by_clues(
        self, tx: Transaction, clues: Iterable[str], scopes: Iterable[str] | None, most: int
    ) -> list[list[int]]:
        """For each clue, at most `most` entries that have it, in these scopes or in any."""

    @abstractmethod
    def find_by_term(self, tx: Transaction, term: str, after: int) -> str:
        """The entries after this id that hold a term."""

    @abstractmethod
    def selected(self, tx: Transaction, selection: Selection, among: str | None = None) -> str: ...

    @abstractmethod
    def read_vectors(self, tx: Transaction, entry_ids: Sequence[int]) -> list[Vector]: ...

    @abstractmethod
    def all_vectors(self, tx: Transaction) -> Iterator[Vector]: ...

    @abstractmethod
    def rescoring_rows(self, tx: Transaction, ids: Sequence[int]) -> list[Row]:
        """Each entry's id, token signs, ends of text, times, and place in its thread."""

    def drop_clues(self, tx: Transaction, entry_id: int, scope: str, clues: Iterable[str]) -> None:
        tx.run(
            "drop_clues", id=entry_id, scope=hash_to_int(scope), clues=list(map(hash_to_int, clues))
        )

    def invalidate_caches(self, tx: Transaction) -> None:
        tx.run("set_meta", name="generation", value=os.urandom(8).hex())

    def version(self, tx: Transaction) -> IndexVersion:
        return IndexVersion._make(tx.rows("index_version")[0])

    def changed(self, tx: Transaction, after_event: int, start: str, end: str) -> str:
        """Entries with a later event, or whose validity starts or ends between the two moments."""
        return tx.value("changed_entries", after=after_event, start=start, end=end) or ""

    def dated(self, tx: Transaction, start: str, end: str) -> str:
        """Entries that were said, or became true, between the two moments."""
        return tx.value("dated_entries", start=start, end=end) or ""

    def embedded_between(self, tx: Transaction, after: int, until: int) -> str:
        """The entries that a range of vectors belong to."""
        return tx.value("entries_of_vectors", after=after, until=until) or ""


def bm25_ranking_sql(hits: str) -> str:
    """Rank by the query `hits`, which gives a term, an id and a weight for each match."""
    return f"""WITH hits AS MATERIALIZED ({hits}),
        rarities AS MATERIALIZED (
            SELECT term, ln(1 + ((SELECT count(DISTINCT id) FROM hits) + 0.5) / (count(*) + 0.5))
                / avg(weight) AS rarity
            FROM hits GROUP BY term
        )
        SELECT id, sum(weight * CAST(rarity AS float)) FROM hits JOIN rarities USING (term)
        GROUP BY id ORDER BY 2 DESC, 1 DESC LIMIT :limit"""


def read_id_list(rows: list[Row]) -> str:
    return rows[0][0] or ""


def hash_to_int(text: str) -> int:
    # A collision only offers one more candidate, which the ledger then reads and turns away.
    return zlib.crc32(text.encode()) >> 1
