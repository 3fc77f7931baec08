-- Another person's unreviewed proposal counts only if `:is_reviewer`. CROSS JOIN and `+` make
-- SQLite start from the log, not from every entry.

-- A proposal that says which entry it replaces, or that was reworded, caught nobody out.
-- name: challenges_since
SELECT e.id, p.id, p.recorded_at FROM challenges c CROSS JOIN entries p CROSS JOIN entries e
WHERE p.id = c.proposal_id AND e.id = c.entry_id AND p.recorded_at >= :since
  AND coalesce(p.replaces, 0) <> e.id AND (p.key IS NULL OR e.key IS NULL OR p.key <> e.key)
  AND NOT (p.status = 'rejected' AND EXISTS (
    SELECT 1 FROM events v WHERE v.entry_id = p.id AND v.action IN ('edited', 'split')
      AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq)
  ));

-- name: contradictions_since
SELECT c.claim_a, c.claim_b, c.status, min(v.at) FROM contradictions c CROSS JOIN events v
WHERE v.contradiction_id = c.id
GROUP BY c.id, c.claim_a, c.claim_b, c.status HAVING min(v.at) >= :since ORDER BY c.id;

-- name: standing_of_sides
SELECT e.id, e.scope, e.status, e.superseded_by FROM entries e WHERE e.id IN :ids;

-- An event does not say how a repeat came in, but its entry's citations do: a capture's source is
-- `session/CLIENT`. Where a file cites the entry too, the event must name that client.
-- name: captured_repeats_since
SELECT v.entry_id, count(*), max(v.at) FROM events v CROSS JOIN entries e
WHERE v.action = 'repeated' AND v.at >= :since AND e.id = +v.entry_id AND e.kind IN :kinds
  AND {within e.scope}
  AND (:is_reviewer = 1 OR e.verified_seq > 0 OR e.author = :author)
  AND NOT (v.detail IN :bulk)
  AND EXISTS (
    SELECT 1 FROM citations c JOIN sources s ON s.id = c.source_id
    WHERE c.entry_id = e.id AND c.evidence_type = 'asserted' AND substr(s.origin, 1, 8) = 'session/'
      AND (lower(v.detail) = '{"proposed_by":"' || substr(s.origin, 9) || '"}' OR NOT EXISTS (
        SELECT 1 FROM citations f
        WHERE f.entry_id = e.id AND f.evidence_type NOT IN ('asserted', 'derived')
      ))
  )
GROUP BY v.entry_id;

-- name: useful_since
SELECT f.entry_id, count(*), max(v.at) FROM feedback f CROSS JOIN events v CROSS JOIN entries e
WHERE f.verdict = 'useful' AND v.seq = f.seq AND e.id = f.entry_id AND v.at >= :since
  AND {within e.scope}
  AND (:is_reviewer = 1 OR e.verified_seq > 0 OR e.author = :author)
  AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = f.seq)
  AND EXISTS (
    SELECT 1 FROM recalls r
    WHERE r.entry_id = f.entry_id AND r.actor = v.actor AND r.client <> :listing
      AND coalesce(r.first_at, r.last_at) <= v.at
  )
GROUP BY f.entry_id;

-- name: supersessions
SELECT v.entry_id, v.at, v.detail,
    CASE WHEN EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq) THEN 1 ELSE 0 END
FROM events v WHERE v.action = 'superseded' ORDER BY v.seq;

-- A new version that an import or a scan brought is an update, and nobody's correction.
-- name: recalls_of_corrections
SELECT e.id, r.day, max(r.last_at) FROM entries e CROSS JOIN recalls r
WHERE e.id IN :ids AND r.entry_id = e.id AND r.day >= :first_day AND r.client <> :listing
  AND e.kind IN :kinds AND {within e.scope}
  AND (:is_reviewer = 1 OR e.verified_seq > 0 OR e.author = :author)
  AND e.proposed_by <> :scanner
  AND NOT (e.replaces IS NOT NULL AND e.proposed_by_type <> 'human'
           AND EXISTS (SELECT 1 FROM imported i WHERE i.entry_id = e.id))
GROUP BY e.id, r.day;

-- name: events_since
SELECT count(*), min(v.at) FROM events v CROSS JOIN entries e
WHERE v.at >= :since AND e.id = +v.entry_id AND {within e.scope}
  AND (:is_reviewer = 1 OR e.verified_seq > 0 OR e.author = :author);

-- name: recalls_since
SELECT coalesce(sum(r.times), 0), count(DISTINCT r.entry_id), count(DISTINCT r.day), min(r.day)
FROM recalls r CROSS JOIN entries e
WHERE r.day >= :first_day AND r.client <> :listing AND e.id = r.entry_id
  AND {within e.scope}
  AND (:is_reviewer = 1 OR e.verified_seq > 0 OR e.author = :author);
