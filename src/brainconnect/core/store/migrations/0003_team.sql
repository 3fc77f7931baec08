-- What a shared ledger needs: tokens, an audit log, and writes that can be retried.

-- A row is never deleted, and holds only the token's SHA-256.
CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    -- A JSON list. An empty one sets no limit.
    scopes TEXT NOT NULL,
    created_at TEXT NOT NULL,
    created_by TEXT NOT NULL,
    expires_at TEXT,
    revoked_at TEXT
);

-- Who called what. It has the names of the arguments, and never their values.
CREATE TABLE calls (
    microsecond BIGINT NOT NULL,
    actor TEXT NOT NULL,
    role TEXT NOT NULL,
    via TEXT NOT NULL,
    operation TEXT NOT NULL,
    arguments TEXT NOT NULL,
    outcome TEXT NOT NULL,
    duration_us BIGINT NOT NULL
);
CREATE INDEX calls_by_time ON calls (microsecond);
CREATE INDEX calls_by_actor ON calls (actor, microsecond);

-- The reply to each recent write that came with an idempotency key, saved with the write itself.
CREATE TABLE replies (
    key_hash TEXT PRIMARY KEY,
    at TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    -- NULL after any erasure, since a reply can quote entries.
    body TEXT
);
CREATE INDEX replies_by_time ON replies (at);

-- NULL in rows from before this column.
ALTER TABLE recalls ADD COLUMN first_at TEXT;

CREATE INDEX entries_pending_by_author ON entries (author, kind) WHERE status = 'pending';
