-- What the judge made of a pair of statements; `first_id` is the lower id. The outcome is
-- `outdates`, `unsure` or `compatible`, and the score is in thousandths. The clause that differs is
-- a range of characters in the entry `clause_of`, so this holds no text. A person's "both hold" is
-- not here: it is a contradiction on record as a false positive.
CREATE TABLE verdicts (
    first_id INTEGER NOT NULL,
    second_id INTEGER NOT NULL,
    judge TEXT NOT NULL,
    outcome TEXT NOT NULL,
    score INTEGER NOT NULL,
    clause_of INTEGER NOT NULL,
    clause_start INTEGER NOT NULL,
    clause_end INTEGER NOT NULL,
    PRIMARY KEY (first_id, second_id)
);
CREATE INDEX verdicts_by_first ON verdicts (first_id) WHERE outcome <> 'compatible';
CREATE INDEX verdicts_by_second ON verdicts (second_id) WHERE outcome <> 'compatible';

-- The statements that wait to be compared with their nearest. The highest turn goes first.
CREATE TABLE unjudged (
    entry_id INTEGER PRIMARY KEY,
    turn BIGINT NOT NULL
);
CREATE INDEX unjudged_by_turn ON unjudged (turn, entry_id);

INSERT INTO unjudged (entry_id, turn)
SELECT id, 0 FROM entries
WHERE status IN ('pending', 'promoted') AND kind NOT IN ('session', 'episode');
