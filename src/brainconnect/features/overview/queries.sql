-- name: waiting_since
SELECT e.id, e.recorded_at FROM entries e WHERE {selection};

-- A reviewer's rewording is nobody's proposal. `kinds` is text, so that SQLite reads the table
-- straight through and not by an index.
-- name: outcomes_by_proposer
SELECT e.author, e.proposed_by,
    count(*) FILTER (WHERE e.verified_seq > 0 AND e.status <> 'rejected'),
    count(*) FILTER (WHERE e.status = 'rejected'),
    count(*) FILTER (WHERE e.status = 'rejected' AND EXISTS (
        SELECT 1 FROM events v WHERE v.entry_id = e.id AND v.action IN ('edited', 'split')
            AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq)
    )),
    count(*) FILTER (WHERE e.status = 'pending' AND e.id NOT IN {withdrawn})
FROM entries e
WHERE replace(:kinds, e.kind, '') <> :kinds AND {within e.scope}
  AND NOT (e.proposed_by_type = 'human' AND EXISTS (
        SELECT 1 FROM citations c WHERE c.entry_id = e.id AND c.evidence_type = 'derived'
    ))
GROUP BY e.author, e.proposed_by;

-- name: promoted_each_day
SELECT substr(v.at, 1, 10),
    count(*) FILTER (WHERE v.detail LIKE :entering) - count(*) FILTER (WHERE v.detail LIKE :leaving)
FROM events v
WHERE v.at >= :since AND v.action <> 'proposed' AND +v.entry_id IS NOT NULL
  AND (:everywhere = 1 OR EXISTS (
    SELECT 1 FROM entries e WHERE e.id = v.entry_id AND {within e.scope}
  ))
GROUP BY 1;

-- name: disputes_of_each_side
SELECT substr(v.at, 1, 10), v.contradiction_id, v.action, e.id
FROM contradictions c CROSS JOIN events v CROSS JOIN entries e
WHERE v.contradiction_id = c.id AND e.id IN (c.claim_a, c.claim_b)
  AND {within e.scope}
ORDER BY v.seq;

-- name: most_recalled
SELECT e.id, r.times FROM (SELECT entry_id, sum(times) AS times FROM {uses} u GROUP BY entry_id) r
CROSS JOIN entries e WHERE e.id = r.entry_id AND {selection}
ORDER BY 2 DESC, 1;

-- name: never_recalled
SELECT e.id FROM entries e
WHERE {selection} AND NOT EXISTS (SELECT 1 FROM {uses} r WHERE r.entry_id = e.id)
ORDER BY e.id LIMIT :limit;
