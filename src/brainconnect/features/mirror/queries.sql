-- name: event_hash
SELECT hash FROM events WHERE seq = :seq;

-- name: touched_since
SELECT entry_id, action FROM events WHERE seq > :seq AND entry_id IS NOT NULL
UNION
SELECT c.claim_a, v.action FROM events v JOIN contradictions c ON c.id = v.contradiction_id
WHERE v.seq > :seq
UNION
SELECT c.claim_b, v.action FROM events v JOIN contradictions c ON c.id = v.contradiction_id
WHERE v.seq > :seq;
