"""Adds facts to a conversation: at its start, with each prompt, and before a file is edited."""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from brainconnect.core import config
from brainconnect.core.config import locations
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.errors import BackendError, BrainError
from brainconnect.core.model.limits import BYTES_PER_TOKEN
from brainconnect.core.model.private_text import strip_private
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.operations.session import Session, set_interface
from brainconnect.core.system.invocation import get_folder
from brainconnect.features.hooks import ledger_status
from brainconnect.features.hooks.brief_skills import describe_installed_skills
from brainconnect.features.hooks.clients import load_client
from brainconnect.features.hooks.conversation import Conversation
from brainconnect.features.hooks.edited_files import find_edited_files
from brainconnect.features.hooks.loaded_files import find_loaded_files
from brainconnect.features.hooks.operations import briefing, remind, remind_of_file
from brainconnect.features.hooks.records import CLOSING_TAG, OPENING_TAG, Reminder
from brainconnect.features.hooks.reminder_builder import MAX_REMINDER_BYTES
from brainconnect.features.wishes.cues import may_hold_wish

if TYPE_CHECKING:
    from brainconnect.features.wishes.detection import Wish

# In place of an empty brief, so that the memory gets its first facts.
_INTRODUCTION = (
    f"{OPENING_TAG}\n"
    "BrainConnect is the user's memory: brain_recall searches it, and brain_capture proposes a "
    "fact, which a person reviews.\n"
    "Propose one, with its reason, when the user corrects you, decides something or states a "
    "preference, or you learn something lasting that the code does not show; never guesses, "
    "secrets or a task's progress.\n"
    f"{CLOSING_TAG}"
)
# One patch can edit many files, and the hook must answer before it is given up on.
_SECONDS_FOR_MORE_FILES = 1.0
_LEAST_BUDGET_FOR_MORE_FILES = 300
# Only the ends of a long prompt are searched. Far more is kept here than the search uses, so that a
# secret near an end is not cut in half before it can be masked.
_PROMPT_END_CHARACTERS = 8_000


class Send(Protocol):
    """Gives the client a text for the agent, and maybe a notice to show to the person."""

    def __call__(self, text: str, notice: str = "") -> None: ...


def send_context(
    event: str, payload: dict[str, Any], client: str, send: Send, lent: Session | None = None
) -> None:
    """Find the text for an event, and pass it to `send`.

    The text is sent, and not returned, so that the client has it before the slower work of
    recording what was given and closing the ledger. `lent` is used in place of a new session.
    """
    settings = config.load(None, None)
    is_start = event == "session-start"
    budget = {
        "session-start": settings.hooks.start_budget,
        "user-prompt-submit": settings.hooks.prompt_budget,
    }.get(event, settings.hooks.edit_budget)
    server_url = locations.find_server_url()
    conversation = _find_conversation(settings, payload)
    if not budget:
        return
    introduction = _INTRODUCTION if is_start and not conversation.is_resumed else ""
    wishes = find_prompt_wishes(settings, payload) if event == "user-prompt-submit" else []
    if not server_url and not ledger_status.has_ledger(settings.database):
        # Only a wish is worth creating the ledger for.
        if not wishes:
            send(introduction)
            return
    elif not server_url and ledger_status.needs_upgrade(settings.database):
        raise BackendError("The ledger is from an older version; run `brainconnect doctor` once.")

    if not conversation.claim_event():
        return
    if is_start:
        conversation.start()

    # An agent's role, unlike a reader's, can queue a fact whose code has changed for a re-check.
    with lent or set_interface("hook", Session(role="agent")) as session:
        asker = _Asker(session, conversation, payload, client)
        if wishes:
            asker.answer_wishes(wishes, budget, send)
            return
        if is_start:
            reminder = asker.ask_for_brief(budget)
        elif event == "user-prompt-submit":
            reminder = asker.ask_about_prompt(budget)
        else:
            reminder = asker.ask_about_edits(budget)

        text = reminder.text or introduction
        if is_start and load_client(client).loads_skills:
            text += describe_installed_skills(session, MAX_REMINDER_BYTES - len(text.encode()))
        conversation.renew_claim()
        send(text)
        conversation.record_given_ids(reminder.ids)
        conversation.record_named_ids(reminder.named)


def forget_context(payload: dict[str, Any]) -> None:
    """Note that a conversation is being compacted, so that what it was given is given again."""
    _find_conversation(config.load(None, None), payload).forget()


def _find_conversation(settings: Settings, payload: dict[str, Any]) -> Conversation:
    ledger = locations.find_server_url() or str(settings.database)
    return Conversation(settings.home, ledger, payload)


def find_prompt_wishes(settings: Settings, payload: dict[str, Any]) -> list["Wish"]:
    """Return what a prompt asks to be remembered. A subagent's prompt is its parent's words."""
    prompt = _get_prompt(payload)
    if not settings.hooks.remember or payload.get("agent_id") or not may_hold_wish(prompt):
        return []
    from brainconnect.features.wishes.detection import find_wishes  # Slow to load: its patterns.

    return find_wishes(prompt)


class _Asker:
    """Calls the operation for an event, and tells it what the agent has already."""

    def __init__(
        self, session: Session, conversation: Conversation, payload: dict[str, Any], client: str
    ) -> None:
        self._session = session
        self._conversation = conversation
        self._payload = payload
        self._client = client
        self._folder = get_folder() / payload["cwd"]
        # The scope and the checkout are those of the conversation's folder, not the process's.
        session.working_folder = session.default_folder = self._folder

    def ask_for_brief(self, budget: int) -> Reminder:
        return briefing(
            self._session,
            budget=budget,
            besides=self._conversation.read_given_ids(),
            besides_files=self._list_loaded_files(None, []),
            client=self._client,
        )

    def ask_about_prompt(self, budget: int, besides: tuple[int, ...] = ()) -> Reminder:
        known_ids = self._conversation.read_given_ids() | self._conversation.read_recalled_ids()
        return remind(
            self._session,
            _get_prompt(self._payload),
            budget=budget,
            besides=known_ids.union(besides),
            besides_files=self._list_loaded_files(None, self._conversation.read_attached_files()),
            client=self._client,
            conversation=self._conversation.session_id,
            named=self._conversation.read_named_ids(),
        )

    def answer_wishes(self, wishes: list["Wish"], budget: int, send: Send) -> None:
        """Propose a prompt's wishes, and send what became of them with the facts that match it."""
        from brainconnect.features.hooks.remembering import remember

        remembered = remember(self._session, wishes, self._client)
        self._conversation.record_given_ids(remembered.ids)
        reminder = Reminder(text="", ids=())
        # The person must hear what became of their wish, even if no fact can be read.
        with suppress(BrainError):
            reminder = self.ask_about_prompt(budget, besides=remembered.ids)
        send(f"{reminder.text}\n{remembered.for_agent}".lstrip(), remembered.for_person)
        self._conversation.record_given_ids(reminder.ids)
        self._conversation.record_named_ids(reminder.named)

    def ask_about_edits(self, budget: int) -> Reminder:
        """Ask about each edited file in turn, while there is room and time.

        What is left over comes with the next edit.
        """
        session = self._session
        known_ids = self._conversation.read_given_ids() | self._conversation.read_recalled_ids()
        attached = self._conversation.read_attached_files()
        budget = min(budget, MAX_REMINDER_BYTES // BYTES_PER_TOKEN)
        deadline = time.monotonic() + _SECONDS_FOR_MORE_FILES
        texts = []
        ids: list[int] = []
        for file in find_edited_files(self._payload, load_client(self._client)):
            # A new file's folder may be new too, and need not be in the conversation's repository.
            folder = next(parent for parent in file.parents if parent.is_dir())
            session.working_folder = session.default_folder = folder
            if session.default_scope == GLOBAL:
                continue
            reminder = remind_of_file(
                session,
                str(file),
                budget=budget,
                besides=known_ids.union(ids),
                besides_files=self._list_loaded_files(file, attached),
                client=self._client,
            )
            texts.append(reminder.text)
            ids += reminder.ids
            budget -= math.ceil(len(reminder.text.encode()) / BYTES_PER_TOKEN)
            if budget < _LEAST_BUDGET_FOR_MORE_FILES or time.monotonic() > deadline:
                break
        return Reminder(text="\n".join(filter(None, texts)), ids=tuple(ids))

    def _list_loaded_files(self, edited: Path | None, attached: list[Path]) -> list[str]:
        files = find_loaded_files(load_client(self._client), self._folder, edited, attached)
        if self._session.remote:
            # A server has no need to know this machine's folders.
            files = [file for file in files if not Path(file).is_absolute()]
        return [file for file in files if file.isprintable()]


def _get_prompt(payload: dict[str, Any]) -> str:
    """Return the prompt, cut to size, without its private parts and what `remind` refuses."""
    prompt = strip_private(str(payload.get("prompt") or ""))
    if len(prompt) > 2 * _PROMPT_END_CHARACTERS:
        prompt = f"{prompt[:_PROMPT_END_CHARACTERS]}\n{prompt[-_PROMPT_END_CHARACTERS:]}"
    return prompt.replace("\0", " ").encode(errors="replace").decode()
