"""A look at the ledger for what runs many times a minute: it loads little, and creates nothing."""

from contextlib import closing
from pathlib import Path

from brainconnect.domain import times
from brainconnect.domain.kinds import STATEMENT_KINDS
from brainconnect.domain.reminders import Glance
from brainconnect.domain.settings import Settings
from brainconnect.store.base import Store
from brainconnect.store.opening import open_store


def has_ledger(settings: Settings) -> bool:
    return not isinstance(settings.database, Path) or settings.database.exists()


def awaits_upgrade(settings: Settings) -> bool:
    """That takes a backup first, for which a hook has no time."""
    if not isinstance(settings.database, Path):
        return False
    from brainconnect.store.sqlite import is_behind

    return is_behind(settings.database)


def at_a_glance(settings: Settings) -> Glance:
    """As `Brain.glance`, on the caller's own database. Two counts are not worth an audit line."""
    with closing(open_store(settings.database)) as store:
        return counted(store, None)


def counted(store: Store, scopes: tuple[str, ...] | None) -> Glance:
    within = {"everywhere": int(scopes is None), "scopes": scopes or ()}
    with store.read() as tx:
        [(projects, waiting)] = tx.rows(
            "count_at_a_glance", **within, kinds=STATEMENT_KINDS, now=times.now()
        )
    return Glance(projects=projects, waiting=waiting)
