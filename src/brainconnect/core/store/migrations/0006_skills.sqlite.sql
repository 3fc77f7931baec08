-- Skills: instructions for agents that rest on trusted facts.

-- The wording here is the latest, approved or not.
CREATE TABLE skills (
    -- History names a skill by this, since a name can give away what an erased fact said.
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL,
    name TEXT NOT NULL UNIQUE,
    scope TEXT NOT NULL,
    status TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    description TEXT NOT NULL,
    body TEXT NOT NULL,
    -- A JSON list.
    allowed_tools TEXT NOT NULL,
    -- JSON: the id of each fact, with the scope that it had then.
    basis TEXT NOT NULL
);

-- Each wording that a person approved. Only `erase` changes one.
CREATE TABLE skill_versions (
    skill_id INTEGER NOT NULL REFERENCES skills (id),
    version INTEGER NOT NULL,
    approved_by TEXT NOT NULL,
    approved_at TEXT NOT NULL,
    note TEXT,
    description TEXT NOT NULL,
    body TEXT NOT NULL,
    allowed_tools TEXT NOT NULL,
    basis TEXT NOT NULL,
    PRIMARY KEY (skill_id, version)
);
