"""Quick checks of a ledger for hooks and the statusline. They load little, and create nothing."""

from pathlib import Path

from brainconnect.core.ledger.access import scope_parameters
from brainconnect.core.model import times
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.scope import is_in_scopes
from brainconnect.core.store.transaction import Transaction


def has_ledger(database: Path | str) -> bool:
    """Return whether the SQLite file exists. A PostgreSQL database is assumed to."""
    return not isinstance(database, Path) or database.exists()


def needs_upgrade(database: Path | str) -> bool:
    """Return whether opening a SQLite file would migrate it. A hook has no time for the backup."""
    if not isinstance(database, Path):
        return False
    from brainconnect.core.store.sqlite import needs_migration  # PostgreSQL needs no SQLite driver.

    return needs_migration(database)


def count_projects(tx: Transaction, scopes: tuple[str, ...] | None) -> int:
    """Count the current projects in these scopes, or in all."""
    return int(tx.value("count_current_projects", **scope_parameters(scopes), now=times.now()))


def count_waiting(tx: Transaction, scopes: tuple[str, ...] | None) -> int:
    """Count the proposals and the documents that wait for review."""
    return int(
        tx.value("count_waiting_decisions", **scope_parameters(scopes), kinds=STATEMENT_KINDS)
    )


def count_needed(tx: Transaction, scopes: tuple[str, ...] | None) -> int:
    """Count what `review` puts first: needed proposals and documents, re-checks and rivals."""
    needed = tx.value("count_needed_decisions", **scope_parameters(scopes), kinds=STATEMENT_KINDS)
    rechecks = sum(is_in_scopes(scope, scopes) for _, scope in tx.rows("entries_to_recheck"))
    rivals = tx.value("count_open_rivals", **scope_parameters(scopes), now=times.now())
    return int(needed + rechecks + rivals)
