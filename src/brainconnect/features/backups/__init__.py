"""The whole ledger in one file, and back again, while it stays in use."""
