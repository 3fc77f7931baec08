-- name: escalations
SELECT x.id, x.source_id, s.title, x.reason, x.status, x.proposal FROM escalations x
JOIN documents d ON d.source_id = x.source_id JOIN sources s ON s.id = x.source_id
WHERE {within d.scope} ORDER BY x.id;

-- name: set_escalation
UPDATE escalations SET status = :status, proposal = :proposal WHERE id = :id;

-- name: put_writeup
INSERT INTO writeups (kind, scope, name, claims, model, created_at, description, body)
VALUES (:kind, :scope, :name, :claims, :model, :created_at, :description, :body)
ON CONFLICT (kind, scope, name) DO UPDATE SET claims = excluded.claims, model = excluded.model,
    created_at = excluded.created_at, description = excluded.description, body = excluded.body;

-- name: writeups
SELECT kind, scope, name, claims, model, created_at, description, body FROM writeups
WHERE {within scope} ORDER BY kind, scope, name;
