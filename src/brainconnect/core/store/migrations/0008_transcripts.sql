-- Which turns of conversation logs have been read. A row holds no text and outlives its entry's,
-- so that an erased turn does not come back from the log.

CREATE TABLE turns (
    mark TEXT PRIMARY KEY,
    entry_id INTEGER NOT NULL REFERENCES entries (id),
    -- What the proposals from this turn cite, if it has any.
    source_id INTEGER REFERENCES sources (id),
    -- How many of its durable sentences are still to be proposed.
    owed INTEGER NOT NULL
);
CREATE INDEX turns_that_owe ON turns (entry_id) WHERE owed > 0;
