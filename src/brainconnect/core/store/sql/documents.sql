-- name: documents_by_id
SELECT {document} WHERE d.source_id IN :ids;

-- name: next_passage_id
SELECT coalesce(max(id), 0) + 1 FROM passages;

-- name: add_passage
INSERT INTO passages (id, source_id, line, withheld, done, text)
VALUES (:id, :source_id, :line, :withheld, :done, :text);

-- name: add_passage_term
INSERT INTO passage_terms (term, passage_id) VALUES (:term, :id) ON CONFLICT DO NOTHING;

-- name: unread_passages
SELECT id, source_id, line, withheld, done, text FROM passages
WHERE source_id = :id AND id > :after AND done = 0 AND withheld = 0 ORDER BY id LIMIT :limit;

-- name: passages_by_id
SELECT id, source_id, line, withheld, done, text FROM passages WHERE id IN :ids;

-- name: passages_with_terms
SELECT t.passage_id, t.term FROM passage_terms t
JOIN passages p ON p.id = t.passage_id
JOIN documents d ON d.source_id = p.source_id JOIN sources s ON s.id = p.source_id
WHERE t.term IN :terms AND p.withheld = 0 AND s.status IN ('new', 'extracted')
  AND {within d.scope};

-- name: latest_advice
SELECT {event} WHERE v.entry_id IN :ids AND v.action IN ('advised', 'wording_suggested')
ORDER BY v.seq;
