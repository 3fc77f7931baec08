-- What was taken back is subtracted, so that the first count can come from an index.
-- name: count_by_status
SELECT status, kind, count(*) FROM entries WHERE {within scope}
GROUP BY status, kind
UNION ALL
SELECT status, kind, -count(*) FROM entries
WHERE id IN {withdrawn} AND status || '' = 'pending' AND {within scope}
GROUP BY status, kind;

-- name: count_sources_feedback_contradictions
SELECT
    CASE WHEN :everywhere = 1 THEN (SELECT count(*) FROM sources) ELSE (
        SELECT count(DISTINCT c.source_id) FROM citations c JOIN entries e ON e.id = c.entry_id
        WHERE {within e.scope}
    ) END,
    (SELECT count(*) FROM feedback f LEFT JOIN entries e ON e.id = f.entry_id
        WHERE {within e.scope} OR (f.entry_id IS NULL AND :all_shared = 1)),
    (SELECT count(*) FROM contradictions c
        JOIN entries a ON a.id = c.claim_a JOIN entries b ON b.id = c.claim_b
        WHERE c.status = 'open'
          AND {within a.scope} AND {within b.scope});

-- name: count_unembedded_promoted
SELECT count(*) FROM unembedded u JOIN entries e ON e.id = u.entry_id
WHERE e.status = 'promoted' AND {within e.scope};

-- A source that nothing cites is in no scope.
-- name: count_problems
SELECT
    (SELECT count(*) FROM sources s WHERE :everywhere = 1 AND s.hash IS NOT NULL AND s.location = ''
        AND NOT EXISTS (SELECT 1 FROM citations c WHERE c.source_id = s.id)),
    (SELECT count(*) FROM entries e
        WHERE e.status = 'promoted' AND {within e.scope}
        AND NOT EXISTS (SELECT 1 FROM citations c WHERE c.entry_id = e.id)),
    (SELECT count(*) FROM entries
        WHERE status = 'pending' AND kind IN :kinds AND recorded_at < :stale_before
        AND id NOT IN {withdrawn} AND {within scope}),
    (SELECT count(*) FROM documents d JOIN sources s ON s.id = d.source_id
        WHERE s.status = 'failed' AND {within d.scope});

-- name: source_sizes
SELECT id, coalesce(octet_length(content), 0) FROM sources ORDER BY id;
