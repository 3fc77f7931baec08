"""The commands that add sources, and those that work on the sources in the ledger."""
