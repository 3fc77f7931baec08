"""`SearchIndex`, the interface to the keyword and vector indexes, which differ by database.

An entry is indexed by its terms (stemmed words), by one vector for each window (a piece that the
model can read at once), and by its clues (words and word pairs, for finding conflicts). Each
vector also has a "sketch" of its sign bits, and each process scans those in memory.
"""

import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import Row, Transaction

# An entry's id, and one window's vector with a signed byte for each dimension.
Vector = tuple[int, bytes]


class SearchWord(NamedTuple):
    """A stemmed word. An identifier such as `getUser` also has `parts`.

    A text matches the word if it has the `whole`, or all of the `parts`.
    """

    whole: str
    parts: tuple[str, ...] = ()
    # Whether it is a stop word, such as "the".
    stop: bool = False

    @property
    def terms(self) -> tuple[str, ...]:
        """The index terms that stand for this word."""
        return (self.whole, *self.parts)

    def is_among(self, terms: Container[str]) -> bool:
        """Return whether a text with these terms matches the word."""
        return self.whole in terms or (
            bool(self.parts) and all(part in terms for part in self.parts)
        )


class IndexVersion(NamedTuple):
    """How far the ledger and its indexes have got, which tells a cache what it lacks."""

    # Changes when an index is rebuilt or something is erased, which invalidates every cache.
    generation: str
    last_event: int
    last_entry: int
    last_vector: int


class SearchIndex(ABC):
    """One database's indexes of terms, vectors and clues.

    A method that finds many entries returns their ids as one comma-separated string, which is many
    times faster to read than a row for each.
    """

    name: str

    @abstractmethod
    def put_terms(self, tx: Transaction, entries: Iterable[tuple[int, Sequence[str]]]) -> None:
        """Set each entry's terms, in place of any that it had."""

    @abstractmethod
    def put_vectors(self, tx: Transaction, vectors: Iterable[Vector]) -> None:
        """Store the vectors of entries' windows."""

    @abstractmethod
    def put_clues(self, tx: Transaction, entry_id: int, scope: str, clues: Iterable[str]) -> None:
        """Store an entry's clues under its scope."""

    @abstractmethod
    def clear_vectors(self, tx: Transaction) -> None:
        """Delete every vector, and all that was derived from them."""

    @abstractmethod
    def erase(self, tx: Transaction, entry_ids: Sequence[int]) -> None:
        """Remove entries from every index. Their terms may stay on disk until `compact`."""

    @abstractmethod
    def compact(self, tx: Transaction) -> None:
        """Drop what the keyword index still holds of erased entries. This rewrites all of it."""

    @abstractmethod
    def count_unindexed(self, tx: Transaction) -> int:
        """Count the entries that lack terms, or lack vectors and are not queued for them."""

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
        """Return the ids and BM25 scores of the best entries with any word, or with `every` one.

        A term's rarity is counted among these matches. The database's own count would let a score
        reveal which words occur in scopes that the caller may not see.
        """

    @abstractmethod
    def find_by_clues(
        self, tx: Transaction, clues: Iterable[str], scopes: Iterable[str] | None, most: int
    ) -> list[list[int]]:
        """For each clue, return at most `most` entries that have it, in these scopes or in any."""

    @abstractmethod
    def find_by_terms(self, tx: Transaction, after: Mapping[str, int]) -> dict[str, str]:
        """Return, for each term in `after`, the entries that have it and are above its id there."""

    @abstractmethod
    def selected(self, tx: Transaction, selection: Selection, among: str | None = None) -> str:
        """Return the ids that a selection admits, out of the comma-separated `among` if given."""

    @abstractmethod
    def sketches(self, tx: Transaction, after: int, until: int) -> tuple[str, str, bytes]:
        """Return the sketches in a range of ids: those ids, their entries' ids, and their bits."""

    @abstractmethod
    def vectors_by_id(self, tx: Transaction, ids: Sequence[int]) -> list[tuple[int, bytes]]:
        """Return vectors by their own ids, which their sketches share, each after that id."""

    @abstractmethod
    def read_vectors(self, tx: Transaction, entry_ids: Sequence[int]) -> list[Vector]:
        """Return the vectors of these entries."""

    @abstractmethod
    def all_vectors(self, tx: Transaction) -> Iterator[Vector]:
        """Yield every stored vector."""

    @abstractmethod
    def rescoring_rows(self, tx: Transaction, ids: Sequence[int]) -> list[Row]:
        """Return what ranking needs to know of each entry.

        The columns are its id, its tokens' sign bits, the start, the end and the length of its
        text, `occurred_at`, `valid_from`, `valid_until`, its thread, and the previous and next
        entries in that thread.
        """

    def drop_clues(self, tx: Transaction, entry_id: int, scope: str, clues: Iterable[str]) -> None:
        """Delete the clues that `put_clues` stored."""
        hashes = [hash_to_int(clue) for clue in clues]
        tx.run("drop_clues", id=entry_id, scope=hash_to_int(scope), clues=hashes)

    def invalidate_caches(self, tx: Transaction) -> None:
        """Make every process drop what it has cached of the indexes."""
        tx.run("set_meta", name="generation", value=os.urandom(8).hex())

    def version(self, tx: Transaction) -> IndexVersion:
        """Return the version of the indexes that this transaction sees."""
        return IndexVersion._make(tx.rows("index_version")[0])

    def changed(self, tx: Transaction, after_event: int, start: str, end: str) -> str:
        """Return the entries with a later event, or whose validity starts or ends in a period."""
        return tx.value("changed_entries", after=after_event, start=start, end=end) or ""

    def dated(self, tx: Transaction, start: str, end: str) -> str:
        """Return the entries that happened, or became true, in a period."""
        return tx.value("dated_entries", start=start, end=end) or ""

    def embedded_between(self, tx: Transaction, after: int, until: int) -> str:
        """Return the entries that the vectors in this range of ids belong to."""
        return tx.value("entries_of_vectors", after=after, until=until) or ""


def bm25_ranking_sql(hits: str) -> str:
    """Return SQL that ranks entries, given a query for each match's term, id and weight."""
    return f"""WITH hits AS MATERIALIZED ({hits}),
        rarities AS MATERIALIZED (
            SELECT term, ln(1 + ((SELECT count(DISTINCT id) FROM hits) + 0.5) / (count(*) + 0.5))
                / avg(weight) AS rarity
            FROM hits GROUP BY term
        )
        SELECT id, sum(weight * CAST(rarity AS float)) FROM hits JOIN rarities USING (term)
        GROUP BY id ORDER BY 2 DESC, 1 DESC LIMIT :limit"""


def read_id_list(rows: list[Row]) -> str:
    """Return the comma-separated ids that an aggregate query gave."""
    return rows[0][0] or ""


def hash_to_int(text: str) -> int:
    """Return the 31-bit hash under which a clue or a scope is indexed.

    A collision only adds a candidate, which the ledger then reads and discards.
    """
    return zlib.crc32(text.encode()) >> 1
