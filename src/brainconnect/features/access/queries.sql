-- The newest lines of the audit log. A filter that is NULL matches every line.
-- name: newest_calls
SELECT microsecond, actor, role, via, operation, arguments, outcome, duration_us FROM calls
WHERE microsecond >= :since
  AND (CAST(:actor AS TEXT) IS NULL OR lower(actor) = lower(:actor))
  AND (CAST(:operation AS TEXT) IS NULL OR operation = :operation)
  AND (CAST(:outcome AS TEXT) IS NULL OR outcome = :outcome)
ORDER BY microsecond DESC LIMIT :limit;

-- Who was given an entry: one row for each reader, client and day.
-- name: exposures_of
SELECT actor, client, day, times, coalesce(first_at, last_at), last_at FROM recalls
WHERE entry_id = :entry_id AND last_at >= :since ORDER BY last_at DESC, actor, client;
