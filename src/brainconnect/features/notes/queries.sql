-- name: contact_openings
SELECT e.id, e.key, substr(e.text, 1, 300), e.scope FROM entries e WHERE {selection};
