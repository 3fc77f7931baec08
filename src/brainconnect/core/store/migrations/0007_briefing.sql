-- What a conversation's brief needs, without reading a whole scope. The statement
-- `briefed_entries` repeats the two expressions, and must do so to the letter.

CREATE INDEX entries_to_brief ON entries (
    scope,
    (CASE
        WHEN kind = 'preference' OR replace(tags, '"preference"', '') <> tags THEN 'preference'
        WHEN replace(tags, '"constraint"', '') <> tags THEN 'constraint'
        WHEN replace(replace(replace(tags, '"known-failure"', ''), '"failure"', ''), '"gotcha"', '')
            <> tags THEN 'failure'
        WHEN kind = 'decision' OR replace(tags, '"decision"', '') <> tags THEN 'decision'
        ELSE kind END),
    (CASE tier WHEN 'hot' THEN 8 WHEN 'cold' THEN 0 ELSE 4 END
        + CASE confidence WHEN 'verified' THEN 3 WHEN 'high' THEN 2 WHEN 'medium' THEN 1 ELSE 0 END),
    id
) WHERE status = 'promoted';

CREATE INDEX entries_that_are_sessions ON entries (scope, id) WHERE kind = 'session';
