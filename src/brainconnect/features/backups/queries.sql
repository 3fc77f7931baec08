-- An entry's first event has a salted digest of its text, which tells it from any other entry
-- that has had its id.
-- name: births_of_erased
SELECT v.entry_id, v.detail FROM entries e JOIN events v ON v.entry_id = e.id
WHERE e.status = 'erased' AND replace(v.detail, '"digest"', '') <> v.detail;

-- name: count_entries
SELECT count(*) FROM entries;

-- name: last_call
SELECT coalesce(max(microsecond), 0) FROM calls;

-- name: drop_tokens
DELETE FROM tokens WHERE name IN :names;

-- name: drop_logins
DELETE FROM logins;

-- name: text_in_backup
SELECT salt, text FROM entries WHERE id = :id AND text <> '';

-- name: erasure_records
SELECT value FROM meta WHERE substr(name, 1, 8) = 'erasure:' ORDER BY name;
