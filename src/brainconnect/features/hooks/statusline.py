"""The line under a client's prompt. It is redrawn many times a minute, so it loads little."""

import os
from contextlib import closing

from brainconnect.core.config import locations
from brainconnect.core.model.scope import TEAM_SCOPES
from brainconnect.core.store.opening import open_store
from brainconnect.features.hooks import ledger_status

_BLUE = "\x1b[38;5;110m"
_RESET_COLOR = "\x1b[0m"


def format_statusline() -> str:
    """Return a line such as `[BRAIN] 3 projects · 2 waiting`, or nothing if there is no ledger.

    It counts only the decisions that agents have needed, so that a backlog does not nag.
    """
    numbers = _read_counts()
    if numbers is None:
        return ""
    projects, needed = numbers
    counts = []
    if projects:
        noun = "project" if projects == 1 else "projects"
        counts.append(f"{projects:,} {noun}")
    if needed:
        counts.append(f"{needed:,} waiting")
    label = "[BRAIN]" if os.environ.get("NO_COLOR") else f"{_BLUE}[BRAIN]{_RESET_COLOR}"
    return f"{label} {' · '.join(counts)}".rstrip()


def _read_counts() -> tuple[int, int] | None:
    """Return the number of projects, and of needed decisions."""
    *_, database = locations.locate_ledger(None, None)
    if locations.find_server_url():
        # Only a server needs the operations, which take long to load.
        from brainconnect.features.hooks.operations import glance_at_server

        glance = glance_at_server()
        return glance.projects, glance.needed
    if not ledger_status.has_ledger(database) or ledger_status.needs_upgrade(database):
        return None
    # The database is the caller's own, and two counts are not worth a line in the audit log.
    with closing(open_store(database)) as store, store.read() as tx:
        return ledger_status.count_projects(tx, TEAM_SCOPES), ledger_status.count_needed(
            tx, TEAM_SCOPES
        )
