"""The line under a client's prompt."""

import os

from brainconnect.core.config import locations
from brainconnect.features.hooks.ledger_status import at_a_glance, awaits_upgrade, has_ledger

_BLUE, _PLAIN = "\x1b[38;5;110m", "\x1b[0m"


def line() -> str:
    """Empty when there is no ledger."""
    *_, database = locations.locate_ledger(None, None)
    if locations.find_server_url():
        from brainconnect.core.operations.session import Session, set_interface
        from brainconnect.features.hooks import operations

        with set_interface("hook", Session(role="readonly")) as session:
            glance = operations.glance(session)
    elif has_ledger(database) and not awaits_upgrade(database):
        glance = at_a_glance(database)
    else:
        return ""
    counts = {
        f"{glance.projects:,} project{'s' * (glance.projects != 1)}": glance.projects,
        f"{glance.waiting:,} waiting": glance.waiting,
    }
    mark = "[BRAIN]" if os.environ.get("NO_COLOR") else f"{_BLUE}[BRAIN]{_PLAIN}"
    return f"{mark} {' · '.join(filter(counts.get, counts))}".rstrip()
