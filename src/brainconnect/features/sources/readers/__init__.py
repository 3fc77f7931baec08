"""Turns files, web pages and recordings into text. Nothing here touches the ledger.

`dispatch` picks the reader for a format. It imports a reader that needs a parsing library only
once it has chosen it, so that reading one format does not load the libraries of all the others.
"""
