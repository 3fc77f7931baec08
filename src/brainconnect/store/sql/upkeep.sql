-- name: count_by_status
SELECT status, kind, count(*) FROM entries GROUP BY status, kind;

-- name: count_problems
SELECT
    (SELECT count(*) FROM sources),
    (SELECT count(*) FROM feedback),
    (SELECT count(*) FROM contradictions WHERE status = 'open'),
    (SELECT count(*) FROM sources s WHERE s.hash IS NOT NULL AND s.location = ''
        AND NOT EXISTS (SELECT 1 FROM citations c WHERE c.source_id = s.id)),
    (SELECT count(*) FROM entries e WHERE e.status = 'promoted'
        AND NOT EXISTS (SELECT 1 FROM citations c WHERE c.entry_id = e.id)),
    (SELECT count(*) FROM entries
        WHERE status = 'pending' AND kind IN :kinds AND recorded_at < :stale_before),
    (SELECT count(*) FROM sources WHERE status = 'failed');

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

-- name: entries_holding
SELECT {entry} FROM entries e
WHERE e.id <> :id AND (e.fingerprint = :fingerprint OR replace(e.text, :text, '') <> e.text)
ORDER BY e.id;
