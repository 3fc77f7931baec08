-- The ids for one section of the brief, by tier, then by confidence, then newest first. Left out are
-- rules, records of the code graph, and the next statement's passages unless a person rated them
-- hot. The expressions must stay those of the index `entries_to_brief`. The empty text keeps
-- SQLite from looking for an entry's anchors by their repository.
-- name: briefed_entries
SELECT id FROM entries e
WHERE status = 'promoted' AND scope = :scope AND {brief_section} = :section
  AND NOT {graph_record} AND NOT {is_rule}
  AND (tier = 'hot' OR NOT EXISTS (
      SELECT 1 FROM anchors a
      WHERE a.entry_id = e.id AND a.ended_seq IS NULL AND {is_passage}
        AND a.repository || '' IN :scopes
  ))
ORDER BY (CASE tier WHEN 'hot' THEN 8 WHEN 'cold' THEN 0 ELSE 4 END
        + CASE confidence WHEN 'verified' THEN 3 WHEN 'high' THEN 2 WHEN 'medium' THEN 1 ELSE 0 END)
    DESC, id DESC
LIMIT :limit;

-- The selected passages of documents, other than rules, with their files and their sections of the
-- brief. CROSS JOIN makes SQLite start from the index `anchors_of_passages`.
-- name: briefed_passages
SELECT e.id, a.path, {brief_section} FROM anchors a CROSS JOIN entries e
WHERE a.repository IN :scopes AND {is_passage} AND a.ended_seq IS NULL
  AND e.id = a.entry_id AND {selection} AND NOT {is_rule}
ORDER BY a.repository, a.path, a.entry_id LIMIT :limit;

-- The ids of a scope's newest hand-offs. A pending one must have been written in a session by the
-- author: one that they imported from a file is not their own note.
-- name: newest_handoffs
SELECT e.id FROM entries e
WHERE e.kind = 'session' AND e.scope = :scope AND e.status = :status
  AND replace(e.tags, :tag, '') <> e.tags AND substr(e.thread, 1, length(CAST(:lane AS TEXT))) = :lane
  AND (e.status = 'promoted' OR (e.author = :author AND EXISTS (
      SELECT 1 FROM citations c JOIN sources s ON s.id = c.source_id
      WHERE c.entry_id = e.id AND substr(s.origin, 1, 8) = 'session/'
  )))
ORDER BY e.id DESC LIMIT :limit;

-- The newest promoted entries that have no vector yet.
-- name: unembedded_promoted
SELECT u.entry_id FROM unembedded u
WHERE (SELECT e.status FROM entries e WHERE e.id = u.entry_id) = 'promoted'
ORDER BY u.entry_id DESC LIMIT :limit;

-- name: count_current_projects
SELECT count(*) FROM entries e
WHERE e.status = 'promoted' AND e.kind = 'project' AND {within e.scope}
  AND (e.valid_from IS NULL OR e.valid_from <= :now)
  AND (e.valid_until IS NULL OR e.valid_until > :now);

-- The decisions that wait: a document is one, new or changed.
-- name: count_waiting_decisions
SELECT count(*) FROM (
    SELECT e.scope, a.repository, a.path, CASE WHEN a.id IS NULL THEN e.id END
    FROM entries e
    LEFT JOIN anchors a ON a.entry_id = e.id AND a.ended_seq IS NULL AND {is_passage}
    WHERE e.status = 'pending' AND e.kind IN :kinds AND {within e.scope}
      AND e.id NOT IN {withdrawn}
    UNION
    SELECT e.scope, a.repository, a.path, NULL FROM {lost_passages} AND {within e.scope}
) AS decisions;

-- Those of them that are needed.
-- name: count_needed_decisions
SELECT count(*) FROM (
    SELECT p.scope, a.repository, a.path, CASE WHEN a.id IS NULL THEN p.id END
    FROM (SELECT DISTINCT e.id, e.scope FROM {needs}) AS p
    LEFT JOIN anchors a ON a.entry_id = p.id AND a.ended_seq IS NULL AND {is_passage}
    UNION
    SELECT e.scope, a.repository, a.path, NULL FROM {lost_passages} AND {within e.scope}
) AS decisions;
