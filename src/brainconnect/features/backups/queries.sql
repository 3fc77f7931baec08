-- name: count_entries
SELECT count(*) FROM entries;

-- The time of the last line in the audit log.
-- name: last_call
SELECT coalesce(max(microsecond), 0) FROM calls;

-- name: drop_tokens
DELETE FROM tokens WHERE name IN :names;

-- name: drop_logins
DELETE FROM logins;
