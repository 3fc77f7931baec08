"""Tells an agent which installed skills no longer hold, since its client goes on loading them."""

import os
from contextlib import suppress
from pathlib import Path

from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations.session import Session


def warn_of_outdated_skills() -> str:
    """Return a paragraph to follow the brief, or nothing if every installed skill is current."""
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    # Most people install none, and need not wait for the skills' code to load.
    if not any(folder.glob("skills/*/.generated")):
        return ""
    from brainconnect.features.skills.operations import list_skills

    names = []
    with suppress(BrainError), Session(role="agent") as session:
        names = [
            one.name
            for one in list_skills(session)
            if one.installed and (one.drift or one.installed_version != one.version)
        ]
    if not names:
        return ""
    return (
        f"\n\nBrainConnect: these installed skills are out of date: {', '.join(names)}. Check what "
        "they say with brain_recall, and tell the user to look at `brainconnect skill list`."
    )
