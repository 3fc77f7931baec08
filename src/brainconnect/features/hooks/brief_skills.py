"""Tells an agent what no longer holds in the installed skills, which its client loads unmarked."""

from contextlib import suppress

from brainconnect.core.config import locations
from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations.session import Session
from brainconnect.features.hooks.reminder_builder import to_safe_line

_HEADING = "\n\nBrainConnect: installed skills state facts that are outdated or in doubt."
_MORE = "\n- {} more: run `brainconnect skill list` before you rely on a skill."


def describe_installed_skills(session: Session, free_bytes: int) -> str:
    """Return what to add to the brief. It names each such fact, as far as there is room."""
    if not any(locations.locate_claude_folder().glob("skills/*/.generated")):
        return ""
    # Most people install none, and need not wait for the skills' code to load.
    from brainconnect.features.skills.operations import list_skills

    installed = []
    with suppress(BrainError):
        installed = [skill for skill in list_skills(session) if skill.installed]
    text = ""
    if names := [skill.name for skill in installed if skill.is_out_of_date]:
        text += (
            f"\n\nBrainConnect: these installed skills are out of date: {', '.join(names)}. Check "
            "what they say with brain_recall, and tell the user to look at `brainconnect skill "
            "list`."
        )
    doubts = [f"In {skill.name}, {doubt}" for skill in installed for doubt in skill.doubts]
    if doubts:
        text += _HEADING
    for index, doubt in enumerate(doubts):
        line = f"\n- {to_safe_line(doubt)}"
        if len((text + line + _MORE).encode()) > free_bytes:
            return text + _MORE.format(len(doubts) - index)
        text += line
    return text
