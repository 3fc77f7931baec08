-- Two people who capture the same words in private each get a source, so that neither learns of
-- the other from its id.
DROP INDEX sources_by_hash;
CREATE INDEX sources_by_hash ON sources (hash, origin, location);
