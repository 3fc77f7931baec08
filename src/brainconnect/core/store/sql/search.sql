-- What search needs that is the same on both databases: the embedding queue, cache versions and the
-- `meta` table. The rest is in sqlite_index.py and postgres_index.py.

-- The fields of `IndexVersion`.
-- name: index_version
SELECT coalesce((SELECT value FROM meta WHERE name = 'generation'), ''),
    coalesce((SELECT max(seq) FROM events), 0),
    coalesce((SELECT max(id) FROM entries), 0),
    coalesce((SELECT max(id) FROM vectors), 0);

-- The entries that a cached selection may now judge differently. The plus keeps SQLite from reading
-- the whole index of events by entry.
-- name: changed_entries
SELECT string_agg(CAST(id AS TEXT), ',') FROM (
    SELECT entry_id AS id FROM events WHERE seq > :after AND +entry_id IS NOT NULL
    UNION ALL SELECT id FROM entries WHERE valid_from > :start AND valid_from <= :end
    UNION ALL SELECT id FROM entries WHERE valid_until > :start AND valid_until <= :end
) changed;

-- name: dated_entries
SELECT string_agg(CAST(id AS TEXT), ',') FROM (
    SELECT id FROM entries WHERE occurred_at >= :start AND occurred_at < :end
    UNION ALL SELECT id FROM entries WHERE valid_from >= :start AND valid_from < :end
) dated;

-- name: entries_of_vectors
SELECT string_agg(CAST(entry_id AS TEXT), ',') FROM vectors WHERE id > :after AND id <= :until;

-- name: drop_clues
DELETE FROM clues WHERE clue IN :clues AND scope = :scope AND entry_id = :id;

-- name: add_token_signs
INSERT INTO token_signs (entry_id, signs) VALUES (:id, :signs);

-- Each entry's tier and date, and its counts of useful feedback and of complaints. A complaint does
-- not count if it was undone, nor "stale" or "wrong" if a person has confirmed the entry since.
-- name: ranking_signals_of
SELECT e.id, e.tier, coalesce(e.occurred_at, e.valid_from, e.recorded_at),
    (SELECT count(*) FROM feedback f WHERE f.entry_id = e.id AND f.verdict = 'useful'),
    (SELECT count(*) FROM feedback f WHERE f.entry_id = e.id AND f.verdict <> 'useful'
        AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = f.seq)
        AND (f.seq > e.verified_seq OR f.verdict NOT IN ('stale', 'wrong')))
FROM entries e WHERE e.id IN :ids;

-- name: queue_for_embedding
INSERT INTO unembedded (entry_id) VALUES (:id);

-- name: queue_all_for_embedding
INSERT INTO unembedded (entry_id)
SELECT id FROM entries WHERE status <> 'erased' ON CONFLICT DO NOTHING;

-- name: unembedded_entries
SELECT e.id, e.text FROM unembedded u JOIN entries e ON e.id = u.entry_id
WHERE u.entry_id < :before ORDER BY u.entry_id DESC LIMIT :limit;

-- name: unembedded_among
SELECT e.id, e.text FROM unembedded u JOIN entries e ON e.id = u.entry_id
WHERE u.entry_id IN :ids ORDER BY u.entry_id LIMIT :limit;

-- Whether more than :beyond long turns of conversations are queued.
-- name: any_long_turn_queued
SELECT 1 FROM unembedded u CROSS JOIN entries e
WHERE e.id = u.entry_id AND e.kind = 'episode' AND length(e.text) > :length
LIMIT 1 OFFSET :beyond;

-- name: long_turns_among
SELECT id FROM entries WHERE id IN :ids AND kind = 'episode' AND length(text) > :length;

-- An entry that was erased has no row.
-- name: embedded_among
SELECT e.id, e.text, t.signs FROM token_signs t JOIN entries e ON e.id = t.entry_id
WHERE t.entry_id IN :ids;

-- name: set_token_signs
UPDATE token_signs SET signs = :signs WHERE entry_id = :id;

-- name: count_unembedded
SELECT count(*) FROM unembedded;

-- Returns the ids that were still queued.
-- name: take_from_embedding_queue
DELETE FROM unembedded WHERE entry_id IN :ids RETURNING entry_id;

-- name: anything_to_embed
SELECT 1 FROM unembedded LIMIT 1;

-- Whether more than :beyond entries are queued.
-- name: any_unembedded
SELECT 1 FROM unembedded LIMIT 1 OFFSET :beyond;

-- This and the next page through texts whose index terms are to be rebuilt.
-- name: newest_passages_until
SELECT id, text FROM passages WHERE id <= :last ORDER BY id DESC LIMIT :limit;

-- name: newest_texts_until
SELECT id, text FROM entries WHERE id <= :last AND status <> 'erased' ORDER BY id DESC LIMIT :limit;

-- name: get_meta
SELECT value FROM meta WHERE name = :name;

-- name: meta_named
SELECT name, value FROM meta WHERE name IN :names;

-- name: set_meta
INSERT INTO meta (name, value) VALUES (:name, :value)
ON CONFLICT (name) DO UPDATE SET value = excluded.value;

-- name: drop_meta
DELETE FROM meta WHERE name = :name;
