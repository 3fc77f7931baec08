"""The line under a client's prompt."""

import os

from brainconnect.api import glancing
from brainconnect.config import locating

_BLUE, _PLAIN = "\x1b[38;5;110m", "\x1b[0m"


def line() -> str:
    """Empty when there is no ledger."""
    *_, database = locating.locate(None, None)
    if locating.server_url():
        from brainconnect.api import briefing
        from brainconnect.api.operation import Session, open_for

        with open_for("hook", Session(role="readonly")) as session:
            glance = briefing.glance(session)
    elif glancing.has_ledger(database) and not glancing.awaits_upgrade(database):
        glance = glancing.at_a_glance(database)
    else:
        return ""
    counts = {
        f"{glance.projects:,} project{'s' * (glance.projects != 1)}": glance.projects,
        f"{glance.waiting:,} waiting": glance.waiting,
    }
    mark = "[BRAIN]" if os.environ.get("NO_COLOR") else f"{_BLUE}[BRAIN]{_PLAIN}"
    return f"{mark} {' · '.join(filter(counts.get, counts))}".rstrip()
