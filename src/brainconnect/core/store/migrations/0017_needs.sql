-- The signs that a proposal is needed: it would have answered a `recall` or a `prompt`, it was
-- proposed again (`repeat`), or a person asked for it to be remembered (`said`). There is one row a
-- day for each caller, so a loop counts once. It holds no queries.
CREATE TABLE needs (
    entry_id INTEGER NOT NULL,
    cause TEXT NOT NULL,
    actor TEXT NOT NULL,
    day TEXT NOT NULL,
    PRIMARY KEY (entry_id, cause, actor, day)
);

-- Captures that were repeated before now. A file that is imported again is no such sign.
INSERT INTO needs (entry_id, cause, actor, day)
SELECT DISTINCT v.entry_id, 'repeat', v.actor, substr(v.at, 1, 10)
FROM entries e CROSS JOIN events v
WHERE e.status = 'pending' AND v.entry_id = e.id AND v.action = 'repeated' AND EXISTS (
    SELECT 1 FROM citations c WHERE c.entry_id = e.id AND c.evidence_type = 'asserted'
);

-- The proposals that would replace a fact, by having its key.
CREATE INDEX pending_by_key ON entries (scope, kind, key)
WHERE status = 'pending' AND key IS NOT NULL;

CREATE INDEX challenges_by_proposal ON challenges (proposal_id);
