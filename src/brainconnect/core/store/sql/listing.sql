-- Listing entries, and counting what the ledger holds.

-- With :unused_since, only the entries that are older than that and have not been used since.
-- name: listed_ids
SELECT e.id FROM entries e
WHERE {selection} AND (CAST(:unused_since AS TEXT) IS NULL OR (e.recorded_at < :unused_since
  AND NOT EXISTS (SELECT 1 FROM {uses} r WHERE r.entry_id = e.id AND r.last_at >= :unused_since)))
ORDER BY e.id DESC LIMIT :limit;

-- name: count_listed
SELECT count(*) FROM entries e
WHERE {selection} AND (CAST(:unused_since AS TEXT) IS NULL OR (e.recorded_at < :unused_since
  AND NOT EXISTS (SELECT 1 FROM {uses} r WHERE r.entry_id = e.id AND r.last_at >= :unused_since)));

-- name: tally_entries
SELECT e.kind, e.status, e.tier, e.scope, e.author, count(*) FROM entries e WHERE {selection}
GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5;

-- Each entry's times recalled, last recall, count of useful feedback and count of all feedback.
-- name: use_of_entries
SELECT e.id,
    (SELECT coalesce(sum(r.times), 0) FROM {uses} r WHERE r.entry_id = e.id),
    (SELECT max(r.last_at) FROM {uses} r WHERE r.entry_id = e.id),
    (SELECT count(*) FROM feedback f WHERE f.entry_id = e.id AND f.verdict = 'useful'),
    (SELECT count(*) FROM feedback f WHERE f.entry_id = e.id)
FROM entries e WHERE e.id IN :ids;

-- name: uses_of
SELECT r.day, r.actor, r.client, r.times FROM {uses} r
WHERE r.entry_id = :entry_id AND r.last_at >= :since ORDER BY r.day;

-- The caller adds the two halves up. Withdrawn proposals are subtracted, so that the first count
-- can come from an index. `status || ''` makes the second start from their ids.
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

-- Counts of sources that nothing cites, promoted entries without a source, proposals that have
-- waited too long, and documents that failed. A source that nothing cites is in no scope, so it is
-- counted only for a caller who sees all.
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

-- name: newest_ids
SELECT e.id FROM entries e WHERE {selection} ORDER BY e.id DESC LIMIT :limit;
