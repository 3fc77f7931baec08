"""The typed operations, each with its permission: the one door to the ledger."""
