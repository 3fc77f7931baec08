-- Sources that wait to be read, and what is drafted from them.

-- A row for each source that was added as raw material. Its text is in `sources`.
CREATE TABLE documents (
    source_id INTEGER PRIMARY KEY REFERENCES sources (id),
    scope TEXT NOT NULL,
    url TEXT,
    mime_type TEXT NOT NULL,
    author TEXT NOT NULL,
    -- A reviewer named this very file or page. The gate relies on it.
    by_hand INTEGER NOT NULL,
    -- Of the file as it was found, of the stored text, and of the stored original.
    file_hash TEXT NOT NULL,
    text_hash TEXT NOT NULL,
    original_hash TEXT,
    previous_id INTEGER,
    -- JSON: the summary, category, tags and questions from extraction, and the last problem.
    about TEXT NOT NULL
);
CREATE INDEX documents_by_file ON documents (file_hash);
CREATE INDEX documents_by_text ON documents (text_hash);

CREATE TABLE originals (
    source_id INTEGER PRIMARY KEY REFERENCES sources (id),
    content BLOB NOT NULL
);

-- In the order of their ids, a document's passages are its whole text.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources (id),
    line INTEGER NOT NULL,
    withheld INTEGER NOT NULL,
    done INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX passages_by_source ON passages (source_id, id);

-- Hashed terms, so that this one index serves both databases.
CREATE TABLE passage_terms (
    term INTEGER NOT NULL,
    passage_id INTEGER NOT NULL,
    PRIMARY KEY (term, passage_id)
) WITHOUT ROWID;

-- The entry's citation of this source holds a quote that was found in it.
CREATE TABLE drafts (
    entry_id INTEGER NOT NULL REFERENCES entries (id),
    source_id INTEGER NOT NULL REFERENCES sources (id),
    confidence DOUBLE PRECISION NOT NULL,
    -- Extraction made the entry. Otherwise it only repeated one that was there.
    created INTEGER NOT NULL,
    PRIMARY KEY (entry_id, source_id)
);
CREATE INDEX drafts_by_source ON drafts (source_id);

CREATE TABLE escalations (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources (id),
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    proposal TEXT
);

-- A model's prose about trusted facts. It is never recalled.
CREATE TABLE writeups (
    kind TEXT NOT NULL,
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    -- The ids of the facts, each between commas.
    claims TEXT NOT NULL,
    model TEXT NOT NULL,
    created_at TEXT NOT NULL,
    description TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, scope, name)
);
