-- name: index_version
SELECT coalesce((SELECT value FROM meta WHERE name = 'generation'), ''),
    coalesce((SELECT max(seq) FROM events), 0),
    coalesce((SELECT max(id) FROM entries), 0),
    coalesce((SELECT max(id) FROM vectors), 0);

-- The plus keeps SQLite from reading the whole index of events by entry.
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
