"""Text search and vectors on SQLite: the part of the store that differs between databases."""

from collections.abc import Iterable, Sequence

from brainconnect.domain.selection import Selection
from brainconnect.domain.word import Word
from brainconnect.store.transaction import Transaction

_MATCHES = """
    SELECT e.id, -bm25(entry_terms) FROM entry_terms CROSS JOIN entries e
    ON e.id = entry_terms.rowid WHERE entry_terms MATCH :match AND {selection}
    ORDER BY 2 DESC, 1 DESC LIMIT :limit
"""


class SqliteIndex:
    name = "sqlite_fts"

    def put_terms(self, tx: Transaction, entry_id: int, terms: Sequence[str]) -> None:
        tx.select(
            "INSERT OR REPLACE INTO entry_terms (rowid, terms) VALUES (:id, :terms)",
            id=entry_id,
            terms=" ".join(terms),
        )

    def put_vectors(
        self, tx: Transaction, entry_id: int, vectors: Iterable[bytes], signs: bytes
    ) -> None:
        for vector in vectors:
            tx.select(
                "INSERT INTO vectors (entry_id, vector) VALUES (:id, :v)", id=entry_id, v=vector
            )
        tx.select("INSERT INTO token_signs VALUES (:id, :signs)", id=entry_id, signs=signs)

    def clear_vectors(self, tx: Transaction) -> None:
        tx.select("DELETE FROM vectors; DELETE FROM token_signs")

    def erase(self, tx: Transaction, entry_id: int) -> None:
        # A deletion only marks the row; its terms go when the index is merged.
        tx.select(
            """DELETE FROM vectors WHERE entry_id = :id;
            DELETE FROM token_signs WHERE entry_id = :id;
            DELETE FROM entry_terms WHERE rowid = :id;
            INSERT INTO entry_terms (entry_terms) VALUES ('optimize')""",
            id=entry_id,
        )

    def unindexed(self, tx: Transaction) -> int:
        """How many entries lack their terms, or lack vectors and are not waiting for them."""
        [(count,)] = tx.select(
            """SELECT count(*) FROM entries WHERE status <> 'erased' AND (
                id NOT IN (SELECT rowid FROM entry_terms)
                OR id NOT IN (SELECT entry_id FROM vectors UNION SELECT entry_id FROM unembedded)
            )"""
        )
        return int(count)

    def matches(
        self,
        tx: Transaction,
        words: Sequence[Word],
        selection: Selection,
        limit: int,
        *,
        every: bool,
    ) -> list[tuple[int, float]]:
        """The best entries by BM25 that have any of the words, or `every` one of them."""
        if not words:
            return []
        if every:
            match = " AND ".join(_either_form(word) for word in words)
        else:
            match = " OR ".join(_quoted(term) for word in words for term in word.terms)
        return tx.select(_MATCHES, selection, match=match, limit=limit)

    def frequency(self, tx: Transaction, term: str, selection: Selection) -> int:
        [(count,)] = tx.select(
            """SELECT count(*) FROM entry_terms CROSS JOIN entries e ON e.id = entry_terms.rowid
            WHERE entry_terms MATCH :match AND {selection}""",
            selection,
            match=_quoted(term),
        )
        return int(count)

    def vectors(self, tx: Transaction, selection: Selection) -> list[tuple[int, bytes]]:
        return tx.select(
            """SELECT e.id, v.vector FROM entries e JOIN vectors v ON v.entry_id = e.id
            WHERE {selection}""",
            selection,
        )

    def vectors_of(self, tx: Transaction, entry_id: int) -> list[bytes]:
        rows = tx.select("SELECT vector FROM vectors WHERE entry_id = :id", id=entry_id)
        return [vector for (vector,) in rows]

    def token_signs(self, tx: Transaction, ids: Sequence[int]) -> dict[int, bytes]:
        return dict(tx.select("SELECT * FROM token_signs WHERE entry_id IN :ids", ids=ids))


def _quoted(term: str) -> str:
    """Quoted, a term is never search syntax."""
    return '"' + term.replace('"', '""') + '"'


def _either_form(word: Word) -> str:
    if not word.parts:
        return _quoted(word.whole)
    return f"({_quoted(word.whole)} OR ({' AND '.join(map(_quoted, word.parts))}))"
