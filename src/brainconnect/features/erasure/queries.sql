-- Those statements that a `Place` names must keep their names: its stored key is made from them.

-- name: erase_sightings
DELETE FROM sightings WHERE anchor_id IN (SELECT id FROM anchors WHERE entry_id = :id);

-- name: erase_anchors
DELETE FROM anchors WHERE entry_id = :id;

-- After `blank_source`, these remove all else that held a blanked document's text.
-- name: erase_passage_terms
DELETE FROM passage_terms WHERE passage_id IN (
    SELECT p.id FROM passages p JOIN sources s ON s.id = p.source_id WHERE s.hash IS NULL
);

-- name: erase_passages
DELETE FROM passages WHERE source_id IN (SELECT id FROM sources WHERE hash IS NULL);

-- name: erase_originals
DELETE FROM originals WHERE source_id IN (SELECT id FROM sources WHERE hash IS NULL);

-- name: erase_escalations
DELETE FROM escalations WHERE source_id IN (SELECT id FROM sources WHERE hash IS NULL);

-- name: mark_erased_sources
UPDATE sources SET status = 'erased' WHERE hash IS NULL AND status IN ('new', 'extracted', 'quarantined')
  AND id IN (SELECT source_id FROM documents);

-- What belongs to the entry itself.

-- name: blank_entry
UPDATE entries SET {blank_erased_fields}, fingerprint = NULL, salt = NULL WHERE id = :id;

-- name: blank_pointers_of
UPDATE citations SET heading = NULL, pointer = NULL WHERE entry_id = :id;

-- name: delete_notes_of
DELETE FROM notes WHERE seq IN (
    SELECT seq FROM events
    WHERE entry_id = :id OR subject = :id
       OR contradiction_id IN (SELECT id FROM contradictions WHERE :id IN (claim_a, claim_b))
);

-- name: forget_imports_of
DELETE FROM imported WHERE entry_id = :id;

-- name: blank_replies
UPDATE replies SET body = NULL, request_hash = '' WHERE body IS NOT NULL;

-- name: writeups_resting_on
SELECT kind, scope, name FROM writeups
WHERE replace(claims, ',' || CAST(:id AS TEXT) || ',', '') <> claims ORDER BY kind, scope, name;

-- A proposal from a turn holds a sentence of it.
-- name: entries_from_turn
SELECT {entry} FROM entries e WHERE e.id <> :id AND e.id IN (
    SELECT c.entry_id FROM turns t JOIN citations c ON c.source_id = t.source_id
    WHERE t.entry_id = :id
) ORDER BY e.id;

-- The sources that an entry cites, and those that might quote it.

-- The source of another entry's capture is that entry's very text, and so is left out.
-- name: sources_to_search
SELECT s.id, s.title, s.location, s.recorded_at, d.text_hash, s.content, d.about, coalesce(
    d.scope,
    (SELECT max(e.scope) FROM citations c JOIN entries e ON e.id = c.entry_id
        WHERE c.source_id = s.id),
    'global'
)
FROM sources s LEFT JOIN documents d ON d.source_id = s.id
WHERE s.id IN :ids AND (s.location <> '' OR d.source_id IS NOT NULL OR NOT EXISTS (
    SELECT 1 FROM citations c JOIN entries e ON e.id = c.entry_id
    WHERE c.source_id = s.id AND e.id <> :besides AND e.text = s.content
)) ORDER BY s.id;

-- The same file in another scope, or added where this one was imported, is another source.
-- name: other_versions_of_source
SELECT v.id FROM sources s
JOIN sources v ON v.location = s.location AND v.location <> '' AND v.id <> s.id
LEFT JOIN documents d ON d.source_id = s.id LEFT JOIN documents w ON w.source_id = v.id
WHERE s.id = :id AND coalesce(d.scope, '') = coalesce(w.scope, '') ORDER BY v.id;

-- name: blank_source
UPDATE sources SET content = NULL, hash = NULL WHERE id = :id;

-- name: blank_source_title
UPDATE sources SET title = 'Untitled' WHERE id = :id;

-- name: cited_by_another
SELECT 1 FROM citations c JOIN entries e ON e.id = c.entry_id
WHERE c.source_id = :id AND e.id <> :entry_id AND e.status <> 'erased' LIMIT 1;

-- name: passages_citing
SELECT DISTINCT c.entry_id FROM citations c JOIN anchors a ON a.entry_id = c.entry_id
WHERE c.source_id = :id AND c.evidence_type = 'quoted' AND {is_passage};

-- The fragments from release 0.1 of the files that an entry was imported from.
-- name: merged_fragments_beside
SELECT DISTINCT f.entry_id FROM imported i JOIN imported f ON f.location = i.location
WHERE i.entry_id = :id AND f.entry_id <> :id AND f.version = :merged ORDER BY f.entry_id;

-- name: source_with_same_hash
SELECT 1 FROM sources s JOIN sources v ON v.origin = s.origin AND v.location = s.location
WHERE s.id = :id AND v.hash = :hash AND v.id <> s.id;

-- name: set_source_text
UPDATE sources SET content = :content, hash = coalesce(:hash, hash) WHERE id = :id;

-- name: set_document_about
UPDATE documents SET about = :about WHERE source_id = :id;

-- name: set_passage_text
UPDATE passages SET text = :text WHERE id = :id;

-- name: drop_terms_of_passages
DELETE FROM passage_terms WHERE passage_id IN :ids;

-- name: drop_original
DELETE FROM originals WHERE source_id = :id;

-- name: forget_original
UPDATE documents SET original_hash = NULL WHERE source_id = :id;

-- name: drop_escalations_of
DELETE FROM escalations WHERE source_id = :id;

-- Other text that might quote an entry.

-- name: notes_to_search
SELECT n.seq, v.hash, v.entry_id, coalesce(e.scope, 'global'), n.note
FROM notes n JOIN events v ON v.seq = n.seq LEFT JOIN entries e ON e.id = v.entry_id ORDER BY n.seq;

-- name: delete_note
DELETE FROM notes WHERE seq = :seq;

-- name: evidence_to_search
SELECT c.entry_id, c.source_id, e.salt, e.scope, c.heading, c.pointer
FROM citations c JOIN entries e ON e.id = c.entry_id
WHERE c.heading IS NOT NULL OR c.pointer IS NOT NULL ORDER BY c.entry_id, c.source_id;

-- name: blank_heading
UPDATE citations SET heading = NULL WHERE entry_id = :entry_id AND source_id = :source_id;

-- name: blank_pointer
UPDATE citations SET pointer = NULL WHERE entry_id = :entry_id AND source_id = :source_id;

-- name: escalations_to_search
SELECT x.id, x.source_id, d.text_hash, d.scope, x.reason, x.proposal
FROM escalations x JOIN documents d ON d.source_id = x.source_id ORDER BY x.id;

-- name: blank_escalation
UPDATE escalations SET reason = '', proposal = NULL WHERE id = :id;

-- name: writeups_to_search
SELECT kind, scope, name, created_at, description, body FROM writeups ORDER BY kind, scope, name;

-- name: delete_writeup
DELETE FROM writeups WHERE kind = :kind AND scope = :scope AND name = :name;

-- The records of erasures, and the search of backups for what they removed.

-- name: erasure_records
SELECT value FROM meta WHERE substr(name, 1, 8) = 'erasure:' ORDER BY name;

-- An entry's first event has a salted digest of its text, which tells it from any other entry
-- that has had its id.
-- name: first_events_of_erased
SELECT v.entry_id, v.detail FROM entries e JOIN events v ON v.entry_id = e.id
WHERE e.status = 'erased' AND replace(v.detail, '"digest"', '') <> v.detail;

-- name: text_in_backup
SELECT salt, text FROM entries WHERE id = :id AND text <> '';
