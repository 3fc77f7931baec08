"""Imported Markdown files as wholes: each follows its file, and is one decision.

`importing` turns a file into passages, and anchors each to it. This feature takes over from there:

- `client.py` runs on the caller's machine, and notices when a file differs from what was read.
  `followed.py` tells it what was read.
- `following.py` compares the new text with the passages, and proposes what has changed.
  `lag.py` sets apart what the checkout has merely not pulled yet.
- `waiting.py` gathers a file's proposals, `cards.py` shows them, and `decisions.py` decides.
"""
