-- name: bookmarks
SELECT path, hash, read_to, reread_to, finished, failed_at FROM code_bookmarks
WHERE target = :target AND scope = :scope;

-- name: put_bookmark
INSERT INTO code_bookmarks (target, scope, path, hash, read_to, reread_to, finished, failed_at)
VALUES (:target, :scope, :path, :hash, :read_to, :reread_to, :finished, :failed_at)
ON CONFLICT (target, scope, path) DO UPDATE SET hash = :hash, read_to = :read_to,
    reread_to = :reread_to, finished = :finished, failed_at = :failed_at;
