-- What was taken back is subtracted, so that the first count can come from an index.
-- name: count_by_status
SELECT status, kind, count(*) FROM entries WHERE {within scope}
GROUP BY status, kind
UNION ALL
SELECT status, kind, -count(*) FROM entries
WHERE id IN {withdrawn} AND status || '' = 'pending' AND {within scope}
GROUP BY status, kind;

-- name: count_others
SELECT
    CASE WHEN :everywhere = 1 THEN (SELECT count(*) FROM sources) ELSE (
        SELECT count(DISTINCT c.source_id) FROM citations c JOIN entries e ON e.id = c.entry_id
        WHERE e.scope IN :scopes
    ) END,
    (SELECT count(*) FROM feedback f LEFT JOIN entries e ON e.id = f.entry_id
        WHERE {within e.scope}),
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

-- name: blank_entry
UPDATE entries
SET text = '', data = '{}', tags = '[]', fingerprint = NULL, salt = NULL, key = NULL, external_id = NULL,
    thread = NULL, source_ref = NULL, task_id = NULL
WHERE id = :id;

-- Every version of a file that the entry came from may hold its text, in any wrapping.
-- name: blank_sources_of
UPDATE sources SET content = NULL, hash = NULL
WHERE id IN (SELECT source_id FROM citations WHERE entry_id = :id)
   OR location IN (
        SELECT s.location FROM citations c JOIN sources s ON s.id = c.source_id
        WHERE c.entry_id = :id AND s.location <> ''
    )
   OR replace(content, :text, '') <> content;

-- name: blank_pointers
UPDATE citations SET heading = NULL, pointer = NULL
WHERE entry_id = :id OR replace(heading, :text, '') <> heading
   OR replace(pointer, :text, '') <> pointer;

-- name: delete_notes_of
DELETE FROM notes
WHERE replace(note, :text, '') <> note
   OR seq IN (
        SELECT seq FROM events
        WHERE entry_id = :id OR subject = :id
           OR contradiction_id IN (SELECT id FROM contradictions WHERE :id IN (claim_a, claim_b))
    );

-- name: forget_imports_of
DELETE FROM imported WHERE entry_id = :id;

-- A proposal from a turn holds a sentence of it.
-- name: entries_holding
SELECT {entry} FROM entries e
WHERE e.id <> :id AND (
    e.fingerprint = :fingerprint OR replace(e.text, :text, '') <> e.text
    OR e.id IN (
        SELECT c.entry_id FROM turns t JOIN citations c ON c.source_id = t.source_id
        WHERE t.entry_id = :id
    )
)
ORDER BY e.id;

-- name: blank_replies
UPDATE replies SET body = NULL, request_hash = '' WHERE body IS NOT NULL;
