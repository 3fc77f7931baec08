-- name: rule_entries
SELECT {entry} FROM entries e WHERE substr(e.key, 1, 5) = 'rule:' AND {selection} ORDER BY e.id;
