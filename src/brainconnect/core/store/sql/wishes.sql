-- The author's entries that quote a typed prompt, each with when it was last typed, latest first.
-- Such a source has no hash, since the prompt is not kept, so the index `sources_by_hash` finds them.
-- BETWEEN keeps PostgreSQL from reading every citation, as in `find_own_source`.
-- name: typed_entries
SELECT c.entry_id, max(s.recorded_at) FROM sources s CROSS JOIN citations c
WHERE s.hash IS NULL AND s.origin = :origin AND s.recorded_at >= :since
  AND c.source_id BETWEEN s.id AND s.id AND c.evidence_type = 'quoted'
  AND (SELECT e.author = :author AND {selection} FROM entries e WHERE e.id = c.entry_id)
GROUP BY c.entry_id ORDER BY max(s.id) DESC LIMIT :limit;

-- When each of these entries was last typed, if it ever was.
-- name: last_typed
SELECT c.entry_id, max(s.recorded_at) FROM citations c CROSS JOIN sources s
WHERE c.entry_id IN :ids AND c.evidence_type = 'quoted' AND s.id = c.source_id
  AND s.hash IS NULL AND s.origin = :origin
GROUP BY c.entry_id;
