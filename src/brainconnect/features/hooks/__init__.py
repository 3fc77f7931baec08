"""What a coding agent's client runs by itself: the hooks, and the statusline.

`events.py` is the entry point, and hands each event to one of these:

- `context.py` adds facts and rules to the conversation, through the calls in `operations.py`.
- `failures.py` says what came of an error when an earlier conversation met it.
- `remembering.py` proposes what a prompt asks to be remembered, and `own_words.py` gives it back.
- `guard.py` asks the person before the agent runs a reviewer's command.
- `spool.py` queues the conversation's log to be read in the background.
- `statusline.py` shows how many proposals are waiting.

`clients/` describes each client: its files, its events, and the shapes that it sends and reads.

Each event is a new process that the person waits for, so these modules import little.
"""
