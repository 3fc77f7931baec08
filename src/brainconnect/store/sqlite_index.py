"""Text search and vectors on SQLite: the part of the store that differs between databases."""

import os
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from brainconnect.domain.selection import Selection
from brainconnect.domain.word import Word
from brainconnect.store.transaction import Row, Transaction


class Version(NamedTuple):
    """How far the ledger and its indexes have got. What a process caches follows from this."""

    # Changes when an index is rebuilt or purged, so that nothing cached still holds.
    generation: str
    last_event: int
    last_entry: int
    last_vector: int


class SqliteIndex:
    """Long lists of ids come back as one comma-separated text, which is many times faster to
    read than a row for each."""

    name = "sqlite_fts"

    def put_terms(self, tx: Transaction, entry_id: int, terms: Sequence[str]) -> None:
        tx.select(
            "INSERT OR REPLACE INTO entry_terms (rowid, terms) VALUES (:id, :terms)",
            id=entry_id,
            terms=" ".join(terms),
        )

    def put_vectors(
        self,
        tx: Transaction,
        entry_id: int,
        vectors: Sequence[bytes],
        sketches: Sequence[bytes],
        token_signs: bytes,
    ) -> None:
        for vector, bits in zip(vectors, sketches, strict=True):
            tx.select(
                """INSERT INTO vectors (entry_id, vector) VALUES (:id, :vector);
                INSERT INTO sketches VALUES (last_insert_rowid(), :id, :bits)""",
                id=entry_id,
                vector=vector,
                bits=bits,
            )
        tx.select("INSERT INTO token_signs VALUES (:id, :signs)", id=entry_id, signs=token_signs)

    def put_clues(self, tx: Transaction, entry_id: int, scope: str, clues: Iterable[str]) -> None:
        tx.select(
            "INSERT OR IGNORE INTO clues SELECT value, :scope, :id FROM json_each(:clues)",
            id=entry_id,
            scope=_hashed(scope),
            clues=str([_hashed(clue) for clue in clues]),
        )

    def drop_clues(self, tx: Transaction, entry_id: int, scope: str, clues: Iterable[str]) -> None:
        tx.select(
            "DELETE FROM clues WHERE clue IN :clues AND scope = :scope AND entry_id = :id",
            id=entry_id,
            scope=_hashed(scope),
            clues=[_hashed(clue) for clue in clues],
        )

    def clear_vectors(self, tx: Transaction) -> None:
        tx.select("DELETE FROM vectors; DELETE FROM sketches; DELETE FROM token_signs")
        self.outdate_caches(tx)

    def erase(self, tx: Transaction, entry_id: int) -> None:
        # A deletion only marks the row; its terms go when the index is merged.
        tx.select(
            """DELETE FROM sketches WHERE id IN (SELECT id FROM vectors WHERE entry_id = :id);
            DELETE FROM vectors WHERE entry_id = :id;
            DELETE FROM token_signs WHERE entry_id = :id;
            DELETE FROM clues WHERE entry_id = :id;
            DELETE FROM entry_terms WHERE rowid = :id;
            INSERT INTO entry_terms (entry_terms) VALUES ('optimize')""",
            id=entry_id,
        )
        self.outdate_caches(tx)

    def outdate_caches(self, tx: Transaction) -> None:
        tx.run("set_meta", name="generation", value=os.urandom(8).hex())

    def version(self, tx: Transaction) -> Version:
        [row] = tx.select(
            """SELECT coalesce((SELECT value FROM meta WHERE name = 'generation'), ''),
                coalesce((SELECT max(seq) FROM events), 0),
                coalesce((SELECT max(id) FROM entries), 0),
                coalesce((SELECT max(id) FROM sketches), 0)"""
        )
        return Version._make(row)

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
        if every:
            match = " AND ".join(_either_form(word) for word in words)
        else:
            match = " OR ".join(_quoted(term) for word in words for term in word.terms)
        return tx.select(
            """SELECT e.id, -bm25(entry_terms) FROM entry_terms CROSS JOIN entries e
            ON e.id = entry_terms.rowid WHERE entry_terms MATCH :match AND {selection}
            ORDER BY 2 DESC, 1 DESC LIMIT :limit""",
            selection,
            match=match,
            limit=limit,
        )

    def with_clues(
        self, tx: Transaction, clues: Iterable[str], scopes: Iterable[str] | None, most: int
    ) -> list[list[int]]:
        """For each clue, at most `most` entries that have it, in these scopes or in any."""
        in_scope = "" if scopes is None else "AND scope IN :scopes"
        rows = tx.select(
            f"""SELECT (SELECT group_concat(entry_id) FROM (
                SELECT entry_id FROM clues WHERE clue = wanted.value {in_scope}
                ORDER BY scope DESC, entry_id DESC LIMIT :most
            )) FROM json_each(:clues) wanted""",
            clues=str([_hashed(clue) for clue in clues]),
            scopes=[_hashed(scope) for scope in scopes or ()],
            most=most,
        )
        return [list(map(int, ids.split(","))) for (ids,) in rows if ids]

    def with_term(self, tx: Transaction, term: str, after: int) -> str:
        return _ids(
            tx.select(
                """SELECT group_concat(rowid) FROM entry_terms
                WHERE entry_terms MATCH :match AND rowid > :after""",
                match=_quoted(term),
                after=after,
            )
        )

    def selected(self, tx: Transaction, selection: Selection, among: str | None = None) -> str:
        if among is None:
            return _ids(
                tx.select("SELECT group_concat(id) FROM entries e WHERE {selection}", selection)
            )
        return _ids(
            tx.select(
                """SELECT group_concat(e.id) FROM json_each(:ids) CROSS JOIN entries e NOT INDEXED
                ON e.id = value WHERE {selection}""",
                selection,
                ids=f"[{among}]",
            )
        )

    def changed(self, tx: Transaction, after_event: int, start: str, end: str) -> str:
        """Entries with a later event, or whose validity starts or ends between the two moments."""
        return _ids(
            tx.select(
                """SELECT group_concat(id) FROM (
                    SELECT entry_id AS id FROM events NOT INDEXED WHERE seq > :after
                    UNION ALL SELECT id FROM entries
                    WHERE valid_from > :start AND valid_from <= :end
                    UNION ALL SELECT id FROM entries
                    WHERE valid_until > :start AND valid_until <= :end
                )""",
                after=after_event,
                start=start,
                end=end,
            )
        )

    def dated(self, tx: Transaction, start: str, end: str) -> str:
        """Entries that were said, or became true, between the two moments."""
        return _ids(
            tx.select(
                """SELECT group_concat(id) FROM (
                    SELECT id FROM entries WHERE occurred_at >= :start AND occurred_at < :end
                    UNION ALL SELECT id FROM entries
                    WHERE valid_from >= :start AND valid_from < :end
                )""",
                start=start,
                end=end,
            )
        )

    def sketches(self, tx: Transaction, after: int, until: int) -> tuple[str, str, bytes]:
        """A range of sketches: their own ids, their entries' ids, and their bits end to end."""
        [(ids, entry_ids, bits)] = tx.select(
            """SELECT group_concat(id), group_concat(entry_id), CAST(group_concat(bits, '') AS BLOB)
            FROM sketches WHERE id > :after AND id <= :until""",
            after=after,
            until=until,
        )
        return ids or "", entry_ids or "", bits or b""

    def vectors_by_id(self, tx: Transaction, ids: Sequence[int]) -> list[tuple[int, bytes]]:
        return tx.select("SELECT entry_id, vector FROM vectors WHERE id IN :ids", ids=ids)

    def vectors_of(self, tx: Transaction, entry_ids: Sequence[int]) -> list[tuple[int, bytes]]:
        return tx.select(
            "SELECT entry_id, vector FROM vectors WHERE entry_id IN :ids", ids=entry_ids
        )

    def rescoring_rows(self, tx: Transaction, ids: Sequence[int]) -> list[Row]:
        """Each entry's id, token signs, ends of text, times, and place in its thread."""
        return tx.select(
            """SELECT e.id, t.signs, substr(e.text, 1, 40), substr(e.text, -60), e.occurred_at,
                e.valid_from, e.valid_until, e.scope || ' ' || e.thread,
                (SELECT max(id) FROM entries INDEXED BY entries_by_thread
                    WHERE thread = e.thread AND scope = e.scope AND id < e.id),
                (SELECT min(id) FROM entries INDEXED BY entries_by_thread
                    WHERE thread = e.thread AND scope = e.scope AND id > e.id)
            FROM entries e LEFT JOIN token_signs t ON t.entry_id = e.id WHERE e.id IN :ids""",
            ids=ids,
        )


def _ids(rows: list[Row]) -> str:
    return rows[0][0] or ""


def _hashed(text: str) -> int:
    # A collision only offers one more candidate, which the ledger then reads and turns away.
    return zlib.crc32(text.encode()) >> 1


def _quoted(term: str) -> str:
    """Quoted, a term is never search syntax."""
    return '"' + term.replace('"', '""') + '"'


def _either_form(word: Word) -> str:
    if not word.parts:
        return _quoted(word.whole)
    return f"({_quoted(word.whole)} OR ({' AND '.join(map(_quoted, word.parts))}))"
