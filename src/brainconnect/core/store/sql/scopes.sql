-- Finding the scopes that are in use, and moving all that is in one scope to another.

-- The scopes of entries, without the personal ones, which sort last and may be very many. Each step
-- jumps to the next scope in the index, so no entries are scanned.
-- name: shared_scopes_in_use
WITH RECURSIVE used (scope) AS (
    SELECT min(scope) FROM entries
    UNION ALL
    SELECT (SELECT min(e.scope) FROM entries e WHERE e.scope > used.scope)
    FROM used WHERE used.scope < 'user:'
)
SELECT scope FROM used WHERE scope < 'user:';

-- The scopes of everything but entries.
-- name: scopes_of_attachments
SELECT scope FROM documents UNION SELECT scope FROM skills UNION SELECT scope FROM code_maps
UNION SELECT repository FROM anchors;

-- name: ids_in_scope
SELECT id FROM entries WHERE scope = :scope AND status <> 'erased' ORDER BY id;

-- Python builds the names of this and the next five, as TABLE_in_scope and move_TABLE.
-- name: documents_in_scope
SELECT source_id FROM documents WHERE scope = :scope;

-- name: move_documents
UPDATE documents SET scope = :new WHERE scope = :old AND source_id IN :ids;

-- name: skills_in_scope
SELECT id FROM skills WHERE scope = :scope;

-- name: move_skills
UPDATE skills SET scope = :new WHERE scope = :old AND id IN :ids;

-- name: anchors_in_scope
SELECT id FROM anchors WHERE repository = :scope;

-- name: move_anchors
UPDATE anchors SET repository = :new WHERE repository = :old AND id IN :ids;

-- What each version of each skill was built from. Its current wording is version 0 here.
-- name: skill_bases
SELECT id, 0, basis FROM skills UNION ALL SELECT skill_id, version, basis FROM skill_versions;

-- name: set_skill_basis
UPDATE skills SET basis = :basis WHERE id = :id;

-- name: set_skill_version_basis
UPDATE skill_versions SET basis = :basis WHERE skill_id = :id AND version = :version;

-- Whether a scope has learned code, write-ups or code bookmarks.
-- name: has_derived_rows
SELECT 1 FROM code_maps WHERE scope = :scope UNION ALL SELECT 1 FROM writeups WHERE scope = :scope
UNION ALL SELECT 1 FROM code_bookmarks WHERE :scope IN (scope, target) LIMIT 1;

-- name: move_code_maps
UPDATE code_maps SET scope = :new WHERE scope = :old;

-- name: move_code_files
UPDATE code_files SET scope = :new WHERE scope = :old;

-- name: move_code_vectors
UPDATE code_vectors SET scope = :new WHERE scope = :old;

-- name: move_code_bookmarks
UPDATE code_bookmarks
SET scope = CASE scope WHEN :old THEN :new ELSE scope END,
    target = CASE target WHEN :old THEN :new ELSE target END
WHERE :old IN (scope, target);

-- name: move_writeups
UPDATE writeups SET scope = :new WHERE scope = :old;

-- Moves the records of imported rows whose entries have moved, unless the new scope has them
-- already.
-- name: move_imports
UPDATE imported SET scope = :new
WHERE scope = :old AND (SELECT e.scope FROM entries e WHERE e.id = imported.entry_id) = :new
  AND NOT EXISTS (
    SELECT 1 FROM imported i
    WHERE i.location = imported.location AND i.scope = :new AND i.anchor = imported.anchor
  );

-- The imported files whose paths start with :prefix.
-- name: files_imported_under
SELECT DISTINCT location FROM imported
WHERE scope = :scope AND substr(location, 1, length(CAST(:prefix AS TEXT))) = :prefix;

-- name: scopes_imported_under
SELECT DISTINCT scope FROM imported
WHERE substr(location, 1, length(CAST(:prefix AS TEXT))) = :prefix;

-- This and the next give an imported file a new path, except where that would make a duplicate.
-- name: relocate_imports
UPDATE imported SET location = :new
WHERE location = :old AND scope = :scope AND NOT EXISTS (
    SELECT 1 FROM imported i
    WHERE i.location = :new AND i.scope = :scope AND i.anchor = imported.anchor
);

-- name: relocate_sources
UPDATE sources SET location = :new
WHERE location = :old AND NOT EXISTS (SELECT 1 FROM imported i WHERE i.location = :old)
  AND NOT EXISTS (
    SELECT 1 FROM sources s
    WHERE s.location = :new AND s.origin = sources.origin AND s.hash = sources.hash
  );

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
