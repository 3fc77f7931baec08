-- An entry's first event has a salted digest of its text, which tells it from any other entry
-- that has had its id.
-- name: births_of_erased
SELECT v.entry_id, v.detail FROM entries e JOIN events v ON v.entry_id = e.id
WHERE e.status = 'erased' AND replace(v.detail, '"digest"', '') <> v.detail;

-- name: erased_sources
SELECT s.id, d.file_hash FROM documents d JOIN sources s ON s.id = d.source_id
WHERE s.hash IS NULL;

-- name: blank_source
UPDATE sources SET content = NULL, hash = NULL
WHERE id = :id AND hash IS NOT NULL
  AND EXISTS (SELECT 1 FROM documents WHERE source_id = :id AND file_hash = :file_hash);

-- name: count_entries
SELECT count(*) FROM entries;

-- name: last_call
SELECT coalesce(max(microsecond), 0) FROM calls;

-- name: drop_tokens
DELETE FROM tokens WHERE name IN :names;

-- name: drop_logins
DELETE FROM logins;

-- name: documents_cited_by
SELECT d.file_hash FROM citations c JOIN documents d ON d.source_id = c.source_id
WHERE c.entry_id = :id;

-- name: text_in_backup
SELECT salt, text FROM entries WHERE id = :id AND text <> '';

-- name: document_in_backup
SELECT 1 FROM documents d JOIN sources s ON s.id = d.source_id
WHERE d.file_hash = :file_hash AND s.hash IS NOT NULL;
