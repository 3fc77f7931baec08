-- Run a statement by its name: `tx.rows("summarize_lane", selection, thread=...)`. The selection
-- fills in the condition in braces, which limits the entries `e` to those that the caller may see.
-- Each statement must be valid on both SQLite and PostgreSQL.

-- The ids of a lane's newest entries, of any importance or of one. An event's importance is in its
-- tags, which are stored as JSON text, or else it is the entry's tier.
-- name: newest_in_lane
SELECT e.id FROM entries e
WHERE e.thread = :thread AND {selection}
  AND (CAST(:importance AS TEXT) IS NULL OR CAST(:importance AS TEXT) = CASE
    WHEN replace(e.tags, '"importance-hot"', '') <> e.tags THEN 'hot'
    WHEN replace(e.tags, '"importance-cold"', '') <> e.tags THEN 'cold'
    ELSE e.tier END)
ORDER BY e.id DESC LIMIT :limit;

-- How many events a lane has, when it was started, and when it last changed.
-- name: summarize_lane
SELECT count(CASE e.kind WHEN 'episode' THEN 1 END), min(e.recorded_at), max(e.recorded_at)
FROM entries e WHERE e.thread = :thread AND {selection};

-- The ids of a lane's entries whose text has this fingerprint.
-- name: same_text_in_lane
SELECT e.id FROM entries e
WHERE e.fingerprint = :fingerprint AND e.thread = :thread AND {selection} ORDER BY e.id DESC;

-- Each lane with each of its authors, the latest to change first. The inner query reads only the
-- index of threads. It tests a prefix and not a range, whose order depends on PostgreSQL's locale.
-- name: lanes_by_last_entry
SELECT e.thread, e.scope, e.author FROM (
    SELECT id FROM entries WHERE thread IS NOT NULL AND substr(thread, 1, 5) = 'lane:'
) t CROSS JOIN entries e
WHERE e.id = t.id AND {selection}
GROUP BY e.thread, e.scope, e.author ORDER BY max(e.id) DESC;

-- The selected entries that are in any lane.
-- name: entries_in_lanes
SELECT e.id, e.thread, e.scope, e.author FROM (
    SELECT id FROM entries WHERE thread IS NOT NULL AND substr(thread, 1, 5) = 'lane:'
) t CROSS JOIN entries e
WHERE e.id = t.id AND {selection};
