"""What the start and prompt hooks add to a conversation."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from brainconnect.api import config, glancing, workspace
from brainconnect.api.hooked import Hooked
from brainconnect.domain.errors import BackendError
from brainconnect.harness.conversation import Conversation

# Only the ends of a long prompt are searched. The spare lets a secret there be seen whole.
_END_CHARACTERS = 8_000


def give(event: str, payload: dict[str, Any], client: str, add: Callable[[str], None]) -> None:
    settings, is_start = config.load(None, None), event == "session-start"
    budget = settings.hooks.start_budget if is_start else settings.hooks.prompt_budget
    remote = config.remote(None, None, None, False)
    if not (budget and (remote or glancing.has_ledger(settings))):
        return
    if not remote and glancing.awaits_upgrade(settings):
        raise BackendError("The ledger is from an older version; run `brainconnect doctor` once.")
    ledger = remote.url if remote else str(settings.database)
    conversation = Conversation(settings.home, ledger, payload)
    if conversation.is_answered():
        return
    if is_start:
        conversation.begin()
    with Hooked(role="readonly", scope=workspace.repository_scope(Path(payload["cwd"]))) as brain:
        options: dict[str, Any] = {"budget": budget, "client": client}
        if is_start:
            reminder = brain.briefing(**options, besides=conversation.given())
        else:
            given = conversation.given() | conversation.recalled()
            reminder = brain.remind(_prompt(payload), **options, besides=given)
        add(reminder.text)
        conversation.note(reminder.ids)


def _prompt(payload: dict[str, Any]) -> str:
    prompt = str(payload.get("prompt") or "")
    if len(prompt) > 2 * _END_CHARACTERS:
        prompt = f"{prompt[:_END_CHARACTERS]}\n{prompt[-_END_CHARACTERS:]}"
    return prompt.replace("\0", " ").encode(errors="replace").decode()
