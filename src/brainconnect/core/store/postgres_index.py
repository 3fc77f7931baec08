"""Text search and vectors on PostgreSQL: `tsvector` under GIN, and `halfvec` under HNSW."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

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

_LONGEST_LEXEME = 200
_POSITIONS_KEPT = 16
_MOST_HNSW_DIMENSIONS = 4_000
_MOST_EF_SEARCH = 1_000
# A walk no wider than its result strays among look-alike entries, and misses the best match.
_BREADTH = 4
# A step through the HNSW graph costs about this many exact comparisons.
_GRAPH_STEP_COST = 5
_VECTORS_AT_ONCE = 5_000


class PostgresIndex(SearchIndex):
    name = "postgres"

    def put_terms(self, tx: Transaction, entries: Iterable[tuple[int, Sequence[str]]]) -> None:
        tx.execute_many(
            """INSERT INTO entry_terms VALUES (:id, :length, CAST(:terms AS tsvector))
            ON CONFLICT (entry_id)
            DO UPDATE SET length = excluded.length, terms = excluded.terms""",
            ({"id": i, "length": len(terms), "terms": _document(terms)} for i, terms in entries),
        )

    def put_vectors(self, tx: Transaction, vectors: Iterable[Vector]) -> None:
        # Half precision holds a signed byte exactly, and a cosine does not depend on scale.
        tx.load("vectors", ("entry_id", "vector"), ((i, _literal(one)) for i, one in vectors))

    def put_clues(self, tx: Transaction, entry_id: int, scope: str, clues: Iterable[str]) -> None:
        tx.select(
            """INSERT INTO clues SELECT unnest(CAST(:clues AS integer[])), :scope, :id
            ON CONFLICT DO NOTHING""",
            id=entry_id,
            scope=hash_to_int(scope),
            clues=_array(map(hash_to_int, clues)),
        )

    def prepare_vector_index(self, tx: Transaction, dimensions: int) -> None:
        if dimensions <= _MOST_HNSW_DIMENSIONS:
            tx.select(
                f"""SET LOCAL maintenance_work_mem = '512MB';
                SET LOCAL max_parallel_maintenance_workers = 0;
                CREATE INDEX IF NOT EXISTS vectors_by_meaning ON vectors
                USING hnsw ((CAST(vector AS halfvec({dimensions}))) halfvec_cosine_ops)"""
            )

    def clear_vectors(self, tx: Transaction) -> None:
        tx.run_exclusively("DROP INDEX IF EXISTS vectors_by_meaning; TRUNCATE vectors, token_signs")
        self.invalidate_caches(tx)

    def erase(self, tx: Transaction, entry_id: int) -> None:
        for table in ("vectors", "token_signs", "clues", "entry_terms"):
            tx.select(f"DELETE FROM {table} WHERE entry_id = :id", id=entry_id)
        self.invalidate_caches(tx)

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
            terms=list(dict.fromkeys(_lexeme(term) for word in words for term in word.terms)),
            all=" & ".join(map(_either_form, words)),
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
            clues=_array(map(hash_to_int, clues)),
            scopes=_array(map(hash_to_int, scopes or ())),
        )
        return [ids for (ids,) in rows if ids]

    def find_by_term(self, tx: Transaction, term: str, after: int) -> str:
        # A process that is catching up asks about a few new entries, where GIN would read them all.
        way = "terms @@ CAST(:term AS tsquery)"
        if after:
            way = "ts_match_vq(terms, CAST(:term AS tsquery)) AND entry_id > :after"
        return read_id_list(
            tx.select(
                f"SELECT string_agg(CAST(entry_id AS text), ',') FROM entry_terms WHERE {way}",
                term=_lexeme(term),
                after=after,
            )
        )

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

    def nearest(
        self, tx: Transaction, vector: bytes, selection: Selection, size: int, count: int
    ) -> list[Vector]:
        """The `count` windows closest to a vector, among the `size` entries of a selection."""
        length, values = len(vector), {"vector": _literal(vector), "count": count}
        [(total, *_)] = tx.select(
            """SELECT (SELECT max(id) FROM entries), set_config('hnsw.ef_search', :breadth, true),
                set_config('hnsw.iterative_scan', 'relaxed_order', true)""",
            breadth=str(min(_BREADTH * count, _MOST_EF_SEARCH)),
        )
        if length <= _MOST_HNSW_DIMENSIONS and _GRAPH_STEP_COST * count * total < size * size:
            # The filter is a subquery, so that the planner has no join to put in the graph's place.
            found = _vectors(
                tx.select(
                    f"""SELECT entry_id, halfvec_send(vector) FROM vectors v
                    WHERE (SELECT {{selection}} FROM entries e WHERE e.id = v.entry_id)
                    ORDER BY CAST(vector AS halfvec({length})) <=> CAST(:vector AS halfvec)
                    LIMIT :count""",
                    selection,
                    **values,
                )
            )
            # The walk gives up if the selection lies far from the query, or is a small share.
            if len(found) == count:
                return found
        return _vectors(
            tx.select(
                """SELECT entry_id, halfvec_send(vector) FROM (
                    SELECT v.* FROM entries e JOIN vectors v ON v.entry_id = e.id WHERE {selection}
                    ORDER BY vector <=> CAST(:vector AS halfvec), v.id LIMIT :count
                ) closest""",
                selection,
                **values,
            )
        )

    def nearest_among(
        self, tx: Transaction, vector: bytes, entry_ids: Sequence[int], count: int
    ) -> list[Vector]:
        return _vectors(
            tx.select(
                """SELECT entry_id, halfvec_send(vector) FROM vectors
                WHERE entry_id = ANY(CAST(:ids AS integer[]))
                ORDER BY vector <=> CAST(:vector AS halfvec), id LIMIT :count""",
                ids=_array(entry_ids),
                vector=_literal(vector),
                count=count,
            )
        )

    def read_vectors(self, tx: Transaction, entry_ids: Sequence[int]) -> list[Vector]:
        return _vectors(
            tx.select(
                """SELECT entry_id, halfvec_send(vector) FROM vectors
                WHERE entry_id = ANY(CAST(:ids AS integer[])) ORDER BY entry_id, id""",
                ids=_array(entry_ids),
            )
        )

    def all_vectors(self, tx: Transaction) -> Iterator[Vector]:
        page = "SELECT entry_id, halfvec_send(vector), id FROM vectors WHERE id > :after"
        after = 0
        while rows := tx.select(f"{page} ORDER BY id LIMIT {_VECTORS_AT_ONCE}", after=after):
            yield from _vectors(rows)
            after = rows[-1][2]

    def rescoring_rows(self, tx: Transaction, ids: Sequence[int]) -> list[Row]:
        return tx.select(
            """SELECT e.id, (SELECT signs FROM token_signs WHERE entry_id = e.id),
                left(e.text, 40), right(e.text, 60), e.occurred_at,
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
            ids=_array(ids),
        )


def _array(numbers: Iterable[int]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"


def _literal(vector: bytes) -> str:
    return str(array("b", vector).tolist())


def _vectors(rows: list[Row]) -> list[Vector]:
    if not rows:
        return []
    import numpy as np

    halves = np.frombuffer(b"".join(row[1] for row in rows), dtype=">f2").reshape(len(rows), -1)
    # Each value starts with its length and a spare field.
    packed = halves[:, 2:].astype(np.int8)
    return [(row[0], vector.tobytes()) for row, vector in zip(rows, packed, strict=True)]


def _lexeme(term: str) -> str:
    """Quoted, a term is never search syntax."""
    return "'" + term[:_LONGEST_LEXEME].replace("\\", "\\\\").replace("'", "''") + "'"


def _document(terms: Sequence[str]) -> str:
    # Only how often a term occurs is read from its positions.
    counts: dict[str, int] = defaultdict(int)
    for term in filter(None, terms):
        counts[_lexeme(term)] += 1
    return " ".join(
        f"{lexeme}:{','.join(map(str, range(1, min(count, _POSITIONS_KEPT) + 1)))}"
        for lexeme, count in counts.items()
    )


def _either_form(word: SearchWord) -> str:
    if not word.parts:
        return _lexeme(word.whole)
    return f"({_lexeme(word.whole)} | ({' & '.join(map(_lexeme, word.parts))}))"
