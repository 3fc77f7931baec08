-- The entries that may declare a concept or an edge, in their data or in their text. replace()
-- serves as a test for a substring that both databases have.
-- name: entries_in_graph
SELECT e.id FROM entries e
WHERE (replace(replace(data, '"entities"', ''), '"relations"', '') <> data
    OR substr(e.text, 1, 9) = 'Concept `' OR substr(e.text, 1, 6) = 'Edge `') AND {selection}
ORDER BY e.id;

-- name: delete_bookmarks
DELETE FROM code_bookmarks WHERE target = :target;
