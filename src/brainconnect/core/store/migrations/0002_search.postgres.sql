-- The search indexes. They are derived from the entries, and `reindex` rebuilds them.

CREATE EXTENSION IF NOT EXISTS vector;

-- Terms arrive split and stemmed, so no text search configuration is involved.
CREATE TABLE entry_terms (
    entry_id INTEGER PRIMARY KEY,
    length INTEGER NOT NULL,
    terms TSVECTOR NOT NULL
);
-- Every search reads the whole pending list, so it is kept short.
CREATE INDEX entry_terms_by_term ON entry_terms USING gin (terms)
    WITH (gin_pending_list_limit = 64);

-- One row for each window of an entry that the encoder can read at once. The HNSW index is
-- made when the model, and so the length of its vectors, is known.
CREATE TABLE vectors (
    id INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    entry_id INTEGER NOT NULL REFERENCES entries (id),
    vector HALFVEC NOT NULL
);
CREATE INDEX vectors_by_entry ON vectors (entry_id);

-- Hashed words and word pairs of pending and promoted statements, for finding conflicts.
CREATE TABLE clues (
    clue INTEGER NOT NULL,
    scope INTEGER NOT NULL,
    entry_id INTEGER NOT NULL,
    PRIMARY KEY (clue, scope, entry_id)
);

-- The sign bits of each token's vector, for late interaction. They do not compress.
CREATE TABLE token_signs (
    entry_id INTEGER PRIMARY KEY REFERENCES entries (id),
    signs BYTEA NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE token_signs ALTER signs SET STORAGE EXTERNAL;

-- The planner's statistics keep sample values, where `erase` could not reach them.
ALTER TABLE entries ALTER text SET STATISTICS 0, ALTER data SET STATISTICS 0,
    ALTER tags SET STATISTICS 0, ALTER key SET STATISTICS 0, ALTER external_id SET STATISTICS 0,
    ALTER thread SET STATISTICS 0, ALTER source_ref SET STATISTICS 0,
    ALTER task_id SET STATISTICS 0, ALTER salt SET STATISTICS 0;
ALTER TABLE sources ALTER content SET STATISTICS 0;
ALTER TABLE citations ALTER heading SET STATISTICS 0, ALTER pointer SET STATISTICS 0;
ALTER TABLE imported ALTER anchor SET STATISTICS 0;
ALTER TABLE notes ALTER note SET STATISTICS 0;
ALTER TABLE entry_terms ALTER terms SET STATISTICS 0;
