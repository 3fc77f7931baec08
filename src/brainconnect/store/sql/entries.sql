-- name: next_entry_id
SELECT coalesce(max(id), 0) + 1 FROM entries;

-- name: add_entry
INSERT INTO entries (
    id, scope, status, kind, confidence, quarantined, overridden, valid_from, valid_until,
    superseded_by, author, tags, thread, occurred_at, recorded_at, key, external_id, proposed_by,
    proposed_by_type, proposed_scopes, source_ref, task_id, replaces, retired, reviewed_at,
    reviewed_by, verified_seq, fingerprint, salt, data, text
) VALUES (
    :id, :scope, :status, :kind, :confidence, :quarantined, :overridden, :valid_from, :valid_until,
    :superseded_by, :author, :tags, :thread, :occurred_at, :recorded_at, :key, :external_id,
    :proposed_by, :proposed_by_type, :proposed_scopes, :source_ref, :task_id, :replaces, :retired,
    :reviewed_at, :reviewed_by, :verified_seq, :fingerprint, :salt, :data, :text
);

-- name: set_entry_state
UPDATE entries
SET status = :status, scope = :scope, confidence = :confidence, tags = :tags,
    valid_from = :valid_from, valid_until = :valid_until, overridden = :overridden,
    reviewed_at = :reviewed_at, reviewed_by = :reviewed_by, superseded_by = :superseded_by,
    verified_seq = :verified_seq
WHERE id = :id AND status = :expected_status;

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

-- name: oldest_entries
SELECT {entry} FROM entries e
WHERE {selection}
  AND (CAST(:proposed_by AS TEXT) IS NULL OR e.proposed_by = :proposed_by)
  AND (CAST(:source_id AS INTEGER) IS NULL
       OR e.id IN (SELECT entry_id FROM citations WHERE source_id = :source_id))
ORDER BY e.id LIMIT :limit;

-- name: newest_entries
SELECT {entry} FROM entries e WHERE {selection} ORDER BY e.id DESC LIMIT :limit;

-- name: any_entry
SELECT 1 FROM entries e WHERE {selection} LIMIT 1;

-- name: count_entries
SELECT count(*) FROM entries e WHERE {selection};

-- name: entry_salts
SELECT id, salt FROM entries WHERE id IN :ids;

-- name: queue_for_embedding
INSERT INTO unembedded (entry_id) VALUES (:id);

-- name: queue_all_for_embedding
INSERT INTO unembedded (entry_id)
SELECT id FROM entries WHERE status <> 'erased' ON CONFLICT DO NOTHING;

-- name: unembedded_entries
SELECT e.id, e.text FROM unembedded u JOIN entries e ON e.id = u.entry_id
ORDER BY u.entry_id DESC LIMIT :limit;

-- name: count_unembedded
SELECT count(*) FROM unembedded;

-- name: dequeue_embedding
DELETE FROM unembedded WHERE entry_id = :id;

-- name: get_meta
SELECT value FROM meta WHERE name = :name;

-- name: set_meta
INSERT INTO meta (name, value) VALUES (:name, :value)
ON CONFLICT (name) DO UPDATE SET value = excluded.value;
