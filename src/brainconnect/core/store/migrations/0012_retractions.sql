-- Every count and listing of proposals leaves out those that were taken back.
CREATE INDEX events_that_retract ON events (entry_id) WHERE action = 'retracted';
