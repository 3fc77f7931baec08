"""Backing a ledger up to one file, restoring it, and copying it to another database.

The ledger can stay in use during a backup or a restore.
"""
