"""Lanes: notes on a line of work, which another agent, or the same one tomorrow, carries on.

A lane has a heading (its topic, status and metadata), a journal of events, a scratchpad and a
wrap-up. It has no table of its own. It is the entries of one scope whose thread is `lane:NAME`,
so each note is scanned, reviewed and erased like any other proposal.

Every feature has these files, where it has such things. Read them in this order:

- `records.py`: what the operations return.
- `operations.py`: the public calls. Each is a method of `Brain` and a `/v1` route.
- `commands.py`: the command line, which calls an operation and prints its result.
- `queries.sql`: the SQL statements, which the code runs by name.

The rest are this feature's own. `reader.py`, `writer.py` and `graduation.py` do the operations'
work, and `entry_format.py` says how each part of a lane is written in an entry.
"""
