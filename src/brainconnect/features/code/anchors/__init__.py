"""Anchors tie an entry to a file or a symbol, so that the entry goes stale when that code changes.

The ledger stores them, but only a checkout has the code, so the work here runs on the caller's
machine. `client.py` is the way in. `typed_paths.py` makes an anchor from what a person types,
`checker.py` compares one with the checkout, and `suggestions.py` finds the code that a fact names.
"""
