-- name: proposals_of
SELECT {event} WHERE v.entry_id IN :ids AND v.action = 'proposed';

-- name: all_proposals
SELECT {event} WHERE v.action = 'proposed';

-- name: all_contradictions_of
SELECT id, claim_a, claim_b, status FROM contradictions
WHERE claim_a IN :ids OR claim_b IN :ids ORDER BY id;

-- name: source_stamps
SELECT id, hash, recorded_at FROM sources WHERE id IN :ids;

-- name: find_blank_source
SELECT id FROM sources
WHERE hash IS NULL AND origin = :origin AND location = :location
  AND coalesce(title, '') = :title AND recorded_at = :at
ORDER BY id LIMIT 1;

-- name: entries_with_source
SELECT {entry} FROM entries e WHERE e.id IN (SELECT entry_id FROM citations WHERE source_id = :id);

-- name: sources_behind
SELECT c.entry_id, s.origin, s.hash, s.id FROM citations c JOIN sources s ON s.id = c.source_id
WHERE c.entry_id IN :ids;

-- name: mark_citation_reviewed
UPDATE citations SET reviewed = 1 WHERE entry_id = :entry_id AND source_id = :source_id;

-- name: imports_of
SELECT entry_id, location, scope, anchor, version FROM imported WHERE entry_id IN :ids;

-- name: escalations_of
SELECT status, reason, proposal FROM escalations WHERE source_id = :id ORDER BY id;

-- name: carry_escalation
INSERT INTO escalations (id, source_id, status, reason, proposal)
SELECT coalesce(max(id), 0) + 1, :source_id, :status, :reason, :proposal FROM escalations;

-- name: remember_import
INSERT INTO imported (location, scope, anchor, version, entry_id)
VALUES (:location, :scope, :anchor, :version, :entry_id)
ON CONFLICT (location, scope, anchor)
DO UPDATE SET version = excluded.version, entry_id = excluded.entry_id;
