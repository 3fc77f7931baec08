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

-- name: challenges_among
SELECT c.entry_id, e.id FROM challenges c CROSS JOIN entries e
WHERE e.id = c.proposal_id AND e.status = 'pending' AND {selection} ORDER BY e.id, c.entry_id;

-- name: selected_among
SELECT e.id FROM entries e WHERE e.id IN :ids AND (SELECT {selection});
