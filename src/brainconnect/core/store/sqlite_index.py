"""Text search and vectors on SQLite: terms in an FTS5 table, and vectors in blobs."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from brainconnect.core.model.selection import Selection
from brainconnect.core.store.index import (
    SearchIndex,
    SearchWord,
    Vector,
    bm25_ranking_sql,
    hash_to_int,
    read_id_list,
)
from brainconnect.core.store.transaction import Row, Transaction


class SqliteIndex(SearchIndex):
    """The search index on SQLite."""

    name = "sqlite_fts"

    def put_terms(self, tx: Transaction, entries: Iterable[tuple[int, Sequence[str]]]) -> None:
        tx.execute_many(
            "INSERT OR REPLACE INTO entry_terms (rowid, terms) VALUES (:id, :terms)",
            ({"id": entry_id, "terms": " ".join(terms)} for entry_id, terms in entries),
        )

    def put_vectors(self, tx: Transaction, vectors: Iterable[Vector]) -> None:
        tx.execute_many(
            """INSERT INTO vectors (entry_id, vector) VALUES (:id, :vector);
            INSERT INTO sketches VALUES (last_insert_rowid(), :id, :bits)""",
            (
                {"id": entry_id, "vector": vector, "bits": _make_sketch(vector)}
                for entry_id, vector in vectors
            ),
        )

    def put_clues(self, tx: Transaction, entry_id: int, scope: str, clues: Iterable[str]) -> None:
        tx.select(
            "INSERT OR IGNORE INTO clues SELECT value, :scope, :id FROM json_each(:clues)",
            id=entry_id,
            scope=hash_to_int(scope),
            clues=str([hash_to_int(clue) for clue in clues]),
        )

    def clear_vectors(self, tx: Transaction) -> None:
        tx.run_exclusively("DELETE FROM vectors; DELETE FROM sketches; DELETE FROM token_signs")
        self.invalidate_caches(tx)

    def erase(self, tx: Transaction, entry_ids: Sequence[int]) -> None:
        tx.select(
            """DELETE FROM sketches WHERE id IN (SELECT id FROM vectors WHERE entry_id IN :ids);
            DELETE FROM vectors WHERE entry_id IN :ids;
            DELETE FROM token_signs WHERE entry_id IN :ids;
            DELETE FROM clues WHERE entry_id IN :ids;
            DELETE FROM entry_terms WHERE rowid IN :ids""",
            ids=entry_ids,
        )
        self.invalidate_caches(tx)

    def compact(self, tx: Transaction) -> None:
        # A deletion only marks the row; its terms go when the index is merged.
        tx.select("INSERT INTO entry_terms (entry_terms) VALUES ('optimize')")

    def count_unindexed(self, tx: Transaction) -> int:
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
        words: Sequence[SearchWord],
        selection: Selection,
        limit: int,
        *,
        every: bool,
    ) -> list[tuple[int, float]]:
        # The plus keeps FTS5 from looking each id up anew, which would recount the term each time.
        has_all = "AND +entry_terms.rowid IN (SELECT rowid FROM entry_terms(:all))" if every else ""
        terms = dict.fromkeys(_quote_term(term) for word in words for term in word.terms)
        return tx.select(
            bm25_ranking_sql(
                f"""SELECT q.key AS term, e.id, -bm25(entry_terms) AS weight
                FROM json_each(:terms) q CROSS JOIN entry_terms CROSS JOIN entries e
                WHERE entry_terms MATCH q.value {has_all}
                    AND e.id = +entry_terms.rowid AND {{selection}}"""
            ),
            selection,
            terms=json.dumps(list(terms)),
            all=" AND ".join(map(_word_query, words)),
            limit=limit,
        )

    def find_by_clues(
        self, tx: Transaction, clues: Iterable[str], scopes: Iterable[str] | None, most: int
    ) -> list[list[int]]:
        in_scope = "" if scopes is None else "AND scope IN :scopes"
        rows = tx.select(
            f"""SELECT (SELECT group_concat(entry_id) FROM (
                SELECT entry_id FROM clues WHERE clue = wanted.value {in_scope}
                ORDER BY scope DESC, entry_id DESC LIMIT :most
            )) FROM json_each(:clues) wanted""",
            clues=str([hash_to_int(clue) for clue in clues]),
            scopes=[hash_to_int(scope) for scope in scopes or ()],
            most=most,
        )
        return [list(map(int, ids.split(","))) for (ids,) in rows if ids]

    def find_by_terms(self, tx: Transaction, after: Mapping[str, int]) -> dict[str, str]:
        rows = tx.select(
            """SELECT (
                SELECT group_concat(rowid) FROM entry_terms
                WHERE entry_terms MATCH (q.value ->> 0) AND rowid > q.value ->> 1
            ) FROM json_each(:terms) q ORDER BY q.key""",
            terms=json.dumps([(_quote_term(term), last) for term, last in after.items()]),
        )
        return {term: ids or "" for term, (ids,) in zip(after, rows, strict=True)}

    def selected(self, tx: Transaction, selection: Selection, among: str | None = None) -> str:
        if among is None:
            return read_id_list(
                tx.select("SELECT group_concat(id) FROM entries e WHERE {selection}", selection)
            )
        return read_id_list(
            tx.select(
                """SELECT group_concat(e.id) FROM json_each(:ids) CROSS JOIN entries e NOT INDEXED
                ON e.id = value WHERE {selection}""",
                selection,
                ids=f"[{among}]",
            )
        )

    def sketches(self, tx: Transaction, after: int, until: int) -> tuple[str, str, bytes]:
        [(ids, entry_ids, bits)] = tx.select(
            """SELECT group_concat(id), group_concat(entry_id), CAST(group_concat(bits, '') AS BLOB)
            FROM sketches WHERE id > :after AND id <= :until""",
            after=after,
            until=until,
        )
        return ids or "", entry_ids or "", bits or b""

    def vectors_by_id(self, tx: Transaction, ids: Sequence[int]) -> list[tuple[int, bytes]]:
        return tx.select("SELECT id, vector FROM vectors WHERE id IN :ids", ids=ids)

    def read_vectors(self, tx: Transaction, entry_ids: Sequence[int]) -> list[Vector]:
        return tx.select(
            "SELECT entry_id, vector FROM vectors WHERE entry_id IN :ids", ids=entry_ids
        )

    def all_vectors(self, tx: Transaction) -> Iterator[Vector]:
        return tx.stream("vectors", ("entry_id", "vector"))

    def rescoring_rows(self, tx: Transaction, ids: Sequence[int]) -> list[Row]:
        return tx.select(
            """SELECT e.id, t.signs, substr(e.text, 1, 40), substr(e.text, -60), length(e.text),
                e.occurred_at, e.valid_from, e.valid_until, e.scope || ' ' || e.thread,
                (SELECT max(id) FROM entries INDEXED BY entries_by_thread
                    WHERE thread = e.thread AND scope = e.scope AND id < e.id),
                (SELECT min(id) FROM entries INDEXED BY entries_by_thread
                    WHERE thread = e.thread AND scope = e.scope AND id > e.id)
            FROM entries e LEFT JOIN token_signs t ON t.entry_id = e.id WHERE e.id IN :ids""",
            ids=ids,
        )


def _make_sketch(vector: bytes) -> bytes:
    """Return a vector's signs, one bit for each dimension, padded to whole 64-bit words."""
    import numpy as np  # Slow to load, and needed only with an embedding model.

    bits = np.packbits(np.frombuffer(vector, dtype=np.int8) > 0).tobytes()
    return bits + bytes(-len(bits) % 8)


def _quote_term(term: str) -> str:
    """Quote a term, so that it is never read as search syntax."""
    return '"' + term.replace('"', '""') + '"'


def _word_query(word: SearchWord) -> str:
    """Return an FTS5 query that matches a word whole, or by all of its parts."""
    if not word.parts:
        return _quote_term(word.whole)
    return f"({_quote_term(word.whole)} OR ({' AND '.join(map(_quote_term, word.parts))}))"
