-- name: next_entry_id
SELECT coalesce(max(id), 0) + 1 FROM entries;

-- name: add_entry
INSERT INTO entries ({entry_columns}, fingerprint, salt)
VALUES ({entry_parameters}, :fingerprint, :salt);

-- name: set_entry_state
UPDATE entries SET {set_state_fields} WHERE id = :id AND status = :expected_status;

-- name: entries_by_id
SELECT {entry} FROM entries e WHERE e.id IN :ids;

-- name: entries_after
SELECT {entry} FROM entries e WHERE e.id > :after ORDER BY e.id LIMIT :limit;

-- name: entries_by_fingerprint
SELECT {entry} FROM entries e
WHERE e.fingerprint = :fingerprint AND e.kind IN :kinds
  AND (CAST(:external_id AS TEXT) IS NULL OR e.external_id = :external_id)
ORDER BY e.id DESC;

-- name: entry_with_key
SELECT {entry} FROM entries e
WHERE e.scope = :scope AND e.kind = :kind AND e.key = :key
  AND e.key IS NOT NULL AND e.status = 'promoted' AND e.superseded_by IS NULL;

-- name: predecessors
SELECT {entry} FROM entries e WHERE e.superseded_by = :id ORDER BY e.id;

-- name: linked_to
SELECT id FROM entries WHERE superseded_by = :id OR replaces = :id;

-- name: oldest_entries
SELECT {entry} FROM entries e
WHERE {selection}
  AND (CAST(:proposed_by AS TEXT) IS NULL OR e.proposed_by = :proposed_by)
  AND (CAST(:author AS TEXT) IS NULL OR e.author = :author)
  AND (CAST(:source_id AS BIGINT) IS NULL
       OR e.id IN (SELECT entry_id FROM citations WHERE source_id = :source_id))
ORDER BY e.id LIMIT :limit;

-- name: newest_entries
SELECT {entry} FROM entries e WHERE {selection} ORDER BY e.id DESC LIMIT :limit;

-- What a newcomer to a scope most needs: rules and traps, the sure before the unsure, the
-- local before the global, the proven before the untried, the new before the old.
-- Not what makes up the code graph, which would crowd those out.
-- name: most_important_entries
SELECT e.id,
    CASE e.tier WHEN 'hot' THEN 40 WHEN 'cold' THEN 0 ELSE 20 END
    + CASE
        WHEN replace(e.tags, '"constraint"', '') <> e.tags THEN 8
        WHEN replace(replace(e.tags, '"known-failure"', ''), '"gotcha"', '') <> e.tags THEN 6
        WHEN e.kind IN ('decision', 'preference') THEN 4
        WHEN replace(replace(e.tags, '"decision"', ''), '"preference"', '') <> e.tags THEN 4
        ELSE 0 END
    + CASE e.confidence WHEN 'verified' THEN 3 WHEN 'high' THEN 2 WHEN 'medium' THEN 1 ELSE 0 END
    + CASE e.scope WHEN 'global' THEN 0 ELSE 2 END
    + CASE WHEN e.id IN (SELECT entry_id FROM feedback WHERE verdict = 'useful') THEN 3 ELSE 0 END
FROM entries e WHERE {selection}
  AND NOT {graph_record}
ORDER BY 2 DESC, 1 DESC LIMIT :limit;

-- name: ranking_signals_of
SELECT e.id, e.tier, coalesce(e.occurred_at, e.valid_from, e.recorded_at),
    (SELECT count(*) FROM feedback f WHERE f.entry_id = e.id AND f.verdict = 'useful'),
    (SELECT count(*) FROM feedback f WHERE f.entry_id = e.id AND f.verdict <> 'useful'
        AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = f.seq)
        AND (f.seq > e.verified_seq OR f.verdict NOT IN ('stale', 'wrong')))
FROM entries e WHERE e.id IN :ids;

-- name: any_entry
SELECT 1 FROM entries e WHERE {selection} LIMIT 1;

-- name: entry_salts
SELECT id, salt FROM entries WHERE id IN :ids;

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

-- name: count_unembedded
SELECT count(*) FROM unembedded;

-- name: take_from_embedding_queue
DELETE FROM unembedded WHERE entry_id IN :ids RETURNING entry_id;

-- name: any_unembedded
SELECT 1 FROM unembedded LIMIT 1 OFFSET :beyond;

-- name: get_meta
SELECT value FROM meta WHERE name = :name;

-- name: set_meta
INSERT INTO meta (name, value) VALUES (:name, :value)
ON CONFLICT (name) DO UPDATE SET value = excluded.value;

-- name: drop_meta
DELETE FROM meta WHERE name = :name;

-- name: newest_passages_until
SELECT id, text FROM passages WHERE id <= :last ORDER BY id DESC LIMIT :limit;

-- name: newest_texts_until
SELECT id, text FROM entries WHERE id <= :last AND status <> 'erased' ORDER BY id DESC LIMIT :limit;

-- name: meta_named
SELECT name, value FROM meta WHERE name IN :names;

-- An imported entry is listed under its file, and a captured one under its proposer.
-- name: pending_by_source
SELECT e.id, e.scope, e.author, (
    SELECT coalesce(s.title, e.proposed_by) FROM citations c JOIN sources s ON s.id = c.source_id
    WHERE c.entry_id = e.id ORDER BY c.source_id LIMIT 1
) FROM entries e WHERE {selection} ORDER BY e.id;
