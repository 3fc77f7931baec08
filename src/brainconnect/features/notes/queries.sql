-- The start of each selected entry, which is enough to tell a contact's name.
-- name: contact_openings
SELECT e.id, e.key, substr(e.text, 1, 300), e.scope FROM entries e WHERE {selection};
