-- What waits for a reviewer: proposals, contradictions, challenges, and entries to re-check.

-- The proposals, each with the name that the inbox groups it under: its file if it was imported, or
-- else its proposer.
-- name: pending_by_source
SELECT e.id, e.scope, e.author, (
    SELECT coalesce(s.title, e.proposed_by) FROM citations c JOIN sources s ON s.id = c.source_id
    WHERE c.entry_id = e.id ORDER BY c.source_id LIMIT 1
) FROM entries e WHERE {selection} ORDER BY e.id;

-- How many of one author's proposals wait for review.
-- name: count_pending_by
SELECT count(*) FROM entries
WHERE status = 'pending' AND author = :author AND kind IN :kinds AND id NOT IN {withdrawn};

-- All advice on these entries, oldest first, so that the last for each is the latest.
-- name: latest_advice
SELECT {event} WHERE v.entry_id IN :ids AND v.action IN ('advised', 'wording_suggested')
ORDER BY v.seq;

-- name: next_contradiction_id
SELECT coalesce(max(id), 0) + 1 FROM contradictions;

-- name: add_contradiction
INSERT INTO contradictions (id, claim_a, claim_b, status) VALUES (:id, :claim_a, :claim_b, :status);

-- Changes no row if someone else has changed the status meanwhile.
-- name: set_contradiction_status
UPDATE contradictions SET status = :status WHERE id = :id AND status = :expected_status;

-- name: contradiction_by_id
SELECT id, claim_a, claim_b, status FROM contradictions WHERE id = :id;

-- name: contradictions_by_status
SELECT id, claim_a, claim_b, status FROM contradictions WHERE status IN :statuses ORDER BY id;

-- name: contradictions_of
SELECT id, claim_a, claim_b, status FROM contradictions
WHERE (claim_a IN :ids OR claim_b IN :ids) AND status <> 'withdrawn' ORDER BY id;

-- A challenge is a pending proposal that disagrees with a trusted entry.
-- name: add_challenge
INSERT INTO challenges (entry_id, proposal_id) VALUES (:entry_id, :proposal_id)
ON CONFLICT DO NOTHING;

-- For each of these entries: the reports that nobody has looked into, and the proposals in the
-- caller's scopes that challenge it or would replace it, by name or by its key. A document's new
-- passage is left out: it may be on another branch, and in this one the old passage is stale.
-- The subquery on `entries e` keeps PostgreSQL from starting with every pending entry.
-- name: doubts_about
SELECT e.id, f.verdict, max(v.at) FROM entries e CROSS JOIN feedback f CROSS JOIN events v
WHERE e.id IN :ids AND f.entry_id = e.id AND {is_open_report} AND v.seq = f.seq
GROUP BY e.id, f.verdict
UNION ALL
SELECT p.entry_id, p.cause, '' FROM (
    SELECT entry_id, proposal_id, 'challenge' AS cause FROM challenges WHERE entry_id IN :ids
    UNION ALL
    SELECT a.id, b.id, 'challenge' FROM {suspicions}
      AND r.entry_id IN :ids AND r.outcome = 'outdates'
    UNION ALL
    SELECT replaces, id, 'replacement' FROM entries WHERE replaces IN :ids
    UNION ALL
    SELECT old.id, new.id, 'replacement' FROM entries old CROSS JOIN entries new
    WHERE old.id IN :ids AND old.key IS NOT NULL AND new.key = old.key AND new.scope = old.scope
      AND new.kind = old.kind AND new.status = 'pending'
) p
WHERE (
    SELECT e.status = 'pending' AND {within e.scope} AND e.id NOT IN {withdrawn}
    FROM entries e WHERE e.id = p.proposal_id
) AND (p.cause = 'challenge' OR NOT EXISTS (
    SELECT 1 FROM anchors a
    WHERE a.entry_id = p.proposal_id AND a.ended_seq IS NULL AND {is_passage}
));

-- Every entry of which `doubts_about` may have something to say. A new cause there needs one here.
-- name: maybe_doubted
SELECT entry_id FROM feedback WHERE verdict IN ('stale', 'wrong') AND entry_id IS NOT NULL
UNION
SELECT entry_id FROM challenges
UNION
SELECT a.id FROM {suspicions} AND r.outcome = 'outdates' AND b.status = 'pending'
UNION
SELECT replaces FROM entries WHERE replaces > 0 AND status || '' = 'pending'
UNION
SELECT old.id FROM entries new CROSS JOIN entries old
WHERE new.status = 'pending' AND new.key IS NOT NULL AND old.key IS NOT NULL
  AND old.scope = new.scope AND old.kind = new.kind AND old.key = new.key
  AND old.status = 'promoted';

-- The open contradictions of which the caller may see both sides.
-- name: open_contradictions_within
SELECT c.id, c.claim_a, c.claim_b, c.status FROM contradictions c
JOIN entries a ON a.id = c.claim_a JOIN entries b ON b.id = c.claim_b
WHERE c.status = 'open' AND {within a.scope} AND {within b.scope}
ORDER BY c.id;

-- Each challenged entry with its proposal, for the proposals that a selection admits.
-- name: challenges_among
SELECT c.entry_id, e.id FROM challenges c CROSS JOIN entries e
WHERE e.id = c.proposal_id AND e.status = 'pending' AND {selection} ORDER BY e.id, c.entry_id;

-- name: add_feedback
INSERT INTO feedback (seq, entry_id, source_id, verdict)
VALUES (:seq, :entry_id, :source_id, :verdict);

-- Promoted entries that were reported stale or wrong since a person last confirmed them. CROSS JOIN
-- makes SQLite start from the feedback, not from every promoted entry.
-- name: entries_reported
SELECT DISTINCT e.id, e.scope FROM feedback f CROSS JOIN entries e
WHERE e.id = f.entry_id AND e.status = 'promoted' AND {is_open_report}
ORDER BY e.id;

-- As entries_reported, and also the entries whose code a checkout has seen change. A changed
-- passage waits on its document's card instead.
-- name: entries_to_recheck
SELECT e.id, e.scope FROM feedback f CROSS JOIN entries e
WHERE e.id = f.entry_id AND e.status = 'promoted' AND {is_open_report}
UNION
SELECT e.id, e.scope FROM sightings s CROSS JOIN anchors a CROSS JOIN entries e
WHERE s.state <> 'same' AND a.id = s.anchor_id AND a.ended_seq IS NULL AND e.id = a.entry_id
  AND e.status = 'promoted' AND NOT {is_passage}
ORDER BY 1;
