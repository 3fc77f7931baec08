"""Chooses the driver for a database, and imports only that one."""

from pathlib import Path

from brainconnect.core.model.errors import BackendError, describe_missing_extra
from brainconnect.core.store.base import Store


def open_store(database: Path | str) -> Store:
    """Open a SQLite file by its path, or a PostgreSQL database by its URL."""
    # Each driver's library is slow to load, and psycopg may not be installed.
    if isinstance(database, Path):
        from brainconnect.core.store.sqlite import SqliteStore

        return SqliteStore(database)
    try:
        from brainconnect.core.store.postgres import PostgresStore
    except ImportError:
        raise BackendError(describe_missing_extra("PostgreSQL", "postgres")) from None
    return PostgresStore(database)
