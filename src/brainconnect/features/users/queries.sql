-- Erasing an application's user. `ids` are the ids of their entries.

-- name: delete_users_notes
DELETE FROM notes WHERE EXISTS (
    SELECT 1 FROM events v LEFT JOIN contradictions c ON c.id = v.contradiction_id
    WHERE v.seq = notes.seq
      AND (v.entry_id IN :ids OR v.subject IN :ids OR c.claim_a IN :ids OR c.claim_b IN :ids)
);

-- name: delete_users_feedback
DELETE FROM feedback WHERE entry_id IN :ids;

-- name: delete_users_recalls
DELETE FROM recalls WHERE entry_id IN :ids;

-- name: delete_users_needs
DELETE FROM needs WHERE entry_id IN :ids;

-- A mark is a hash of what was said. Without it, the user can also start again.
-- name: delete_users_turns
DELETE FROM turns WHERE entry_id IN :ids;

-- name: delete_users_challenges
DELETE FROM challenges WHERE entry_id IN :ids OR proposal_id IN :ids;

-- name: delete_users_verdicts
DELETE FROM verdicts WHERE first_id IN :ids OR second_id IN :ids;

-- name: delete_users_imports
DELETE FROM imported WHERE entry_id IN :ids;

-- name: delete_users_sightings
DELETE FROM sightings WHERE anchor_id IN (SELECT id FROM anchors WHERE entry_id IN :ids);

-- name: delete_users_anchors
DELETE FROM anchors WHERE entry_id IN :ids;

-- name: blank_users_pointers
UPDATE citations SET heading = NULL, pointer = NULL WHERE entry_id IN :ids;

-- name: blank_users_entries
UPDATE entries SET {blank_erased_fields}, fingerprint = NULL, salt = NULL, proposed_by = 'erased'
WHERE id IN :ids;

-- Their sources, except for documents, and any that an entry which is not erased still cites.
-- name: blank_users_sources
UPDATE sources SET content = NULL, hash = NULL, title = NULL, location = '', origin = 'erased'
WHERE id IN (SELECT source_id FROM citations WHERE entry_id IN :ids)
  AND NOT EXISTS (SELECT 1 FROM documents d WHERE d.source_id = sources.id)
  AND NOT EXISTS (
      SELECT 1 FROM citations c JOIN entries e ON e.id = c.entry_id
      WHERE c.source_id = sources.id AND e.status <> 'erased'
  );

-- The key of a reply to a user starts with their scope.
-- name: delete_users_replies
DELETE FROM replies WHERE substr(key_hash, 1, length(CAST(:start AS TEXT))) = :start;

-- name: blank_teams_replies
UPDATE replies SET body = NULL, request_hash = ''
WHERE body IS NOT NULL AND substr(key_hash, 1, length(CAST(:prefix AS TEXT))) <> :prefix;

-- name: drop_meta_with_value
DELETE FROM meta WHERE name = :name AND value = :value;

-- The scopes that hold a user with this digest, in any application.
-- name: scopes_of_same_user
SELECT DISTINCT scope FROM entries WHERE scope LIKE :pattern AND status <> 'erased' ORDER BY scope;

-- Adding messages.

-- name: latest_of_same_conversation
SELECT e.id, e.data FROM entries e
WHERE e.thread = (SELECT t.thread FROM entries t WHERE t.id = :id)
  AND e.scope = :scope AND e.author = :author AND e.kind = 'episode'
ORDER BY e.id DESC LIMIT :limit;

-- name: proposals_from_messages
SELECT {entry} FROM entries e
WHERE e.status = 'pending' AND e.author = :author AND e.kind IN :kinds AND e.source_ref IN :refs;
