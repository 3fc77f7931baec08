-- The ledger proper. Valid on SQLite and on PostgreSQL: ids and times are made in Python,
-- flags are integers, and lists are JSON text.

CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    -- What searches filter on comes first, so that filtering never reads past a long text.
    scope TEXT NOT NULL,
    status TEXT NOT NULL,
    kind TEXT NOT NULL,
    confidence TEXT NOT NULL,
    quarantined INTEGER NOT NULL,
    overridden INTEGER NOT NULL,
    valid_from TEXT,
    valid_until TEXT,
    superseded_by INTEGER REFERENCES entries (id),
    tier TEXT NOT NULL,
    author TEXT NOT NULL,
    tags TEXT NOT NULL,
    thread TEXT,
    occurred_at TEXT,
    recorded_at TEXT NOT NULL,
    key TEXT,
    external_id TEXT,
    proposed_by TEXT NOT NULL,
    proposed_by_type TEXT NOT NULL,
    proposed_scopes TEXT NOT NULL,
    source_ref TEXT,
    task_id TEXT,
    replaces INTEGER REFERENCES entries (id),
    retired INTEGER NOT NULL,
    reviewed_at TEXT,
    reviewed_by TEXT,
    verified_seq INTEGER NOT NULL,
    fingerprint TEXT,
    -- History holds a digest of salt and text. Erasing the salt makes it unguessable.
    salt TEXT,
    data TEXT NOT NULL,
    text TEXT NOT NULL
);
-- Wide enough to answer an ordinary recall's filter without reading the table.
CREATE INDEX entries_by_scope ON entries (
    scope, status, kind, confidence, quarantined, overridden, valid_from, valid_until
);
CREATE INDEX entries_by_start ON entries (valid_from) WHERE valid_from IS NOT NULL;
CREATE INDEX entries_by_end ON entries (valid_until) WHERE valid_until IS NOT NULL;
CREATE INDEX entries_by_time ON entries (occurred_at) WHERE occurred_at IS NOT NULL;
CREATE INDEX entries_by_thread ON entries (thread, scope, id) WHERE thread IS NOT NULL;
CREATE INDEX entries_by_status ON entries (status, kind);
CREATE INDEX entries_by_fingerprint ON entries (fingerprint);
CREATE INDEX entries_by_successor ON entries (superseded_by) WHERE superseded_by IS NOT NULL;
CREATE UNIQUE INDEX entries_one_per_key ON entries (scope, kind, key)
    WHERE key IS NOT NULL AND status = 'promoted' AND superseded_by IS NULL;

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    hash TEXT,
    origin TEXT NOT NULL,
    -- A file's absolute path; empty for a capture.
    location TEXT NOT NULL,
    title TEXT,
    status TEXT NOT NULL,
    recorded_at TEXT NOT NULL,
    content TEXT
);
CREATE UNIQUE INDEX sources_by_hash ON sources (hash, origin, location);
CREATE INDEX sources_by_location ON sources (location) WHERE location <> '';

CREATE TABLE citations (
    entry_id INTEGER NOT NULL REFERENCES entries (id),
    source_id INTEGER NOT NULL REFERENCES sources (id),
    evidence_type TEXT NOT NULL,
    reviewed INTEGER NOT NULL,
    heading TEXT,
    pointer TEXT,
    PRIMARY KEY (entry_id, source_id)
);
CREATE INDEX citations_by_source ON citations (source_id);

-- Which entry each row or passage of a file became, so that importing again adds only changes.
CREATE TABLE imported (
    location TEXT NOT NULL,
    scope TEXT NOT NULL,
    anchor TEXT NOT NULL,
    version TEXT NOT NULL,
    entry_id INTEGER NOT NULL REFERENCES entries (id),
    PRIMARY KEY (location, scope, anchor)
);
CREATE INDEX imported_by_entry ON imported (entry_id);

CREATE TABLE contradictions (
    id INTEGER PRIMARY KEY,
    claim_a INTEGER NOT NULL REFERENCES entries (id),
    claim_b INTEGER NOT NULL REFERENCES entries (id),
    status TEXT NOT NULL
);
CREATE INDEX contradictions_by_a ON contradictions (claim_a);
CREATE INDEX contradictions_by_b ON contradictions (claim_b);

-- A row counts only while its entry is promoted and its proposal is pending.
CREATE TABLE challenges (
    entry_id INTEGER NOT NULL REFERENCES entries (id),
    proposal_id INTEGER NOT NULL REFERENCES entries (id),
    PRIMARY KEY (entry_id, proposal_id)
);

CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    -- The first event of the decision that this one is part of; NULL if it is no decision.
    decision INTEGER,
    -- The entry that the person was deciding about, which may not be the one that changed.
    subject INTEGER,
    entry_id INTEGER,
    contradiction_id INTEGER,
    undoes INTEGER,
    detail TEXT NOT NULL,
    hash TEXT NOT NULL
);
CREATE INDEX events_by_entry ON events (entry_id) WHERE entry_id IS NOT NULL;
CREATE INDEX events_by_decision ON events (decision) WHERE decision IS NOT NULL;
CREATE INDEX events_by_contradiction ON events (contradiction_id)
    WHERE contradiction_id IS NOT NULL;
CREATE UNIQUE INDEX events_undone_once ON events (undoes) WHERE undoes IS NOT NULL;

-- People's reasons can quote an entry, so they stay outside the chain, where they can be erased.
CREATE TABLE notes (
    seq INTEGER PRIMARY KEY REFERENCES events (seq),
    note TEXT NOT NULL
);

CREATE TABLE feedback (
    seq INTEGER PRIMARY KEY REFERENCES events (seq),
    entry_id INTEGER REFERENCES entries (id),
    source_id INTEGER REFERENCES sources (id),
    verdict TEXT NOT NULL
);
CREATE INDEX feedback_by_entry ON feedback (entry_id);

-- Who was given which entry. One row a day for each reader keeps it small; it holds no queries.
CREATE TABLE recalls (
    entry_id INTEGER NOT NULL,
    actor TEXT NOT NULL,
    client TEXT NOT NULL,
    day TEXT NOT NULL,
    times INTEGER NOT NULL,
    last_at TEXT NOT NULL,
    PRIMARY KEY (entry_id, actor, client, day)
);

CREATE TABLE meta (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- Entries that wait for their vectors. A capture is acknowledged without the model.
CREATE TABLE unembedded (
    entry_id INTEGER PRIMARY KEY REFERENCES entries (id)
);
