-- What a session's brief needs, without reading a whole scope.

CREATE INDEX entries_that_are_sessions ON entries (scope, id) WHERE kind = 'session';
