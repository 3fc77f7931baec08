"""Quick checks of a ledger for hooks and the statusline. They load little, and create nothing."""

from pathlib import Path

from brainconnect.core.ledger.access import scope_parameters
from brainconnect.core.model import times
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.store.base import Store
from brainconnect.features.hooks.records import Glance


def has_ledger(database: Path | str) -> bool:
    """Return whether the SQLite file exists. A PostgreSQL database is assumed to."""
    return not isinstance(database, Path) or database.exists()


def needs_upgrade(database: Path | str) -> bool:
    """Return whether opening a SQLite file would migrate it. A hook has no time for the backup."""
    if not isinstance(database, Path):
        return False
    from brainconnect.core.store.sqlite import needs_migration  # PostgreSQL needs no SQLite driver.

    return needs_migration(database)


def count_projects_and_proposals(store: Store, scopes: tuple[str, ...] | None) -> Glance:
    """Count the current projects and the pending proposals in these scopes, or in all."""
    with store.read() as tx:
        [(projects, waiting)] = tx.rows(
            "count_at_a_glance", **scope_parameters(scopes), kinds=STATEMENT_KINDS, now=times.now()
        )
    return Glance(projects=projects, waiting=waiting)
