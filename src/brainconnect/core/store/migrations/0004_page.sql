-- What the web page needs: its logins, and an entry's versions without a scan.

-- A login has the rights of the token that it was made with, for as long as that token works.
CREATE TABLE logins (
    hash TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL,
    expires_at TEXT NOT NULL
);

CREATE INDEX entries_by_predecessor ON entries (replaces) WHERE replaces IS NOT NULL;
CREATE INDEX events_that_edit ON events (entry_id) WHERE action = 'edited';
