"""Adds facts to a conversation: at its start, with each prompt, and before a file is edited."""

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

# Only the ends of a long prompt are searched. Far more is kept here than the search uses, so that a
# secret near an end is not cut in half before it can be masked.
_PROMPT_END_CHARACTERS = 8_000


def send_context(
    event: str, payload: dict[str, Any], client: str, send: Callable[[str], None]
) -> None:
    """Find the text for an event, and pass it to `send`.

    The text is sent, and not returned, so that the client has it before the slower work of
    recording what was given and closing the ledger.
    """
    settings = config.load(None, None)
    is_start = event == "session-start"
    budget = settings.hooks.start_budget if is_start else settings.hooks.prompt_budget
    server_url = locations.find_server_url()
    if not budget:
        return
    if not server_url and not ledger_status.has_ledger(settings.database):
        return
    if not server_url and ledger_status.needs_upgrade(settings.database):
        raise BackendError("The ledger is from an older version; run `brainconnect doctor` once.")

    conversation = Conversation(settings.home, server_url or str(settings.database), payload)
    if not conversation.claim_event():
        return
    if is_start:
        conversation.start()

    file = None
    folder = Path(payload["cwd"])
    if event == "pre-tool-use":
        file = _get_edited_file(payload)
        if file is None:
            return
        # A new file's folder may be new too, and it need not be in the conversation's repository.
        folder = next(parent for parent in file.parents if parent.is_dir())

    # An agent's role, unlike a reader's, can queue a fact whose code has changed for a re-check.
    with set_interface("hook", Session(role="agent")) as session:
        # The scope and the checkout are those of the conversation's folder, not the process's.
        session.working_folder = session.default_folder = folder
        if file and session.default_scope == GLOBAL:
            return
        known_ids = conversation.read_given_ids()
        options: dict[str, Any] = {"budget": budget, "client": client}
        if is_start:
            reminder = briefing(session, besides=known_ids, **options)
        elif file:
            reminder = remind_of_file(session, str(file), besides=known_ids, **options)
        else:
            known_ids |= conversation.read_recalled_ids()
            reminder = remind(session, _get_prompt(payload), besides=known_ids, **options)

        text = reminder.text
        if is_start and client == "claude-code":
            text += _describe_outdated_skills()
        send(text)
        conversation.record_given_ids(reminder.ids)


def _get_edited_file(payload: dict[str, Any]) -> Path | None:
    file_path = dict(payload.get("tool_input") or {}).get("file_path")
    return Path(payload["cwd"], file_path).absolute() if file_path else None


def _get_prompt(payload: dict[str, Any]) -> str:
    """Return the prompt, cut to size and without the characters that `remind` would refuse."""
    prompt = str(payload.get("prompt") or "")
    if len(prompt) > 2 * _PROMPT_END_CHARACTERS:
        prompt = f"{prompt[:_PROMPT_END_CHARACTERS]}\n{prompt[-_PROMPT_END_CHARACTERS:]}"
    return prompt.replace("\0", " ").encode(errors="replace").decode()


def _describe_outdated_skills() -> str:
    """Return a paragraph to follow the brief, or nothing if every installed skill is current.

    The client goes on loading an outdated skill, so the agent has to be told.
    """
    folder = locations.locate_claude_folder()
    if not any(folder.glob("skills/*/.generated")):
        return ""
    # Most people install none, and need not wait for the skills' code to load.
    from brainconnect.features.skills.operations import list_skills

    names = []
    with suppress(BrainError), Session(role="agent") as session:
        names = [
            skill.name
            for skill in list_skills(session)
            if skill.installed and (skill.drift or skill.installed_version != skill.version)
        ]
    if not names:
        return ""
    return (
        f"\n\nBrainConnect: these installed skills are out of date: {', '.join(names)}. Check what "
        "they say with brain_recall, and tell the user to look at `brainconnect skill list`."
    )
