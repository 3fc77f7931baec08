"""Exchange of entries with another ledger, together with their sources and history.

`export_entries` writes the records in `records`. On the way in, `validation` checks them and
`import_entries` stores them. Export, import and the git mirror are all built on this.
"""
