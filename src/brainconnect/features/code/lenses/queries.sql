-- name: count_by_scope
SELECT e.scope, count(*) FROM entries e WHERE {selection} GROUP BY e.scope;

-- Steps through the index from one scope to the next, however many entries each holds.
-- name: scopes_in_use
WITH RECURSIVE used (scope) AS (
    SELECT min(scope) FROM entries
    UNION ALL
    SELECT (SELECT min(e.scope) FROM entries e WHERE e.scope > used.scope)
    FROM used WHERE used.scope IS NOT NULL
)
SELECT scope FROM used WHERE scope IS NOT NULL;
