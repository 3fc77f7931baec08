"""Keyword and vector search. It offers ids and scores; the ledger decides what is shown."""
