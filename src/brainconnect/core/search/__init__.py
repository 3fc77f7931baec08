"""Keyword and vector search. It returns ids and scores, and the ledger decides what is shown.

Start at `searcher.py`. A hybrid search picks a `shortlist` by vectors and keywords, rescores it in
`hybrid`, and then applies the small boosts in `ranking`. A long text is embedded in pieces that the
model can read at once, which are called windows.
"""
