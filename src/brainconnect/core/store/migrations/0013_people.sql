-- The person whose `user:` scope a token shares. With none, that is the token's own name.
ALTER TABLE tokens ADD COLUMN person TEXT;
