"""Files that are made from the ledger, and can be made again."""
