-- What a scan stored, and people's edits of it. A capture can copy every field of such an entry,
-- but its citations are always `asserted`.
-- name: scanned_projects
SELECT {entry} FROM entries e
WHERE e.status IN ('pending', 'promoted', 'superseded', 'rejected', 'archived')
  AND e.kind = 'project' AND e.key IN :keys
  AND EXISTS (
    SELECT 1 FROM citations c JOIN sources s ON s.id = c.source_id
    WHERE c.entry_id = e.id AND s.origin = :origin AND c.evidence_type IN ('quoted', 'derived')
  )
ORDER BY e.id;

-- name: project_keys
SELECT e.id, e.status, e.scope, e.key FROM entries e WHERE {selection} ORDER BY e.id;
