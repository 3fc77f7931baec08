-- The history of events. A decision "stands" while no later event has undone it.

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

-- The caller's latest decision that can still be undone.
-- name: last_standing_decision
SELECT v.decision, v.subject FROM events v
WHERE v.decision IS NOT NULL AND v.actor = :actor
  AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq)
  AND NOT EXISTS (SELECT 1 FROM entries e WHERE e.id = v.subject AND e.status = 'erased')
ORDER BY v.seq DESC LIMIT 1;

-- The latest decision that touched an entry and has not been undone, whoever made it.
-- name: last_standing_decision_about
SELECT v.decision, v.subject FROM events v
WHERE v.decision IS NOT NULL AND :entry_id IN (v.entry_id, v.subject)
  AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq)
ORDER BY v.seq DESC LIMIT 1;

-- The events of one decision that have not been undone, newest first.
-- name: standing_events
SELECT {event}
WHERE v.decision = :decision AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = v.seq)
ORDER BY v.seq DESC;

-- name: event_hash
SELECT hash FROM events WHERE seq = :seq;

-- The entries that later events are about, and the sides of their contradictions.
-- name: touched_since
SELECT entry_id, action FROM events WHERE seq > :seq AND entry_id IS NOT NULL
UNION
SELECT c.claim_a, v.action FROM events v JOIN contradictions c ON c.id = v.contradiction_id
WHERE v.seq > :seq
UNION
SELECT c.claim_b, v.action FROM events v JOIN contradictions c ON c.id = v.contradiction_id
WHERE v.seq > :seq;
