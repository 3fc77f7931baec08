-- name: next_contradiction_id
SELECT coalesce(max(id), 0) + 1 FROM contradictions;

-- name: add_contradiction
INSERT INTO contradictions (id, claim_a, claim_b, status) VALUES (:id, :claim_a, :claim_b, :status);

-- name: set_contradiction_status
UPDATE contradictions SET status = :status WHERE id = :id AND status = :expected_status;

-- name: contradiction_by_id
SELECT id, claim_a, claim_b, status FROM contradictions WHERE id = :id;

-- name: contradictions_by_status
SELECT id, claim_a, claim_b, status FROM contradictions WHERE status IN :statuses ORDER BY id;

-- name: contradictions_of
SELECT id, claim_a, claim_b, status FROM contradictions
WHERE (claim_a IN :ids OR claim_b IN :ids) AND status <> 'withdrawn' ORDER BY id;

-- name: add_challenge
INSERT INTO challenges (entry_id, proposal_id) VALUES (:entry_id, :proposal_id)
ON CONFLICT DO NOTHING;

-- name: challenged_entries
SELECT DISTINCT c.entry_id FROM challenges c JOIN entries e ON e.id = c.proposal_id
WHERE c.entry_id IN :ids AND e.status = 'pending' AND {within e.scope}
  AND e.id NOT IN {withdrawn};

-- name: open_contradictions_within
SELECT c.id, c.claim_a, c.claim_b, c.status FROM contradictions c
JOIN entries a ON a.id = c.claim_a JOIN entries b ON b.id = c.claim_b
WHERE c.status = 'open' AND {within a.scope} AND {within b.scope}
ORDER BY c.id;
