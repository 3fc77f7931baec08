-- Who may use the ledger, and who did: tokens, page logins, the audit log and saved replies.

-- The last column has the names of all tokens that belong to the same person.
-- name: token_by_hash
SELECT name, role, scopes, toolset, person, expires_at, revoked_at,
    (SELECT string_agg(o.name, ' ') FROM tokens o
        WHERE coalesce(o.person, o.name) = coalesce(t.person, t.name))
FROM tokens t WHERE hash = :hash;

-- Every token, or the named one. The last column is its last use, from the audit log.
-- name: list_tokens
SELECT name, role, scopes, toolset, person, created_at, created_by, expires_at, revoked_at,
    (SELECT microsecond FROM calls WHERE actor = t.name AND via IN :vias AND role <> ''
        ORDER BY microsecond DESC LIMIT 1)
FROM tokens t WHERE CAST(:name AS TEXT) IS NULL OR name = :name ORDER BY name;

-- Creates a token, or replaces the one with this name and clears its revocation.
-- name: put_token
INSERT INTO tokens (name, hash, role, scopes, toolset, person, created_at, created_by, expires_at)
VALUES (:name, :hash, :role, :scopes, :toolset, :person, :created_at, :created_by, :expires_at)
ON CONFLICT (name) DO UPDATE SET hash = excluded.hash, role = excluded.role,
    scopes = excluded.scopes, created_at = excluded.created_at, created_by = excluded.created_by,
    toolset = excluded.toolset, person = excluded.person,
    expires_at = excluded.expires_at, revoked_at = NULL;

-- name: revoke_token
UPDATE tokens SET revoked_at = :now WHERE name = :name AND revoked_at IS NULL;

-- name: add_login
INSERT INTO logins (hash, token_hash, expires_at) VALUES (:hash, :token_hash, :expires_at);

-- name: token_of_login
SELECT token_hash FROM logins WHERE hash = :hash AND expires_at > :now;

-- name: drop_login
DELETE FROM logins WHERE hash = :hash;

-- name: drop_expired_logins
DELETE FROM logins WHERE expires_at <= :now;

-- name: add_call
INSERT INTO calls (microsecond, actor, role, via, operation, arguments, outcome, duration_us)
VALUES (:microsecond, :actor, :role, :via, :operation, :arguments, :outcome, :duration_us);

-- name: drop_old_calls
DELETE FROM calls WHERE microsecond < :before;

-- Adds to the count for this entry, reader, client and day.
-- name: add_recalls
INSERT INTO recalls (entry_id, actor, client, day, times, first_at, last_at)
VALUES (:entry_id, :actor, :client, :day, :times, :first_at, :last_at)
ON CONFLICT (entry_id, actor, client, day) DO UPDATE SET
    times = recalls.times + excluded.times,
    first_at = CASE WHEN excluded.first_at < recalls.first_at
        THEN excluded.first_at ELSE recalls.first_at END,
    last_at = CASE WHEN excluded.last_at > recalls.last_at
        THEN excluded.last_at ELSE recalls.last_at END;

-- Who was given an entry, the most recent first.
-- name: recalls_of
SELECT actor, client, sum(times), max(last_at) FROM recalls WHERE entry_id = :entry_id
GROUP BY actor, client ORDER BY 4 DESC;

-- The reply to an earlier request with this idempotency key.
-- name: saved_reply
SELECT request_hash, body FROM replies WHERE key_hash = :key_hash;

-- name: add_reply
INSERT INTO replies (key_hash, at, request_hash, body)
VALUES (:key_hash, :at, :request_hash, :body);

-- name: drop_old_replies
DELETE FROM replies WHERE at < :before;

-- Whether an admin could see more than the same person's agent. Each part is a range of an index.
-- name: any_private_to_others
SELECT EXISTS (SELECT 1 FROM entries WHERE status = 'pending' AND author < :author)
    OR EXISTS (SELECT 1 FROM entries WHERE status = 'pending' AND author > :author)
    OR EXISTS (SELECT 1 FROM entries WHERE scope >= 'user:' AND scope < :scope)
    OR EXISTS (SELECT 1 FROM entries WHERE scope > :scope AND substr(scope, 1, 5) = 'user:');
