-- name: find_source
SELECT id FROM sources WHERE hash = :hash AND origin = :origin AND location = :location
ORDER BY id;

-- name: find_own_source
SELECT s.id FROM sources s CROSS JOIN citations c CROSS JOIN entries e
WHERE s.hash = :hash AND s.origin = :origin AND s.location = ''
  AND c.source_id = s.id AND e.id = c.entry_id AND (SELECT {selection})
LIMIT 1;

-- name: next_source_id
SELECT coalesce(max(id), 0) + 1 FROM sources;

-- name: add_source
INSERT INTO sources (id, hash, origin, location, title, status, recorded_at, content)
VALUES (:id, :hash, :origin, :location, :title, 'extracted', :recorded_at, :content);

-- name: source_exists
SELECT 1 FROM sources WHERE id = :id;

-- name: source_is_visible
SELECT 1 FROM citations c JOIN entries e ON e.id = c.entry_id
WHERE c.source_id = :id AND {selection}
  AND (:is_reviewer = 1 OR e.author = :author OR (e.verified_seq > 0 AND c.reviewed = 1))
LIMIT 1;

-- name: add_citation
INSERT INTO citations (entry_id, source_id, evidence_type, reviewed, heading, pointer)
VALUES (:entry_id, :source_id, :evidence_type, :reviewed, :heading, :pointer)
ON CONFLICT DO NOTHING;

-- name: inherit_citations
INSERT INTO citations (entry_id, source_id, evidence_type, reviewed, heading, pointer)
SELECT :entry_id, source_id, 'derived', 0, heading, pointer FROM citations
WHERE entry_id = :original_id AND (reviewed = 1 OR :with_unreviewed = 1)
ON CONFLICT DO NOTHING;

-- name: mark_citations_reviewed
UPDATE citations SET reviewed = 1 WHERE entry_id = :entry_id;

-- name: citations_of
SELECT c.entry_id, c.source_id, c.evidence_type, s.origin, s.location, s.title, c.heading,
       c.pointer, c.reviewed
FROM citations c JOIN sources s ON s.id = c.source_id
WHERE c.entry_id IN :ids ORDER BY c.source_id;

-- The mirror has no source's text. Without its hash, it passes for an older version of the file.
-- name: locate_restored_sources
UPDATE sources SET location = :location, hash = NULL
WHERE origin = 'import' AND location = '' AND title = :title AND id IN (
    SELECT c.source_id FROM imported i JOIN citations c ON c.entry_id = i.entry_id
    WHERE i.location = :hidden
);

-- name: locate_restored_imports
UPDATE imported SET location = :location
WHERE location = :hidden AND NOT EXISTS (
    SELECT 1 FROM imported i
    WHERE i.location = :location AND i.scope = imported.scope AND i.anchor = imported.anchor
);

-- name: quotable_sources
SELECT id, content FROM sources WHERE id IN :ids AND octet_length(content) <= :most_bytes;

-- Any version of a file may hold the words of an entry that cites another.
-- name: source_cited_elsewhere
SELECT 1 FROM citations c JOIN entries e ON e.id = c.entry_id
WHERE c.source_id IN (
        SELECT :id UNION SELECT id FROM sources WHERE location = :location AND location <> ''
    )
  AND NOT {within e.scope}
UNION ALL SELECT 1 FROM documents WHERE source_id = :id AND NOT {within scope}
LIMIT 1;
