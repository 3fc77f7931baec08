-- The search indexes. They are derived from the entries, and `reindex` rebuilds them.

-- Terms arrive split and stemmed, so the tokenizer only has to cut at spaces.
CREATE VIRTUAL TABLE entry_terms USING fts5 (
    terms,
    content = '',
    contentless_delete = 1,
    tokenize = "ascii tokenchars '+#.'"
);

-- One row for each window of an entry that the encoder can read at once.
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    entry_id INTEGER NOT NULL REFERENCES entries (id),
    vector BLOB NOT NULL
);
CREATE INDEX vectors_by_entry ON vectors (entry_id);

-- The sign bits of each row of `vectors`, kept apart so that a process can load them all quickly.
CREATE TABLE sketches (
    id INTEGER PRIMARY KEY,
    entry_id INTEGER NOT NULL,
    bits BLOB NOT NULL
);

-- Hashed words and word pairs of pending and promoted statements, for finding conflicts.
-- The status is hashed into the clue, so a look-up costs the same in a ledger of any size.
CREATE TABLE clues (
    clue INTEGER NOT NULL,
    scope INTEGER NOT NULL,
    entry_id INTEGER NOT NULL,
    PRIMARY KEY (clue, scope, entry_id)
) WITHOUT ROWID;

-- The sign bits of each token's vector, for late interaction.
CREATE TABLE token_signs (
    entry_id INTEGER PRIMARY KEY REFERENCES entries (id),
    signs BLOB NOT NULL
);
