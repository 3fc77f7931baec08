"""A look at the ledger for what runs many times a minute: it loads little, and creates nothing."""

from contextlib import closing
from pathlib import Path

from brainconnect.core.ledger.access import scope_parameters
from brainconnect.core.model import times
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.store.base import Store
from brainconnect.core.store.opening import open_store
from brainconnect.features.hooks.records import Glance


def has_ledger(database: Path | str) -> bool:
    return not isinstance(database, Path) or database.exists()


def awaits_upgrade(database: Path | str) -> bool:
    """That takes a backup first, for which a hook has no time."""
    if not isinstance(database, Path):
        return False
    from brainconnect.core.store.sqlite import needs_migration

    return needs_migration(database)


def at_a_glance(database: Path | str) -> Glance:
    """As `Brain.glance`, on the caller's own database. Two counts are not worth an audit line."""
    with closing(open_store(database)) as store:
        return counted(store, None)


def counted(store: Store, scopes: tuple[str, ...] | None) -> Glance:
    with store.read() as tx:
        [(projects, waiting)] = tx.rows(
            "count_at_a_glance", **scope_parameters(scopes), kinds=STATEMENT_KINDS, now=times.now()
        )
    return Glance(projects=projects, waiting=waiting)
