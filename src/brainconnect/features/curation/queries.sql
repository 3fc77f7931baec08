-- name: entries_to_compare
SELECT e.id, e.text, e.scope, e.kind, e.valid_from, e.valid_until, e.key, e.data FROM entries e
WHERE {selection} AND e.superseded_by IS NULL AND e.retired = 0
  AND (e.status <> 'pending' OR e.replaces IS NULL)
ORDER BY e.id;

-- name: any_unembedded_within
SELECT 1 FROM unembedded u CROSS JOIN entries e WHERE e.id = u.entry_id AND {selection} LIMIT 1;

-- name: stale_entries
SELECT e.id, v.at FROM entries e CROSS JOIN events v
WHERE {selection} AND e.superseded_by IS NULL AND v.seq = e.verified_seq AND v.at < :before
  AND NOT EXISTS (SELECT 1 FROM {uses} r WHERE r.entry_id = e.id)
ORDER BY e.id;

-- name: much_recalled_entries
SELECT e.id, r.times FROM (
    SELECT entry_id, sum(times) AS times FROM {uses} u WHERE day >= :since GROUP BY entry_id
) r CROSS JOIN entries e
WHERE e.id = r.entry_id AND r.times > :more_than AND e.tier <> 'hot' AND {selection}
ORDER BY e.id;

-- An entry that a person has just promoted or rated has had no time to be used.
-- name: little_recalled_entries
SELECT e.id FROM entries e
WHERE {selection} AND e.tier = 'warm' AND e.recorded_at < :since
  AND NOT EXISTS (SELECT 1 FROM {uses} r WHERE r.entry_id = e.id AND r.day >= :since)
  AND (SELECT coalesce(sum(r.times), 0) FROM {uses} r WHERE r.entry_id = e.id) < :fewer_than
  AND NOT EXISTS (
    SELECT 1 FROM events v
    WHERE v.entry_id = e.id AND v.at >= :since
      AND v.action IN ('promoted', 'rated', 'confirmed', 'unarchived')
      AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq)
  )
ORDER BY e.id;

-- name: untagged_entries
SELECT e.id, e.text FROM entries e
WHERE {selection} AND e.tags = '[]' AND e.key IS NULL AND e.superseded_by IS NULL
ORDER BY e.id;

-- name: feedback_tallies
SELECT f.entry_id, count(*), count(*) FILTER (WHERE f.verdict = 'useful'),
    count(*) FILTER (WHERE f.verdict IN ('too_broad', 'missing_context'))
FROM feedback f CROSS JOIN entries e WHERE e.id = f.entry_id AND {selection}
GROUP BY f.entry_id;

-- name: standing_consolidations
SELECT v.entry_id, v.detail FROM events v
WHERE v.action = 'consolidated' AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq);

-- name: last_use_of_entries
SELECT e.id, e.tier, substr(e.recorded_at, 1, 10),
    (SELECT max(r.day) FROM {uses} r WHERE r.entry_id = e.id)
FROM entries e WHERE {selection};

-- name: any_event_since
SELECT 1 FROM events WHERE seq > :after AND entry_id IN :ids LIMIT 1;
