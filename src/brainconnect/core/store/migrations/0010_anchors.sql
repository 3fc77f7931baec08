-- The code that entries are tied to. Confirming ends a row and adds another, so undo can swap back.

CREATE TABLE anchors (
    id INTEGER PRIMARY KEY,
    entry_id INTEGER NOT NULL REFERENCES entries (id),
    -- The events of the decisions that added and ended it. One that came with its entry has 0.
    added_seq INTEGER NOT NULL,
    ended_seq INTEGER,
    -- A JSON list of the hashes that it was confirmed away from.
    earlier TEXT NOT NULL,
    repository TEXT NOT NULL,
    path TEXT NOT NULL,
    symbol TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    hash TEXT NOT NULL,
    file_hash TEXT NOT NULL,
    clue TEXT NOT NULL,
    code TEXT NOT NULL
);
CREATE INDEX anchors_by_entry ON anchors (entry_id);
CREATE INDEX anchors_by_path ON anchors (path);
CREATE INDEX anchors_by_clue ON anchors (clue);

-- What each checkout last had in an anchor's place, if its file was no longer the same.
CREATE TABLE sightings (
    anchor_id INTEGER NOT NULL REFERENCES anchors (id),
    reporter TEXT NOT NULL,
    checkout TEXT NOT NULL,
    -- Higher for the newer of one anchor's changes.
    turn INTEGER NOT NULL,
    state TEXT NOT NULL,
    path TEXT NOT NULL,
    symbol TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    hash TEXT NOT NULL,
    file_hash TEXT NOT NULL,
    clue TEXT NOT NULL,
    code TEXT NOT NULL,
    PRIMARY KEY (anchor_id, reporter, checkout)
);
CREATE INDEX sightings_by_path ON sightings (path);
CREATE INDEX sightings_of_changes ON sightings (anchor_id) WHERE state <> 'same';
