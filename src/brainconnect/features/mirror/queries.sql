-- The entries that cite a version of a file that is no older than an event. Importing a file again
-- moves its unchanged passages' citations, and has no event for that.
-- name: citing_files_since
SELECT c.entry_id FROM sources s CROSS JOIN citations c
WHERE s.location <> '' AND s.recorded_at >= (SELECT at FROM events WHERE seq = :seq)
  AND c.source_id = s.id;

-- name: promoted_with_later_end
SELECT id FROM entries WHERE valid_until > :now AND status || '' = 'promoted';
