-- Which proposals are needed, and why.

-- name: add_need
INSERT INTO needs (entry_id, cause, actor, day) VALUES (:entry_id, :cause, :actor, :day)
ON CONFLICT DO NOTHING;

-- name: inherit_needs
INSERT INTO needs (entry_id, cause, actor, day)
SELECT :entry_id, cause, actor, day FROM needs WHERE entry_id = :original_id
ON CONFLICT DO NOTHING;

-- This and the next count each proposal's signs by cause. A correction has the fact's id too.
-- name: all_needs
SELECT e.id, n.cause, count(*), min(n.fact_id) FROM {needs} GROUP BY e.id, n.cause;

-- name: needs_of
SELECT e.id, n.cause, count(*), min(n.fact_id) FROM {needs} AND n.entry_id IN :ids
GROUP BY e.id, n.cause;

-- Any of the selected entries, to count them up to a limit.
-- name: some_entries
SELECT e.id FROM entries e WHERE {selection} LIMIT :limit;

-- name: unembedded_ids_among
SELECT entry_id FROM unembedded WHERE entry_id IN :ids;
