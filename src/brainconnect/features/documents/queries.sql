-- The entries that are passages of a document, of those that a selection admits.
-- name: passages_selected
SELECT DISTINCT e.id FROM anchors a CROSS JOIN entries e
WHERE a.ended_seq IS NULL AND {is_passage} AND a.repository IN :repositories
  AND e.id = a.entry_id AND {selection};

-- name: pending_passages
SELECT e.id FROM entries e WHERE {selection} AND EXISTS (
    SELECT 1 FROM anchors a WHERE a.entry_id = e.id AND a.ended_seq IS NULL AND {is_passage}
);

-- name: lost_passages
SELECT DISTINCT e.id FROM {lost_passages} AND {within e.scope};

-- This and the next give the passages of every file that has the same path as one anchor's.
-- name: waiting_beside_anchor
SELECT DISTINCT e.id FROM anchors own CROSS JOIN anchors a CROSS JOIN entries e
WHERE own.id = :id AND a.path = own.path AND a.ended_seq IS NULL AND {is_passage}
  AND e.id = a.entry_id AND {selection};

-- name: trusted_beside_anchor
SELECT DISTINCT e.id FROM anchors own CROSS JOIN anchors a CROSS JOIN entries e
WHERE own.id = :id AND a.path = own.path AND a.ended_seq IS NULL AND {is_passage}
  AND e.id = a.entry_id AND e.status = 'promoted' AND e.superseded_by IS NULL AND {within e.scope};

-- The entry of a file's newest trusted passage.
-- name: newest_trusted_passage
SELECT e.id FROM anchors a CROSS JOIN entries e
WHERE a.path = :path AND a.repository = :repository AND a.ended_seq IS NULL AND {is_passage}
  AND e.id = a.entry_id AND e.status = 'promoted' AND {within e.scope}
ORDER BY a.id DESC LIMIT 1;

-- name: any_trusted_passage
SELECT 1 FROM imported i CROSS JOIN entries e
WHERE i.location = :location AND e.id = i.entry_id AND e.status = 'promoted' AND {within e.scope}
LIMIT 1;

-- The proposals among these that conflict with a trusted entry.
-- name: challenging_proposals
SELECT DISTINCT c.proposal_id FROM challenges c JOIN entries e ON e.id = c.entry_id
WHERE c.proposal_id IN :ids AND e.status = 'promoted';

-- name: latest_import_source
SELECT title, content FROM sources WHERE origin = 'import' AND location = :location
ORDER BY id DESC LIMIT 1;
