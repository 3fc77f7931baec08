"""What hooks add to a conversation: at its start, with a prompt, and before an edit."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from brainconnect.core import config
from brainconnect.core.config import locations
from brainconnect.core.model.errors import BackendError, BrainError
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.operations.session import Session, set_interface
from brainconnect.features.hooks import ledger_status
from brainconnect.features.hooks.conversation import Conversation
from brainconnect.features.hooks.operations import briefing, remind, remind_of_file

# Only the ends of a long prompt are searched. The spare lets a secret there be seen whole.
_END_CHARACTERS = 8_000


def give(event: str, payload: dict[str, Any], client: str, add: Callable[[str], None]) -> None:
    settings, is_start = config.load(None, None), event == "session-start"
    budget = settings.hooks.start_budget if is_start else settings.hooks.prompt_budget
    remote = locations.find_server_url()
    if not (budget and (remote or ledger_status.has_ledger(settings.database))):
        return
    if not remote and ledger_status.awaits_upgrade(settings.database):
        raise BackendError("The ledger is from an older version; run `brainconnect doctor` once.")
    ledger = remote or str(settings.database)
    conversation = Conversation(settings.home, ledger, payload)
    if conversation.is_answered():
        return
    if is_start:
        conversation.begin()
    file = _edited_file(payload) if event == "pre-tool-use" else None
    # A new file's folder may be new too, and it need not be in the conversation's repository.
    folder = next(filter(Path.is_dir, file.parents)) if file else Path(payload["cwd"])
    if event == "pre-tool-use" and not file:
        return
    # As an agent, so that a fact whose code has changed is queued for a re-check.
    with set_interface("hook", Session(role="agent")) as session:
        # The scope and the checkout are those of the conversation's folder, not the process's.
        session.working_folder = session.default_folder = folder
        if file and session.default_scope == GLOBAL:
            return
        options: dict[str, Any] = {"budget": budget, "client": client}
        if is_start:
            reminder = briefing(session, **options, besides=conversation.given())
        elif file:
            reminder = remind_of_file(session, str(file), **options, besides=conversation.given())
        else:
            given = conversation.given() | conversation.recalled()
            reminder = remind(session, _prompt(payload), **options, besides=given)
        has_skills = is_start and client == "claude-code"
        add(reminder.text + (warn_of_outdated_skills() if has_skills else ""))
        conversation.note(reminder.ids)


def _edited_file(payload: dict[str, Any]) -> Path | None:
    named = dict(payload.get("tool_input") or {}).get("file_path")
    return Path(payload["cwd"], named).absolute() if named else None


def _prompt(payload: dict[str, Any]) -> str:
    prompt = str(payload.get("prompt") or "")
    if len(prompt) > 2 * _END_CHARACTERS:
        prompt = f"{prompt[:_END_CHARACTERS]}\n{prompt[-_END_CHARACTERS:]}"
    return prompt.replace("\0", " ").encode(errors="replace").decode()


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
