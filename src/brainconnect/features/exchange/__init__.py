"""Entries on their way to and from another ledger, with their sources and history."""
