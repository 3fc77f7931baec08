-- Sources, the citations that link entries to them, and documents with their passages.

-- name: find_source
SELECT id FROM sources WHERE hash = :hash AND origin = :origin AND location = :location
ORDER BY id;

-- A source without a file that has this text and origin, and is cited by an entry that the caller
-- may see. The subquery and BETWEEN make PostgreSQL start from the source and use the index of its
-- citations. After a large import it expects any source to have most of them, and would read all.
-- name: find_own_source
SELECT s.id FROM sources s
WHERE s.hash = :hash AND s.origin = :origin AND s.location = '' AND (
    SELECT count(*) FROM citations c WHERE c.source_id BETWEEN s.id AND s.id
      AND (SELECT {selection} FROM entries e WHERE e.id = c.entry_id)
) > 0
LIMIT 1;

-- name: next_source_id
SELECT coalesce(max(id), 0) + 1 FROM sources;

-- name: add_source
INSERT INTO sources (id, hash, origin, location, title, status, recorded_at, content)
VALUES (:id, :hash, :origin, :location, :title, 'extracted', :recorded_at, :content);

-- name: source_exists
SELECT 1 FROM sources WHERE id = :id;

-- Whether the caller may know of a source. A selected entry must cite it, and unless the caller is
-- a reviewer or that entry's author, a person must have reviewed the citation.
-- name: source_is_visible
SELECT 1 FROM citations c JOIN entries e ON e.id = c.entry_id
WHERE c.source_id = :id AND {selection}
  AND (:is_reviewer = 1 OR e.author = :author OR (e.verified_seq > 0 AND c.reviewed = 1))
LIMIT 1;

-- name: add_citation
INSERT INTO citations (entry_id, source_id, evidence_type, reviewed, heading, pointer)
VALUES (:entry_id, :source_id, :evidence_type, :reviewed, :heading, :pointer)
ON CONFLICT DO NOTHING;

-- Copies an entry's citations to its successor, as derived and not yet reviewed.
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

-- This and the next give a source that was restored from the git mirror its real path back. The
-- mirror has no source's text, so unless that is :content, the hash is cleared, and it counts as an
-- older version of the file. Its title has more or fewer folders, as it was imported.
-- name: locate_restored_sources
UPDATE sources SET location = :location,
  content = CASE WHEN hash = :hash THEN CAST(:content AS TEXT) ELSE content END,
  hash = CASE WHEN hash = :hash AND NOT EXISTS (
    SELECT 1 FROM sources s WHERE s.hash = :hash AND s.origin = 'import' AND s.location = :location
  ) THEN hash END
WHERE origin = 'import' AND location = ''
  AND substr('/' || title, length(title) + 1 - length(CAST(:name AS TEXT))) = '/' || :name
  AND id IN (
    SELECT c.source_id FROM imported i JOIN citations c ON c.entry_id = i.entry_id
    WHERE i.location = :hidden
) AND NOT EXISTS (
    -- An entry cites one version of a file, so its other source is a namesake in another folder.
    SELECT 1 FROM citations a JOIN citations b ON b.entry_id = a.entry_id
    JOIN sources s ON s.id = b.source_id
    WHERE a.source_id = sources.id AND s.id <> sources.id AND s.location = ''
      AND (s.hash = :hash OR (s.title = :title AND sources.title <> :title))
);

-- name: locate_restored_imports
UPDATE imported SET location = :location
WHERE location = :hidden AND NOT EXISTS (
    SELECT 1 FROM imported i
    WHERE i.location = :location AND i.scope = imported.scope AND i.anchor = imported.anchor
);

-- The texts of those of these sources that are small enough to search for a quotation.
-- name: quotable_sources
SELECT id, content FROM sources WHERE id IN :ids AND octet_length(content) <= :most_bytes;

-- Whether a source belongs to, or any version of its file is cited from, a scope that the caller
-- may not see. Any version may hold the words of an entry that cites another.
-- name: source_cited_elsewhere
SELECT 1 FROM citations c JOIN entries e ON e.id = c.entry_id
WHERE c.source_id IN (
        SELECT :id UNION SELECT id FROM sources WHERE location = :location AND location <> ''
    )
  AND NOT {within e.scope}
UNION ALL SELECT 1 FROM documents WHERE source_id = :id AND NOT {within scope}
LIMIT 1;

-- name: source_sizes
SELECT id, coalesce(octet_length(content), 0) FROM sources ORDER BY id;

-- name: documents_by_id
SELECT {document} WHERE d.source_id IN :ids;

-- name: next_passage_id
SELECT coalesce(max(id), 0) + 1 FROM passages;

-- name: add_passage
INSERT INTO passages (id, source_id, line, withheld, done, text)
VALUES (:id, :source_id, :line, :withheld, :done, :text);

-- name: add_passage_term
INSERT INTO passage_terms (term, passage_id) VALUES (:term, :id) ON CONFLICT DO NOTHING;

-- The next passages of a document that have not been read for drafts.
-- name: unread_passages
SELECT id, source_id, line, withheld, done, text FROM passages
WHERE source_id = :id AND id > :after AND done = 0 AND withheld = 0 ORDER BY id LIMIT :limit;

-- name: passages_by_id
SELECT id, source_id, line, withheld, done, text FROM passages WHERE id IN :ids;

-- Each passage and term that match, in current documents within the caller's scopes.
-- name: passages_with_terms
SELECT t.passage_id, t.term FROM passage_terms t
JOIN passages p ON p.id = t.passage_id
JOIN documents d ON d.source_id = p.source_id JOIN sources s ON s.id = p.source_id
WHERE t.term IN :terms AND p.withheld = 0 AND s.status IN ('new', 'extracted')
  AND {within d.scope};
