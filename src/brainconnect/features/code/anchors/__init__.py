"""Anchors tie an entry to a file or a symbol, so that the entry goes stale when that code changes.

The ledger stores them, but only a checkout has the code, so the work here runs on the caller's
machine. `client.py` is the way in. `typed_paths.py` makes an anchor from what a person types,
`checker.py` compares one with the checkout, `defaults.py` anchors a capture to the code that it
names, and `suggestions.py` offers a reviewer the code that is less sure.
"""
