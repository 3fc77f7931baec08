-- name: code_maps
SELECT scope, owner, version FROM code_maps WHERE owner IN :owners ORDER BY learned_at, owner;

-- name: code_map
SELECT version, totals FROM code_maps WHERE scope = :scope AND owner = :owner;

-- name: touch_code_map
INSERT INTO code_maps (scope, owner, learned_at, version) VALUES (:scope, :owner, :at, :version)
ON CONFLICT (scope, owner) DO UPDATE SET learned_at = :at, version = :version, totals = NULL;

-- name: mark_code_linked
UPDATE code_maps SET version = :new, totals = :totals
WHERE scope = :scope AND owner = :owner AND version = :old;

-- name: delete_code_map
DELETE FROM code_maps WHERE scope = :scope AND owner = :owner;

-- name: code_hashes
SELECT path, hash FROM code_files WHERE scope = :scope AND owner = :owner;

-- name: count_code_files
SELECT count(*) FROM code_files WHERE scope = :scope AND owner = :owner;

-- name: code_structure
SELECT path, doc, symbols, edges FROM code_files
WHERE scope = :scope AND owner = :owner AND language <> '' ORDER BY path;

-- name: code_outlines
SELECT path, language, lines, symbols, uses, edges FROM code_files
WHERE scope = :scope AND owner = :owner ORDER BY path;

-- name: put_code_file
INSERT INTO code_files (scope, owner, path, hash, language, lines, doc, symbols, edges, uses)
VALUES (:scope, :owner, :path, :hash, :language, :lines, :doc, :symbols, '[]', :uses)
ON CONFLICT (scope, owner, path) DO UPDATE SET hash = :hash, language = :language, lines = :lines,
    doc = :doc, symbols = :symbols, edges = '[]', uses = :uses;

-- name: set_code_edges
UPDATE code_files SET edges = :edges WHERE scope = :scope AND owner = :owner AND path = :path;

-- name: delete_code_file
DELETE FROM code_files WHERE scope = :scope AND owner = :owner AND path = :path;

-- name: delete_code_files
DELETE FROM code_files WHERE scope = :scope AND owner = :owner;

-- name: code_embedded
SELECT version, embedded FROM code_maps WHERE scope = :scope AND owner = :owner;

-- name: code_maps_with_vector
SELECT scope, owner FROM code_vectors WHERE mark = :mark;

-- name: mark_code_embedded
UPDATE code_maps SET embedded = :embedded
WHERE scope = :scope AND owner = :owner AND version = :version;

-- name: code_marks
SELECT mark FROM code_vectors WHERE scope = :scope AND owner = :owner;

-- name: code_vectors
SELECT mark, vector FROM code_vectors WHERE scope = :scope AND owner = :owner;

-- name: code_vector
SELECT vector FROM code_vectors WHERE scope = :scope AND owner = :owner AND mark = :mark;

-- name: put_code_vector
INSERT INTO code_vectors (scope, owner, mark, vector) VALUES (:scope, :owner, :mark, :vector)
ON CONFLICT (scope, owner, mark) DO NOTHING;

-- name: delete_code_vector
DELETE FROM code_vectors WHERE scope = :scope AND owner = :owner AND mark = :mark;

-- name: delete_code_vectors
DELETE FROM code_vectors WHERE scope = :scope AND owner = :owner;
