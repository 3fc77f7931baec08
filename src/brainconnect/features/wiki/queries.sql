-- The wiki leaves out applications' users, whose scopes start with `user:~` and names with `~`.

-- name: wiki_superseded
SELECT id, superseded_by, valid_until FROM entries
WHERE status = 'superseded' AND substr(scope, 1, 6) <> 'user:~' ORDER BY id;

-- Each waiting proposal, and whether it is in quarantine.
-- name: wiki_pending
SELECT id, CASE WHEN quarantined = 1 AND overridden = 0 THEN 1 ELSE 0 END FROM entries
WHERE status = 'pending' AND kind IN :kinds AND id NOT IN {withdrawn}
  AND substr(scope, 1, 6) <> 'user:~' ORDER BY id;

-- The day, action, actor and details of each decision, and the id of what it was about.
-- name: wiki_decisions
SELECT substr(at, 1, 10), action, actor, detail, coalesce(contradiction_id, entry_id) FROM events
WHERE seq > :seq AND action IN :actions AND coalesce(contradiction_id, entry_id) IS NOT NULL
  AND substr(actor, 1, 1) <> '~' ORDER BY seq;

-- How many entries were proposed, and how many sources added, on each day.
-- name: wiki_additions
SELECT substr(at, 1, 10), action, count(*) FROM events
WHERE seq > :seq AND action IN ('proposed', 'source_added') AND substr(actor, 1, 1) <> '~'
GROUP BY 1, 2;

-- The entries whose validity began or ended between two moments.
-- name: wiki_validity_crossed
SELECT id FROM entries WHERE valid_from > :since AND valid_from <= :until
UNION ALL
SELECT id FROM entries WHERE valid_until > :since AND valid_until <= :until;

-- For each block of :width entries, sums that change when a citation comes, goes or is reviewed.
-- name: wiki_citation_sums
SELECT entry_id / :width, count(*), sum((CAST(source_id AS BIGINT) * 2 + reviewed) * entry_id)
FROM citations GROUP BY 1;

-- name: wiki_located_sources
SELECT id, location, title FROM sources WHERE location <> '';

-- name: wiki_ids_citing
SELECT entry_id FROM citations WHERE source_id IN :ids;

-- name: wiki_suspected_pairs
SELECT first_id, second_id, outcome, score FROM verdicts WHERE outcome <> 'compatible';

-- name: wiki_erasure_since
SELECT 1 FROM events WHERE seq > :seq AND action = 'erased' LIMIT 1;
