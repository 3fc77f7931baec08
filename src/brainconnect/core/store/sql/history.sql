-- name: last_event
SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1;

-- name: add_event
INSERT INTO events (
    seq, at, actor, action, decision, subject, entry_id, contradiction_id, undoes, detail, hash
) VALUES (
    :seq, :at, :actor, :action, :decision, :subject, :entry_id, :contradiction_id, :undoes,
    :detail, :hash
);

-- name: add_note
INSERT INTO notes (seq, note) VALUES (:seq, :note);

-- name: events_after
SELECT {event} WHERE v.seq > :after ORDER BY v.seq LIMIT :limit;

-- name: events_of_entries
SELECT {event} WHERE v.entry_id IN :ids ORDER BY v.seq;

-- name: edits
SELECT {event} WHERE v.action = 'edited';

-- name: event_actor
SELECT actor FROM events WHERE seq = :seq;

-- name: event_time
SELECT at FROM events WHERE seq = :seq;

-- name: events_of_contradictions
SELECT {event} WHERE v.contradiction_id IN :ids ORDER BY v.seq;

-- name: last_standing_decision
SELECT v.decision, v.subject FROM events v
WHERE v.decision IS NOT NULL AND v.actor = :actor
  AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq)
  AND NOT EXISTS (SELECT 1 FROM entries e WHERE e.id = v.subject AND e.status = 'erased')
ORDER BY v.seq DESC LIMIT 1;

-- name: last_standing_decision_about
SELECT v.decision, v.subject FROM events v
WHERE v.decision IS NOT NULL AND :entry_id IN (v.entry_id, v.subject)
  AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq)
ORDER BY v.seq DESC LIMIT 1;

-- name: standing_events
SELECT {event}
WHERE v.decision = :decision AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq)
ORDER BY v.seq DESC;

-- name: add_feedback
INSERT INTO feedback (seq, entry_id, source_id, verdict)
VALUES (:seq, :entry_id, :source_id, :verdict);

-- CROSS JOIN makes SQLite start from the feedback, not from every promoted entry.
-- name: entries_reported
SELECT DISTINCT e.id, e.scope FROM feedback f CROSS JOIN entries e
WHERE e.id = f.entry_id AND f.verdict IN ('stale', 'wrong') AND f.seq > e.verified_seq
  AND e.status = 'promoted' AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = f.seq)
ORDER BY e.id;

-- Those that were reported, and those whose code a checkout has seen change.
-- name: entries_to_recheck
SELECT e.id, e.scope FROM feedback f CROSS JOIN entries e
WHERE e.id = f.entry_id AND f.verdict IN ('stale', 'wrong') AND f.seq > e.verified_seq
  AND e.status = 'promoted' AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = f.seq)
UNION
SELECT e.id, e.scope FROM sightings s CROSS JOIN anchors a CROSS JOIN entries e
WHERE s.state <> 'same' AND a.id = s.anchor_id AND a.ended_seq IS NULL AND e.id = a.entry_id
  AND e.status = 'promoted'
ORDER BY 1;
