"""Erasing an entry's text for good: from the ledger, from what quotes it, and from our files."""
