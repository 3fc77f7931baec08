-- name: add_document
INSERT INTO documents (
    source_id, scope, url, mime_type, author, by_hand, file_hash, text_hash, original_hash,
    previous_id, about
) VALUES (
    :source_id, :scope, :url, :mime_type, :author, :by_hand, :file_hash, :text_hash, :original_hash,
    :previous_id, :about
);

-- name: documents_by_id
SELECT {document} WHERE d.source_id IN :ids;

-- name: documents_by_status
SELECT {document} WHERE s.status IN :statuses AND {within d.scope}
ORDER BY s.id LIMIT :limit;

-- name: document_at
SELECT {document}
WHERE s.location = :location AND s.location <> '' AND d.scope = :scope AND s.status <> 'outdated';

-- name: document_with_text
SELECT {document}
WHERE d.text_hash = :text_hash AND d.scope = :scope AND s.status NOT IN ('outdated', 'failed');

-- name: set_source_status
UPDATE sources SET status = :status WHERE id = :id;

-- name: set_document
UPDATE documents SET about = :about, file_hash = :file_hash, by_hand = :by_hand
WHERE source_id = :id;

-- name: source_text
SELECT content FROM sources WHERE id = :id;

-- name: add_original
INSERT INTO originals (source_id, content) VALUES (:id, :content);

-- name: original_of
SELECT content FROM originals WHERE source_id = :id;

-- name: next_passage_id
SELECT coalesce(max(id), 0) + 1 FROM passages;

-- name: add_passage
INSERT INTO passages (id, source_id, line, withheld, done, text)
VALUES (:id, :source_id, :line, :withheld, :done, :text);

-- name: add_passage_term
INSERT INTO passage_terms (term, passage_id) VALUES (:term, :id) ON CONFLICT DO NOTHING;

-- name: passages_of
SELECT id, source_id, line, withheld, done, text FROM passages
WHERE source_id = :id AND id >= :first AND id <= :last ORDER BY id;

-- name: unread_passages
SELECT id, source_id, line, withheld, done, text FROM passages
WHERE source_id = :id AND id > :after AND done = 0 AND withheld = 0 ORDER BY id LIMIT :limit;

-- name: passages_by_id
SELECT id, source_id, line, withheld, done, text FROM passages WHERE id IN :ids;

-- name: count_passages
SELECT count(*), count(*) FILTER (WHERE done = 0 AND withheld = 0),
    count(*) FILTER (WHERE withheld = 1)
FROM passages WHERE source_id = :id;

-- name: mark_passages
UPDATE passages SET done = :done WHERE source_id = :id AND id >= :first AND id <= :last;

-- name: release_passages
UPDATE passages SET withheld = 0, done = 0 WHERE source_id = :id AND withheld = 1;

-- name: passages_with_terms
SELECT t.passage_id, t.term FROM passage_terms t
JOIN passages p ON p.id = t.passage_id
JOIN documents d ON d.source_id = p.source_id JOIN sources s ON s.id = p.source_id
WHERE t.term IN :terms AND p.withheld = 0 AND s.status IN ('new', 'extracted')
  AND {within d.scope};

-- name: add_draft
INSERT INTO drafts (entry_id, source_id, confidence, created)
VALUES (:entry_id, :source_id, :confidence, :created) ON CONFLICT DO NOTHING;

-- name: drafts_of_source
SELECT {draft} WHERE r.source_id = :id ORDER BY r.entry_id;

-- name: drafts_of_entries
SELECT {draft} WHERE r.entry_id IN :ids ORDER BY r.source_id;

-- name: pending_drafts
SELECT DISTINCT e.id FROM drafts r CROSS JOIN entries e
WHERE e.id = r.entry_id AND r.created = 1 AND {selection} ORDER BY e.id;

-- An edit's successor inherits the citation, and has no row in `drafts`.
-- name: entries_citing
SELECT {entry} FROM citations c JOIN entries e ON e.id = c.entry_id
WHERE c.source_id = :id AND c.evidence_type IN ('extracted', 'derived') ORDER BY e.id;

-- name: review_only_citations
UPDATE citations SET reviewed = CASE WHEN source_id IN :sources THEN 1 ELSE 0 END
WHERE entry_id = :entry_id;

-- name: add_escalation
INSERT INTO escalations (id, source_id, status, reason)
SELECT (SELECT coalesce(max(id), 0) + 1 FROM escalations), :source_id, 'open', :reason
WHERE NOT EXISTS (SELECT 1 FROM escalations WHERE source_id = :source_id AND status = 'open');

-- name: is_escalated
SELECT 1 FROM escalations WHERE source_id = :id AND status = 'open';

-- name: escalations
SELECT x.id, x.source_id, s.title, x.reason, x.status, x.proposal FROM escalations x
JOIN documents d ON d.source_id = x.source_id JOIN sources s ON s.id = x.source_id
WHERE {within d.scope} ORDER BY x.id;

-- name: set_escalation
UPDATE escalations SET status = :status, proposal = :proposal WHERE id = :id;

-- name: latest_advice
SELECT {event} WHERE v.entry_id IN :ids AND v.action IN ('advised', 'wording_suggested')
ORDER BY v.seq;

-- name: put_writeup
INSERT INTO writeups (kind, scope, name, claims, model, created_at, description, body)
VALUES (:kind, :scope, :name, :claims, :model, :created_at, :description, :body)
ON CONFLICT (kind, scope, name) DO UPDATE SET claims = excluded.claims, model = excluded.model,
    created_at = excluded.created_at, description = excluded.description, body = excluded.body;

-- name: writeups
SELECT kind, scope, name, claims, model, created_at, description, body FROM writeups
WHERE {within scope} ORDER BY kind, scope, name;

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

-- name: erased_documents
SELECT {document} WHERE s.hash IS NULL;
