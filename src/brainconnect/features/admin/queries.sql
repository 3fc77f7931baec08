-- An erased source has neither text nor hash.
-- name: source_hashes
SELECT id, content, hash FROM sources
WHERE id IN :ids AND (hash IS NOT NULL OR content IS NOT NULL) ORDER BY id;
