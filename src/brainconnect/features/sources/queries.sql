-- name: add_document
INSERT INTO documents (
    source_id, scope, url, mime_type, author, by_hand, file_hash, text_hash, original_hash,
    previous_id, about
) VALUES (
    :source_id, :scope, :url, :mime_type, :author, :by_hand, :file_hash, :text_hash, :original_hash,
    :previous_id, :about
);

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

-- name: passages_of
SELECT id, source_id, line, withheld, done, text FROM passages
WHERE source_id = :id AND id >= :first AND id <= :last ORDER BY id;

-- name: count_passages
SELECT count(*), count(*) FILTER (WHERE done = 0 AND withheld = 0),
    count(*) FILTER (WHERE withheld = 1)
FROM passages WHERE source_id = :id;

-- name: mark_passages
UPDATE passages SET done = :done WHERE source_id = :id AND id >= :first AND id <= :last;

-- name: release_passages
UPDATE passages SET withheld = 0, done = 0 WHERE source_id = :id AND withheld = 1;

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

-- name: erased_documents
SELECT {document} WHERE s.hash IS NULL;
