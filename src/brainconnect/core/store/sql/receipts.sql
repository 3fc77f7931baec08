-- name: selected_among
SELECT e.id FROM entries e WHERE e.id IN :ids AND {selection};
