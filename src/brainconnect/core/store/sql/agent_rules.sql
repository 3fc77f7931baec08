-- The selected rules. The inner condition must stay that of the index `entries_that_are_rules`,
-- and is apart from the selection so that no wider index is chosen.
-- name: agent_rules
WITH found AS MATERIALIZED (
    SELECT id FROM entries
    WHERE scope IN :scopes AND status IN :statuses AND {is_rule}
)
SELECT e.id, e.scope, e.data FROM found CROSS JOIN entries e
WHERE e.id = found.id AND {selection};
