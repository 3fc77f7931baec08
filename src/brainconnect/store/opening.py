"""Chooses the driver for a database, and imports only that one."""

from pathlib import Path

from brainconnect.domain.errors import BackendError
from brainconnect.store.base import Store


def open_store(database: Path | str) -> Store:
    """Open a SQLite file by its path, or a PostgreSQL database by its URL."""
    if isinstance(database, Path):
        from brainconnect.store.sqlite import SqliteStore

        return SqliteStore(database)
    try:
        from brainconnect.store.postgres import PostgresStore
    except ImportError:
        raise BackendError(
            "The PostgreSQL driver is not installed; install BrainConnect again with its "
            'postgres extra, as in: pip install ".[postgres]"'
        ) from None
    return PostgresStore(database)
