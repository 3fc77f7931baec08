-- The judge's queue and its verdicts.

-- Puts an entry at the head of the queue.
-- name: queue_for_judge
INSERT INTO unjudged (entry_id, turn)
VALUES (:id, (SELECT coalesce(max(turn), 0) + 1 FROM unjudged))
ON CONFLICT (entry_id) DO UPDATE SET turn = excluded.turn;

-- name: hurry_judge
UPDATE unjudged SET turn = (SELECT max(turn) + 1 FROM unjudged) WHERE entry_id = :id;

-- Puts every statement that is not in the queue at its end.
-- name: queue_all_for_judge
INSERT INTO unjudged (entry_id, turn)
SELECT id, 0 FROM entries WHERE status IN ('pending', 'promoted') AND kind IN :kinds
ON CONFLICT DO NOTHING;

-- name: next_unjudged
SELECT entry_id, turn FROM unjudged ORDER BY turn DESC, entry_id DESC LIMIT 1;

-- name: unjudged_among
SELECT entry_id FROM unjudged WHERE entry_id IN :ids;

-- name: count_unjudged_facts
SELECT count(*) FROM unjudged u CROSS JOIN entries e
WHERE e.id = u.entry_id AND e.status = 'promoted' AND {within e.scope};

-- Changes no row if the entry has been queued again meanwhile.
-- name: take_from_judge_queue
DELETE FROM unjudged WHERE entry_id = :id AND turn = :turn;

-- name: put_verdict
INSERT INTO verdicts (
    first_id, second_id, judge, outcome, score, clause_of, clause_start, clause_end
) VALUES (:first_id, :second_id, :judge, :outcome, :score, :clause_of, :clause_start, :clause_end)
ON CONFLICT (first_id, second_id) DO UPDATE SET
    judge = excluded.judge, outcome = excluded.outcome, score = excluded.score,
    clause_of = excluded.clause_of, clause_start = excluded.clause_start,
    clause_end = excluded.clause_end;

-- name: drop_verdicts
DELETE FROM verdicts WHERE first_id = :id OR second_id = :id;

-- Those of `ids` that one of these judges has compared with an entry.
-- name: judged_with
SELECT second_id FROM verdicts WHERE first_id = :id AND second_id IN :ids AND judge IN :judges
UNION ALL
SELECT first_id FROM verdicts WHERE second_id = :id AND first_id IN :ids AND judge IN :judges;

-- name: suspicions_about
SELECT r.entry_id, r.other_id, r.outcome, r.score, r.clause_of, r.clause_start, r.clause_end
FROM {suspicions} AND r.entry_id IN :ids ORDER BY r.score DESC, r.other_id DESC;

-- name: open_rivals
SELECT r.entry_id, r.other_id, r.outcome, r.score, r.clause_of, r.clause_start, r.clause_end
FROM {open_rivals} ORDER BY r.score DESC, r.other_id DESC, r.entry_id DESC;

-- name: count_open_rivals
SELECT count(*) FROM {open_rivals};
