-- Adding entries, changing their state, and reading them.

-- name: next_entry_id
SELECT coalesce(max(id), 0) + 1 FROM entries;

-- name: add_entry
INSERT INTO entries ({entry_columns}, fingerprint, salt)
VALUES ({entry_parameters}, :fingerprint, :salt);

-- Changes no row if someone else has changed the status meanwhile.
-- name: set_entry_state
UPDATE entries SET {set_state_fields} WHERE id = :id AND status = :expected_status;

-- name: set_predecessor
UPDATE entries SET replaces = :replaces WHERE id = :id;

-- name: entries_by_id
SELECT {entry} FROM entries e WHERE e.id IN :ids;

-- name: entries_after
SELECT {entry} FROM entries e WHERE e.id > :after ORDER BY e.id LIMIT :limit;

-- The entries that a new text may repeat, newest first.
-- name: entries_by_fingerprint
SELECT {entry} FROM entries e
WHERE e.fingerprint = :fingerprint AND e.kind IN :kinds
  AND (CAST(:external_id AS TEXT) IS NULL OR e.external_id = :external_id)
ORDER BY e.id DESC;

-- The current promoted version for a scope, kind and key.
-- name: entry_with_key
SELECT {entry} FROM entries e
WHERE e.scope = :scope AND e.kind = :kind AND e.key = :key
  AND e.key IS NOT NULL AND e.status = 'promoted' AND e.superseded_by IS NULL;

-- The entries that this one superseded.
-- name: predecessors
SELECT {entry} FROM entries e WHERE e.superseded_by = :id ORDER BY e.id;

-- The entries that this one superseded, and those that are newer versions of it.
-- name: linked_to
SELECT id FROM entries WHERE superseded_by = :id OR replaces = :id;

-- name: oldest_entries
SELECT {entry} FROM entries e
WHERE {selection}
  AND (CAST(:proposed_by AS TEXT) IS NULL OR e.proposed_by = :proposed_by)
  AND (CAST(:author AS TEXT) IS NULL OR e.author = :author)
  AND (CAST(:source_id AS BIGINT) IS NULL
       OR e.id IN (SELECT entry_id FROM citations WHERE source_id = :source_id))
ORDER BY e.id LIMIT :limit;

-- name: newest_entries
SELECT {entry} FROM entries e WHERE {selection} ORDER BY e.id DESC LIMIT :limit;

-- For a recall with no query: what a newcomer to a scope most needs. Entries are scored by tier,
-- then constraints and known failures, confidence, a scope other than global, and useful feedback.
-- The newer wins a tie. The code graph's entries would crowd the others out, so they are left out.
-- `importance.py` chooses the ids, and relies on how these weights go with `entries_to_brief`.
-- name: most_important_among
SELECT e.id,
    CASE e.tier WHEN 'hot' THEN 40 WHEN 'cold' THEN 0 ELSE 20 END
    + CASE
        WHEN replace(e.tags, '"constraint"', '') <> e.tags THEN 8
        WHEN replace(replace(e.tags, '"known-failure"', ''), '"gotcha"', '') <> e.tags THEN 6
        WHEN e.kind IN ('decision', 'preference') THEN 4
        WHEN replace(replace(e.tags, '"decision"', ''), '"preference"', '') <> e.tags THEN 4
        ELSE 0 END
    + CASE e.confidence WHEN 'verified' THEN 3 WHEN 'high' THEN 2 WHEN 'medium' THEN 1 ELSE 0 END
    + CASE e.scope WHEN 'global' THEN 0 ELSE 2 END
    + CASE WHEN e.id IN (SELECT entry_id FROM feedback WHERE verdict = 'useful') THEN 3 ELSE 0 END
FROM entries e WHERE e.id IN :ids AND (SELECT {selection}) AND NOT {graph_record}
ORDER BY 2 DESC, 1 DESC LIMIT :limit;

-- The first of one scope and section. The expressions must stay those of `entries_to_brief`.
-- name: first_in_section
SELECT id FROM entries e
WHERE status = 'promoted' AND scope = :scope AND {brief_section} = :section
  AND (SELECT {selection}) AND NOT {graph_record}
ORDER BY (CASE tier WHEN 'hot' THEN 8 WHEN 'cold' THEN 0 ELSE 4 END
        + CASE confidence WHEN 'verified' THEN 3 WHEN 'high' THEN 2 WHEN 'medium' THEN 1 ELSE 0 END)
    DESC, id DESC
LIMIT :limit;

-- name: found_useful
SELECT DISTINCT entry_id FROM feedback WHERE verdict = 'useful' AND entry_id IS NOT NULL;

-- name: selected_ids
SELECT e.id FROM entries e WHERE {selection};

-- name: any_entry
SELECT 1 FROM entries e WHERE {selection} LIMIT 1;

-- Those of these ids that a selection admits. The subquery makes the planner start from the ids.
-- name: selected_among
SELECT e.id FROM entries e WHERE e.id IN :ids AND (SELECT {selection});

-- name: selected_texts
SELECT e.id, e.scope, e.text, replace(e.data, '"entities"', '') <> e.data FROM entries e
WHERE {selection} ORDER BY e.id;

-- name: salted_entries_after
SELECT {entry}, e.salt FROM entries e WHERE e.id > :after ORDER BY e.id LIMIT :limit;

-- name: entry_salts
SELECT id, salt FROM entries WHERE id IN :ids;
