-- name: mapped_symbols
SELECT path, hash, symbols FROM code_files WHERE scope = :scope AND owner = :owner;
