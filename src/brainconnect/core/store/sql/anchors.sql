-- Anchors tie entries to code, and sightings are what checkouts report of them. An anchor is in
-- force from the event `added_seq` until `ended_seq`, so that `undo` can bring it back.

-- name: next_anchor_id
SELECT coalesce(max(id), 0) + 1 FROM anchors;

-- name: add_anchor
INSERT INTO anchors (
    id, entry_id, added_seq, earlier, repository, path, symbol, commit_id, hash, file_hash, clue, code
) VALUES (
    :id, :entry_id, :seq, :earlier, :repository, :path, :symbol, :commit, :hash, :file_hash, :clue,
    :code
);

-- The anchors that are in force. The code is large, so it is read only if :with_code is 1.
-- name: anchors_of
SELECT a.id, a.entry_id, e.scope, a.earlier, a.repository, a.path, a.symbol, a.commit_id, a.hash,
    a.file_hash, a.clue, CASE WHEN :with_code = 1 THEN a.code ELSE '' END
FROM anchors a JOIN entries e ON e.id = a.entry_id
WHERE a.entry_id IN :ids AND a.ended_seq IS NULL ORDER BY a.path, a.symbol, a.id;

-- name: entries_of_anchors
SELECT DISTINCT entry_id FROM anchors WHERE id IN :ids;

-- The entries anchored to these paths, or to code that a sighting says has moved there. CROSS JOIN
-- makes SQLite start from the paths. A document's passages are not about that document.
-- name: entries_anchored_at
SELECT DISTINCT e.id FROM (
    SELECT a.entry_id, a.repository FROM anchors a
    WHERE a.path IN :paths AND a.ended_seq IS NULL AND NOT {is_passage}
    UNION ALL
    SELECT a.entry_id, a.repository FROM sightings s CROSS JOIN anchors a
    WHERE s.path IN :paths AND a.id = s.anchor_id AND a.ended_seq IS NULL AND NOT {is_passage}
) found CROSS JOIN entries e
WHERE e.id = found.entry_id AND {selection} AND (
    found.repository IN :repositories
    OR (e.scope <> 'global' AND CAST(:repository AS TEXT) IN ('global', found.repository))
)
ORDER BY e.id DESC;

-- The entries whose anchors' clues are among these words, so their code may have moved here.
-- name: entries_with_clues
SELECT DISTINCT e.id FROM anchors a CROSS JOIN entries e
WHERE a.clue IN :clues AND a.ended_seq IS NULL AND a.repository IN :repositories
  AND e.id = a.entry_id AND {selection}
ORDER BY e.id DESC LIMIT :limit;

-- name: end_anchor
UPDATE anchors SET ended_seq = :seq WHERE id = :id;

-- Completes an anchor that was made from learned code, once a checkout has seen that code.
-- name: fill_in_anchor
UPDATE anchors SET commit_id = :commit, hash = :hash, clue = :clue, code = :code
WHERE id = :id AND hash = '';

-- The anchors that were ended at or after an event, with no new anchor added at the same time.
-- name: anchors_dropped_since
SELECT a.entry_id, a.path, a.symbol FROM anchors a
WHERE a.entry_id IN :ids AND a.ended_seq >= :seq AND NOT EXISTS (
    SELECT 1 FROM anchors b
    WHERE b.entry_id = a.entry_id AND b.added_seq = a.ended_seq
) ORDER BY a.id;

-- name: anchors_changed_after
SELECT 1 FROM anchors WHERE entry_id = :entry_id AND (added_seq > :seq OR ended_seq > :seq);

-- This and the next two undo what one event did to an entry's anchors.
-- name: delete_sightings_of_added
DELETE FROM sightings
WHERE anchor_id IN (SELECT id FROM anchors WHERE entry_id = :entry_id AND added_seq = :seq);

-- name: delete_added_anchors
DELETE FROM anchors WHERE entry_id = :entry_id AND added_seq = :seq;

-- name: revive_anchors
UPDATE anchors SET ended_seq = NULL WHERE entry_id = :entry_id AND ended_seq = :seq;

-- name: sightings_of
SELECT anchor_id, reporter, checkout, turn, state, path, symbol, commit_id, hash, file_hash, clue,
    CASE WHEN :with_code = 1 THEN code ELSE '' END
FROM sightings WHERE anchor_id IN :ids ORDER BY turn;

-- `turn` is higher for the newer of one anchor's sightings.
-- name: put_sighting
INSERT INTO sightings (
    anchor_id, reporter, checkout, turn, state, path, symbol, commit_id, hash, file_hash, clue, code
) VALUES (
    :anchor_id, :reporter, :checkout, :turn, :state, :path, :symbol, :commit, :hash, :file_hash,
    :clue, :code
);

-- name: delete_sighting
DELETE FROM sightings
WHERE anchor_id = :anchor_id AND reporter = :reporter AND checkout = :checkout;

-- name: copy_sightings
INSERT INTO sightings (
    anchor_id, reporter, checkout, turn, state, path, symbol, commit_id, hash, file_hash, clue, code
) SELECT :id, reporter, checkout, turn, state, path, symbol, commit_id, hash, file_hash, clue, code
FROM sightings WHERE anchor_id = :original_id;

-- Whether `learn` has stored any code.
-- name: any_code_map
SELECT 1 FROM code_maps LIMIT 1;

-- Those of these entries whose text contains :name.
-- name: texts_holding
SELECT e.id, e.text FROM entries e
WHERE e.id IN :ids AND replace(e.text, :name, '') <> e.text AND {selection};

-- name: mapped_symbols
SELECT path, hash, symbols FROM code_files WHERE scope = :scope AND owner = :owner;
