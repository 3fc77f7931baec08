-- name: known_turns
SELECT mark, entry_id FROM turns WHERE mark IN :marks;

-- name: remember_turn
INSERT INTO turns (mark, entry_id, source_id, owed) VALUES (:mark, :entry_id, :source_id, :owed)
ON CONFLICT DO NOTHING;

-- The subquery keeps the planner on the few turns that owe, and off the many pending entries.
-- name: turns_that_owe
SELECT t.mark, t.entry_id, t.source_id, t.owed FROM turns t
WHERE t.owed > 0 AND (
    SELECT count(*) FROM entries e
    WHERE e.id = t.entry_id AND e.author = :author AND e.status IN ('pending', 'promoted')
      AND {within e.scope}
) > 0
ORDER BY t.entry_id;

-- name: settle_turn
UPDATE turns SET owed = :left WHERE mark = :mark AND owed = :owed;
