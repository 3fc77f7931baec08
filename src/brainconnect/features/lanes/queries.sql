-- An agent cannot set a tier, so its word on importance is a tag.
-- name: newest_of_thread
SELECT e.id FROM entries e
WHERE e.thread = :thread AND {selection}
  AND (CAST(:importance AS TEXT) IS NULL OR CAST(:importance AS TEXT) = CASE
    WHEN replace(e.tags, '"importance-hot"', '') <> e.tags THEN 'hot'
    WHEN replace(e.tags, '"importance-cold"', '') <> e.tags THEN 'cold'
    ELSE e.tier END)
ORDER BY e.id DESC LIMIT :limit;

-- name: extent_of_thread
SELECT count(CASE e.kind WHEN 'episode' THEN 1 END), min(e.recorded_at), max(e.recorded_at)
FROM entries e WHERE e.thread = :thread AND {selection};

-- name: alike_in_thread
SELECT e.id FROM entries e
WHERE e.fingerprint = :fingerprint AND e.thread = :thread AND {selection} ORDER BY e.id DESC;

-- Not a range of names, whose order depends on PostgreSQL's locale. The inner query reads only
-- the index of threads.
-- name: lanes_by_last_entry
SELECT e.thread, e.scope, e.author FROM (
    SELECT id FROM entries WHERE thread IS NOT NULL AND substr(thread, 1, 5) = 'lane:'
) t CROSS JOIN entries e
WHERE e.id = t.id AND {selection}
GROUP BY e.thread, e.scope, e.author ORDER BY max(e.id) DESC;

-- name: entries_in_lanes
SELECT e.id, e.thread, e.scope, e.author FROM (
    SELECT id FROM entries WHERE thread IS NOT NULL AND substr(thread, 1, 5) = 'lane:'
) t CROSS JOIN entries e
WHERE e.id = t.id AND {selection};
