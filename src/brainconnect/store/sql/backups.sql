-- An entry's first event has a salted digest of its text, which tells it from any other entry
-- that has had its id.
-- name: births_of_erased
SELECT v.entry_id, v.detail FROM entries e JOIN events v ON v.entry_id = e.id
WHERE e.status = 'erased' AND replace(v.detail, '"digest"', '') <> v.detail;

-- name: erased_sources
SELECT s.id, s.origin, s.recorded_at FROM documents d JOIN sources s ON s.id = d.source_id
WHERE s.hash IS NULL;

-- name: blank_source
UPDATE sources SET content = NULL, hash = NULL
WHERE id = :id AND origin = :origin AND recorded_at = :recorded_at AND hash IS NOT NULL;

-- name: count_entries
SELECT count(*) FROM entries;

-- name: last_call
SELECT coalesce(max(microsecond), 0) FROM calls;

-- name: drop_tokens
DELETE FROM tokens WHERE name IN :names;

-- name: drop_logins
DELETE FROM logins;

-- name: sources_cited_by
SELECT s.id, s.recorded_at FROM citations c JOIN sources s ON s.id = c.source_id
WHERE c.entry_id = :id;

-- These two also run on backups of every earlier schema.
-- name: text_in_backup
SELECT salt, text FROM entries WHERE id = :id AND text <> '';

-- name: source_in_backup
SELECT 1 FROM sources WHERE id = :id AND recorded_at = :recorded_at AND content IS NOT NULL;
