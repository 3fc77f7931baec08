"""Turns files, web pages and recordings into text. Nothing here touches the ledger.

`dispatch` picks the reader for a format. Each reader imports its parsing library inside its
functions, so that reading one format does not load the libraries of all the others.
"""
