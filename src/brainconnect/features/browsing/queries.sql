-- Browsing facts. The first statement is the table `browsed` of those that follow it.

-- An archived entry that was never promoted is a proposal, which only reviewers get, or else a
-- piece of conversation, which is no fact.
-- An archived proposal is left out if an undo discarded it, or if whoever typed it in the page took
-- it back. The name alone does not tell: on one's own machine, the agents write under it too.
-- name: browsed
SELECT e.id, e.scope, e.status, e.kind, e.author, e.tags,
    coalesce(e.occurred_at, e.recorded_at) AS at
FROM entries e
WHERE {selection} AND NOT (e.id IN :without_ids)
  AND (e.status <> 'archived' OR e.verified_seq > 0 OR (e.kind IN :proposal_kinds AND NOT EXISTS (
    SELECT 1 FROM events v LEFT JOIN notes n ON n.seq = v.seq
    WHERE v.seq = (SELECT max(seq) FROM events WHERE entry_id = e.id AND action = 'archived')
      AND (n.note IN :discard_notes OR (v.actor = e.author AND EXISTS (
        SELECT 1 FROM citations c JOIN sources s ON s.id = c.source_id
        WHERE c.entry_id = e.id AND s.origin = 'session/ui'
      )))
  )))
  AND (CAST(:ended_by AS TEXT) IS NULL OR e.valid_until <= :ended_by)
  AND (CAST(:source AS TEXT) IS NULL OR e.id IN (
    SELECT c.entry_id FROM sources s JOIN citations c ON c.source_id = s.id
    WHERE c.reviewed = 1 AND coalesce(nullif(s.title, ''), s.origin) = :source
  ));

-- name: browsed_statuses
SELECT status, count(*) FROM browsed GROUP BY 1 ORDER BY 1;

-- name: browsed_newest
SELECT id FROM browsed ORDER BY at DESC, id DESC LIMIT :limit OFFSET :offset;

-- name: browsed_oldest
SELECT id FROM browsed ORDER BY at, id LIMIT :limit OFFSET :offset;

-- name: browsed_most_used
SELECT b.id FROM browsed b
LEFT JOIN (SELECT entry_id, sum(times) AS times FROM {uses} r GROUP BY 1) u ON u.entry_id = b.id
ORDER BY coalesce(u.times, 0) DESC, b.id DESC LIMIT :limit OFFSET :offset;

-- name: browsed_least_used
SELECT b.id FROM browsed b
LEFT JOIN (SELECT entry_id, sum(times) AS times FROM {uses} r GROUP BY 1) u ON u.entry_id = b.id
ORDER BY coalesce(u.times, 0), b.id LIMIT :limit OFFSET :offset;

-- name: browsed_scopes
SELECT scope, count(*) FROM browsed GROUP BY 1;

-- name: browsed_labels
SELECT kind, author, tags, count(*) FROM browsed GROUP BY 1, 2, 3;

-- name: browsed_sources
SELECT coalesce(nullif(s.title, ''), s.origin), count(DISTINCT b.id)
FROM browsed b JOIN citations c ON c.entry_id = b.id JOIN sources s ON s.id = c.source_id
WHERE c.reviewed = 1 GROUP BY 1;

-- Each side of an open contradiction, or of a verdict that did not clear its pair.
-- name: maybe_disputed
SELECT claim_a FROM contradictions WHERE status = 'open'
UNION
SELECT claim_b FROM contradictions WHERE status = 'open'
UNION
SELECT first_id FROM verdicts WHERE outcome <> 'compatible'
UNION
SELECT second_id FROM verdicts WHERE outcome <> 'compatible';
