"""The wiki: an Obsidian vault of the trusted facts, in the home's `wiki/`.

Start with `rendering`. `changes` finds what is new since the `cache` was saved. `facts` reads that
from the ledger, and files each fact under its `subjects`. `contents` turns those into pages, and
`vault` writes the pages to disk. `repository` commits them to git.
"""
