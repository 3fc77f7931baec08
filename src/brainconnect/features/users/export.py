"""Reads all that is held on one user, in the form of the ledger's own export."""

from brainconnect.core.model import times
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.export_entries import EntryExporter
from brainconnect.features.exchange.json_lines import flatten_entry
from brainconnect.features.users.records import UserExport


def read_user(tx: Transaction, scope: str) -> UserExport:
    """Return the entries of a user's scope. Notes and sources that concern others are left out."""
    stored = tx.entries_by_id(entry_id for (entry_id,) in tx.rows("ids_in_scope", scope=scope))
    exporter = EntryExporter(tx, lambda entry: entry.scope == scope, is_private=True)
    exported = exporter.export([stored[entry_id] for entry_id in sorted(stored)])
    return UserExport(
        scope=scope, exported_at=times.now(), entries=tuple(map(flatten_entry, exported))
    )
