-- The newest selected turn in a range, outside some threads. The subquery keeps the planner on the
-- index of times, so that it stops at the first.
-- name: newest_turn
SELECT t.id, t.thread, t.occurred_at FROM entries t
WHERE t.occurred_at >= :start AND t.occurred_at <= :end AND NOT (t.thread IN :besides)
  AND (SELECT count(*) FROM entries e WHERE e.id = t.id AND {selection}) > 0
ORDER BY t.occurred_at DESC LIMIT 1;

-- The same order for all threads at once, which reads every selected turn.
-- name: threads_newest_first
SELECT e.thread FROM entries e WHERE e.thread IS NOT NULL AND {selection}
GROUP BY e.thread ORDER BY max(coalesce(e.occurred_at, e.recorded_at)) DESC, max(e.id) DESC;

-- A conversation's turns in order, each with the start of its text.
-- name: outline_of_conversation
SELECT t.id, substr(t.text, 1, 60) FROM entries t
WHERE t.thread = :thread AND (SELECT count(*) FROM entries e WHERE e.id = t.id AND {selection}) > 0
ORDER BY coalesce(t.occurred_at, t.recorded_at), t.id;

-- name: threads_of_entries
SELECT id, thread FROM entries WHERE id IN :ids;

-- name: latest_entries_first
SELECT id FROM entries WHERE id IN :ids ORDER BY coalesce(occurred_at, recorded_at) DESC, id DESC;

-- name: newest_session_notes
SELECT e.id FROM entries e WHERE e.kind = 'session' AND {selection}
ORDER BY coalesce(e.occurred_at, e.recorded_at) DESC, e.id DESC LIMIT :limit;

-- name: any_episode
SELECT 1 FROM entries WHERE status IN ('pending', 'promoted', 'archived') AND kind = 'episode' LIMIT 1;
