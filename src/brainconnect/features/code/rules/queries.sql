-- name: anchored_entries
SELECT e.id FROM entries e
WHERE e.id IN (SELECT a.entry_id FROM anchors a WHERE a.ended_seq IS NULL AND NOT {is_passage})
  AND {selection}
ORDER BY e.id;

-- name: entry_texts
SELECT e.id, e.text FROM entries e WHERE {selection} ORDER BY e.id DESC;
