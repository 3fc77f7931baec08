-- name: wiki_promoted_ids
SELECT e.id FROM entries e WHERE {selection} ORDER BY e.id;

-- name: wiki_superseded
SELECT id, superseded_by, valid_until FROM entries WHERE status = 'superseded' ORDER BY id;

-- Each waiting proposal, and whether it is in quarantine.
-- name: wiki_pending
SELECT id, CASE WHEN quarantined = 1 AND overridden = 0 THEN 1 ELSE 0 END FROM entries
WHERE status = 'pending' AND kind IN :kinds AND id NOT IN {withdrawn} ORDER BY id;

-- The day, action, actor and details of each decision, and the id of what it was about.
-- name: wiki_decisions
SELECT substr(at, 1, 10), action, actor, detail, coalesce(contradiction_id, entry_id) FROM events
WHERE action IN :actions AND coalesce(contradiction_id, entry_id) IS NOT NULL ORDER BY seq;

-- How many entries were proposed, and how many sources added, on each day.
-- name: wiki_additions
SELECT substr(at, 1, 10), action, count(*) FROM events
WHERE action IN ('proposed', 'source_added') GROUP BY 1, 2;
