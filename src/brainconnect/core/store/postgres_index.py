"""Text search and vectors on PostgreSQL: `tsvector` under GIN, and `halfvec` with sign bits."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from brainconnect.core.model.selection import Selection
from brainconnect.core.store.index import (
    IndexVersion,
    SearchIndex,
    SearchWord,
    Vector,
    bm25_ranking_sql,
    hash_to_int,
    read_id_list,
)
from brainconnect.core.store.postgres_connection import SERVER_START
from brainconnect.core.store.statements import find_statement
from brainconnect.core.store.transaction import NO_LIMIT, Row, Transaction

_LONGEST_LEXEME = 200
_POSITIONS_KEPT = 16
_VECTORS_AT_ONCE = 5_000


class PostgresIndex(SearchIndex):
    """The search index on PostgreSQL.

    In these queries, `OFFSET 0` keeps the planner from flattening a subquery, and so fixes the
    order of the joins.
    """

    name = "postgres"

    def put_terms(self, tx: Transaction, entries: Iterable[tuple[int, Sequence[str]]]) -> None:
        tx.execute_many(
            """INSERT INTO entry_terms VALUES (:id, :length, CAST(:terms AS tsvector))
            ON CONFLICT (entry_id)
            DO UPDATE SET length = excluded.length, terms = excluded.terms""",
            (
                {"id": entry_id, "length": len(terms), "terms": _to_tsvector(terms)}
                for entry_id, terms in entries
            ),
        )

    def put_vectors(self, tx: Transaction, vectors: Iterable[Vector]) -> None:
        # Half precision holds a signed byte exactly, and a cosine does not depend on scale.
        rows = ((entry_id, _vector_literal(vector)) for entry_id, vector in vectors)
        tx.load("vectors", ("entry_id", "vector"), rows)

    def put_clues(self, tx: Transaction, entry_id: int, scope: str, clues: Iterable[str]) -> None:
        tx.select(
            """INSERT INTO clues SELECT unnest(CAST(:clues AS integer[])), :scope, :id
            ON CONFLICT DO NOTHING""",
            id=entry_id,
            scope=hash_to_int(scope),
            clues=_array_literal(map(hash_to_int, clues)),
        )

    def clear_vectors(self, tx: Transaction) -> None:
        tx.run_exclusively("TRUNCATE vectors, token_signs")
        self.invalidate_caches(tx)

    def erase(self, tx: Transaction, entry_ids: Sequence[int]) -> None:
        for table in ("vectors", "token_signs", "clues", "entry_terms"):
            tx.select(f"DELETE FROM {table} WHERE entry_id IN :ids", ids=entry_ids)
        self.invalidate_caches(tx)

    def compact(self, tx: Transaction) -> None:
        """Do nothing: `scrub` rewrites the table of terms."""

    def version(self, tx: Transaction) -> IndexVersion:
        """Return the indexes' version, whose generation also changes with the server.

        A standby that lagged, or a restored copy, gives ids that are cached to other entries.
        """
        [(server_start, generation, *newest_ids)] = tx.select(
            f"SELECT {SERVER_START}, * FROM ({find_statement('index_version')}) version"
        )
        return IndexVersion(f"{generation} {server_start}", *newest_ids)

    def count_unindexed(self, tx: Transaction) -> int:
        [(count,)] = tx.select(
            """SELECT count(*) FROM entries e
            LEFT JOIN entry_terms t ON t.entry_id = e.id
            LEFT JOIN (SELECT entry_id FROM vectors UNION SELECT entry_id FROM unembedded) v
                ON v.entry_id = e.id
            WHERE e.status <> 'erased' AND (t.entry_id IS NULL OR v.entry_id IS NULL)"""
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
        # ts_rank knows nothing of rarity or length, so it stands in for term frequency alone.
        has_all = "&& CAST(:all AS tsquery)" if every else ""
        return tx.select(
            bm25_ranking_sql(
                f"""SELECT term, id, ts_rank(terms, query)
                    / (1.3 + 0.9 * length / CAST(avg(length) OVER () AS float)) AS weight
                FROM unnest(CAST(:terms AS tsquery[])) WITH ORDINALITY AS q (query, term),
                LATERAL (SELECT * FROM entry_terms WHERE terms @@ (query {has_all}) OFFSET 0) t,
                LATERAL (
                    SELECT id FROM entries e WHERE id = entry_id AND {{selection}} OFFSET 0
                ) e"""
            ),
            selection,
            terms=list(dict.fromkeys(_quote_term(term) for word in words for term in word.terms)),
            all=" & ".join(map(_word_query, words)),
            limit=limit,
        )

    def find_by_clues(
        self, tx: Transaction, clues: Iterable[str], scopes: Iterable[str] | None, most: int
    ) -> list[list[int]]:
        in_scope = "" if scopes is None else "AND scope = ANY(CAST(:scopes AS integer[]))"
        rows = tx.select(
            f"""SELECT ARRAY(
                SELECT entry_id FROM clues WHERE clue = wanted {in_scope}
                ORDER BY scope DESC, entry_id DESC LIMIT {most:d}
            ) FROM unnest(CAST(:clues AS integer[])) wanted""",
            clues=_array_literal(map(hash_to_int, clues)),
            scopes=_array_literal(map(hash_to_int, scopes or ())),
        )
        return [ids for (ids,) in rows if ids]

    def find_by_terms(self, tx: Transaction, after: Mapping[str, int]) -> dict[str, str]:
        # A process that is catching up asks about a few new entries, where GIN would read them all.
        # The range's end makes the planner expect few.
        rows = tx.select(
            f"""SELECT CASE WHEN last = 0 THEN (
                SELECT string_agg(CAST(entry_id AS text), ',') FROM entry_terms WHERE terms @@ query
            ) ELSE (
                SELECT string_agg(CAST(entry_id AS text), ',') FROM entry_terms
                WHERE ts_match_vq(terms, query) AND entry_id > last AND entry_id <= {NO_LIMIT}
            ) END
            FROM unnest(
                (SELECT CAST(:terms AS tsquery[])), (SELECT CAST(:after AS integer[]))
            ) WITH ORDINALITY AS q (query, last, position) ORDER BY position""",
            terms=list(map(_quote_term, after)),
            after=_array_literal(after.values()),
        )
        return {term: ids or "" for term, (ids,) in zip(after, rows, strict=True)}

    def selected(self, tx: Transaction, selection: Selection, among: str | None = None) -> str:
        source = "entries e"
        if among is not None:
            source = "(SELECT * FROM entries WHERE id = ANY(CAST(:ids AS integer[])) OFFSET 0) e"
        return read_id_list(
            tx.select(
                f"SELECT string_agg(CAST(id AS text), ',') FROM {source} WHERE {{selection}}",
                selection,
                ids=f"{{{among}}}",
            )
        )

    def sketches(self, tx: Transaction, after: int, until: int) -> tuple[str, str, bytes]:
        [(ids, entry_ids, bits)] = tx.select(
            """SELECT string_agg(CAST(id AS text), ','), string_agg(CAST(entry_id AS text), ','),
                string_agg(bits, '')
            FROM (
                SELECT id, entry_id, bits FROM vectors WHERE id > :after AND id <= :until
                ORDER BY id
            ) sketches""",
            after=after,
            until=until,
        )
        return ids or "", entry_ids or "", bits or b""

    def vectors_by_id(self, tx: Transaction, ids: Sequence[int]) -> list[tuple[int, bytes]]:
        return _decode_vectors(
            tx.select(
                """SELECT id, halfvec_send(vector) FROM vectors
                WHERE id = ANY(CAST(:ids AS integer[]))""",
                ids=_array_literal(ids),
            )
        )

    def read_vectors(self, tx: Transaction, entry_ids: Sequence[int]) -> list[Vector]:
        return _decode_vectors(
            tx.select(
                """SELECT entry_id, halfvec_send(vector) FROM vectors
                WHERE entry_id = ANY(CAST(:ids AS integer[])) ORDER BY entry_id, id""",
                ids=_array_literal(entry_ids),
            )
        )

    def all_vectors(self, tx: Transaction) -> Iterator[Vector]:
        page = "SELECT entry_id, halfvec_send(vector), id FROM vectors WHERE id > :after"
        after = 0
        while rows := tx.select(f"{page} ORDER BY id LIMIT {_VECTORS_AT_ONCE}", after=after):
            yield from _decode_vectors(rows)
            after = rows[-1][2]

    def rescoring_rows(self, tx: Transaction, ids: Sequence[int]) -> list[Row]:
        return tx.select(
            """SELECT e.id, (SELECT signs FROM token_signs WHERE entry_id = e.id),
                left(e.text, 40), right(e.text, 60), length(e.text), e.occurred_at,
                e.valid_from, e.valid_until, e.scope || ' ' || e.thread,
                CASE WHEN e.thread IS NOT NULL THEN (
                    SELECT id FROM entries WHERE thread = e.thread AND scope = e.scope
                    AND (thread, scope, id) < (e.thread, e.scope, e.id) ORDER BY id DESC LIMIT 1
                ) END,
                CASE WHEN e.thread IS NOT NULL THEN (
                    SELECT id FROM entries WHERE thread = e.thread AND scope = e.scope
                    AND (thread, scope, id) > (e.thread, e.scope, e.id) ORDER BY id LIMIT 1
                ) END
            FROM entries e WHERE e.id = ANY(CAST(:ids AS integer[]))""",
            ids=_array_literal(ids),
        )


def _array_literal(numbers: Iterable[int]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"


def _vector_literal(vector: bytes) -> str:
    return str(array("b", vector).tolist())


def _decode_vectors(rows: list[Row]) -> list[Vector]:
    """Convert rows of an id and a binary `halfvec` to vectors of signed bytes."""
    if not rows:
        return []
    import numpy as np  # Slow to load, and needed only with an embedding model.

    halves = np.frombuffer(b"".join(row[1] for row in rows), dtype=">f2").reshape(len(rows), -1)
    # Each value starts with its length and a spare field.
    packed = halves[:, 2:].astype(np.int8)
    return [(row[0], vector.tobytes()) for row, vector in zip(rows, packed, strict=True)]


def _quote_term(term: str) -> str:
    """Quote a term as a lexeme, so that it is never read as search syntax."""
    return "'" + term[:_LONGEST_LEXEME].replace("\\", "\\\\").replace("'", "''") + "'"


def _to_tsvector(terms: Sequence[str]) -> str:
    """Return a `tsvector` literal. Its positions are made up, since only their number is used."""
    counts = Counter(_quote_term(term) for term in terms if term)
    lexemes = []
    for lexeme, count in counts.items():
        positions = range(1, min(count, _POSITIONS_KEPT) + 1)
        lexemes.append(f"{lexeme}:{','.join(map(str, positions))}")
    return " ".join(lexemes)


def _word_query(word: SearchWord) -> str:
    """Return a `tsquery` that matches a word whole, or by all of its parts."""
    if not word.parts:
        return _quote_term(word.whole)
    return f"({_quote_term(word.whole)} | ({' & '.join(map(_quote_term, word.parts))}))"
