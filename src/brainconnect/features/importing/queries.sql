-- name: count_expired_among
SELECT count(*), min(id) FROM entries
WHERE id IN :ids AND status || '' = 'promoted' AND valid_until || '' <= :now;

-- name: drop_older_citations
DELETE FROM citations
WHERE entry_id = :entry_id
  AND source_id IN (SELECT id FROM sources WHERE location = :location AND id <> :source_id);

-- name: other_support
SELECT location FROM imported
WHERE entry_id = :entry_id AND NOT version IN :past
  AND NOT (location = :location AND anchor = coalesce(CAST(:anchor AS TEXT), anchor))
UNION ALL
SELECT '' FROM citations c JOIN sources s ON s.id = c.source_id
WHERE c.entry_id = :entry_id AND s.location = '' AND c.reviewed = 1;

-- name: imported_from
SELECT anchor, version, entry_id FROM imported WHERE location = :location AND scope = :scope;

-- name: imported_as
SELECT version, entry_id FROM imported
WHERE location = :location AND scope = :scope AND anchor = :anchor;

-- name: document_members
SELECT scope, anchor, version, entry_id FROM imported
WHERE location IN :locations AND substr(anchor, 1, length(CAST(:prefix AS TEXT))) = :prefix
ORDER BY entry_id;

-- The files that have a trusted entry in a scope, the one with the oldest first.
-- name: trusted_files_in_scope
SELECT i.location FROM imported i JOIN entries e ON e.id = i.entry_id
WHERE i.scope = :scope AND e.scope = :scope AND e.status = 'promoted'
GROUP BY i.location ORDER BY min(e.id), i.location;

-- name: files_with_entry
SELECT DISTINCT location FROM imported WHERE entry_id = :entry_id;

-- name: set_trusted_version
UPDATE anchors SET file_hash = :file_hash, commit_id = :commit, earlier = :earlier WHERE id = :id;

-- name: any_import_from
SELECT 1 FROM imported WHERE location = :location LIMIT 1;

-- name: forget_import
DELETE FROM imported WHERE location = :location AND scope = :scope AND anchor = :anchor;

-- name: any_token_of_another
SELECT 1 FROM tokens WHERE revoked_at IS NULL AND coalesce(person, name) <> :name LIMIT 1;
