-- An item is its newest version, unless that was taken back. A put takes back the version before
-- it, and a delete adds one and takes it back at once, which also hides a promoted version.

-- Each half has an index of its own.
-- name: newest_item_version
SELECT max(id) FROM (
    SELECT max(id) AS id FROM entries
    WHERE scope = :scope AND kind = :kind AND key = :key AND status = 'pending'
    UNION ALL
    SELECT id FROM entries
    WHERE scope = :scope AND kind = :kind AND key = :key
      AND status = 'promoted' AND superseded_by IS NULL
) versions;

-- The current versions among the selected entries, oldest first.
-- name: current_items
SELECT e.id, e.tags, CASE WHEN :with_data = 1 THEN e.data END FROM entries e
WHERE {selection} AND substr(e.key, 1, 5) = 'item-'
  AND substr(e.scope, 1, length(:scope_start)) = :scope_start
  AND NOT EXISTS (SELECT 1 FROM events t WHERE t.entry_id = e.id AND t.action = 'retracted')
  AND (e.status = 'pending' OR NOT EXISTS (
      SELECT 1 FROM entries newer
      WHERE newer.scope = e.scope AND newer.kind = e.kind AND newer.key = e.key
        AND newer.status = 'pending' AND newer.id > e.id
  ))
ORDER BY e.id;
