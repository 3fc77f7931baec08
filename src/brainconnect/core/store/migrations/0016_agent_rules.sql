-- Hooks find a scope's rules, and a repository's documents, without reading its other entries. The
-- statements `agent_rules` and `briefed_passages` repeat the conditions, and must do so to the
-- letter.

CREATE INDEX entries_that_are_rules ON entries (scope, status)
WHERE replace(tags, '"agent-rule"', '') <> tags;

CREATE INDEX anchors_of_passages ON anchors (repository, path, entry_id)
WHERE substr(hash, 1, 8) = 'passage:' AND ended_seq IS NULL;
