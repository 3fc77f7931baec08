-- Parsed code. All of it is derived from files, and `learn` can make it again.

CREATE TABLE code_maps (
    scope TEXT NOT NULL,
    -- Empty for the map that the whole scope shares.
    owner TEXT NOT NULL,
    learned_at TEXT NOT NULL,
    -- Changes with every write.
    version TEXT NOT NULL,
    -- JSON counts. NULL while the edges wait to be resolved.
    totals TEXT,
    -- A hash of the version and the model's name, once all its concepts have vectors.
    embedded TEXT,
    PRIMARY KEY (scope, owner)
);

CREATE TABLE code_files (
    scope TEXT NOT NULL,
    owner TEXT NOT NULL,
    path TEXT NOT NULL,
    hash TEXT NOT NULL,
    language TEXT NOT NULL,
    lines INTEGER NOT NULL,
    doc TEXT NOT NULL,
    -- JSON lists of symbols, resolved edges and unresolved references.
    symbols TEXT NOT NULL,
    edges TEXT NOT NULL,
    uses TEXT NOT NULL,
    PRIMARY KEY (scope, owner, path)
);

-- How far the librarian has read each file for the scope that it proposes into.
CREATE TABLE code_bookmarks (
    target TEXT NOT NULL,
    scope TEXT NOT NULL,
    path TEXT NOT NULL,
    hash TEXT NOT NULL,
    read_to INTEGER NOT NULL,
    reread_to INTEGER NOT NULL,
    finished INTEGER NOT NULL,
    failed_at TEXT NOT NULL,
    PRIMARY KEY (target, scope, path)
);

-- The mark is a hash of the model's name and the text that was embedded.
CREATE TABLE code_vectors (
    scope TEXT NOT NULL,
    owner TEXT NOT NULL,
    mark TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (scope, owner, mark)
);

-- The statement `entries_in_graph` repeats this condition, and must do so to the letter.
CREATE INDEX entries_in_graph ON entries (scope, id)
    WHERE (replace(replace(data, '"entities"', ''), '"relations"', '') <> data
        OR substr(text, 1, 9) = 'Concept `' OR substr(text, 1, 6) = 'Edge `');
