"""An index of a person's git repositories, with one `project` entry for each.

`scan` finds and reads them on the caller's disk, `indexer` stores what has changed, and `lookup`
reads the index back.
"""
