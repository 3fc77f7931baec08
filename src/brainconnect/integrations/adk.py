"""`BrainMemoryService`: a Google ADK memory service, kept in a ledger."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeVar

from brainconnect.brain import Brain
from brainconnect.core.model import limits
from brainconnect.core.model.errors import NotFound
from brainconnect.core.model.long_queries import cut_query
from brainconnect.core.model.results import Item
from brainconnect.core.system.threads import run_in_thread
from brainconnect.mcp.user_tools import recall_oldest_first

try:
    from google.adk.events import Event, get_active_events
    from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
    from google.adk.memory.memory_entry import MemoryEntry
    from google.adk.sessions import Session
    from google.genai.types import Content, Part
except ImportError as missing:
    raise ImportError(
        "BrainMemoryService needs Google's ADK; run `pip install --upgrade google-adk`."
    ) from missing

if TYPE_CHECKING:
    from brainconnect.async_brain import AsyncBrain

__all__ = ["BrainMemoryService", "make_user_id"]

R = TypeVar("R")

_CLIENT = "adk"


def make_user_id(app_name: str, user_id: str) -> str:
    """Return the ID that `for_user` takes for an ADK application's user. No two pairs share one."""
    return json.dumps([app_name, user_id], ensure_ascii=False)


class BrainMemoryService(BaseMemoryService):
    """Keeps each user's sessions in a memory of their own, apart for each `app_name`."""

    def __init__(self, brain: "Brain | AsyncBrain") -> None:
        self._brain = brain

    async def add_session_to_memory(self, session: Session) -> None:
        """Store what was said in a session. Adding it again stores only what is new."""
        await self.add_events_to_memory(
            app_name=session.app_name,
            user_id=session.user_id,
            events=session.events,
            session_id=session.id,
        )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """Store the text of these events, without thoughts, tool calls or what was rewound."""
        messages = [
            {
                "id": event.id,
                "role": "user" if event.author == "user" else "assistant",
                "content": text,
                "at": datetime.fromtimestamp(event.timestamp, UTC),
            }
            for event in get_active_events(list(events))
            if not event.partial and (text := _read_text(event.content))
        ]

        def add(user: Brain) -> None:
            for start in range(0, len(messages), limits.RESULTS):
                user.add_messages(messages[start : start + limits.RESULTS], conversation=session_id)

        await self._run(app_name, user_id, add)

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """Propose the text of each memory as a fact."""

        def propose(user: Brain) -> None:
            for memory in memories:
                user.capture(_read_text(memory.content), origin=_CLIENT, auto_anchor=False)

        await self._run(app_name, user_id, propose)

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        """Recall trusted facts, and the user's unreviewed entries, labelled and oldest first."""

        def recall(user: Brain) -> Sequence[Item]:
            words = cut_query(query)
            if not words:
                return ()
            return recall_oldest_first(user, words, include_pending=True, client=_CLIENT).items

        items = await self._run(app_name, user_id, recall)
        return SearchMemoryResponse(memories=list(map(_to_memory, items)))

    async def delete_memory(
        self, *, app_name: str, user_id: str, memory_id: str | None = None
    ) -> None:
        """Take back an unreviewed entry, or ask for a promoted one to be archived."""
        if memory_id:
            with suppress(NotFound):
                await self._run(
                    app_name, user_id, lambda user: user.retract(memory_id, origin=_CLIENT)
                )

    async def _run(self, app_name: str, user_id: str, work: Callable[[Brain], R]) -> R:
        """Call `work` with a user's view, in a worker thread."""

        def call() -> R:
            brain = self._brain if isinstance(self._brain, Brain) else self._brain.blocking()
            return work(brain.for_user(make_user_id(app_name, user_id)))

        return await run_in_thread(call)


def _read_text(content: Content | None) -> str:
    parts = content.parts if content else None
    return "\n\n".join(part.text for part in parts or () if part.text and not part.thought).strip()


def _to_memory(item: Item) -> MemoryEntry:
    """Return an item with its label in its text, which is all that ADK may show the model."""
    label = "; ".join(["trusted" if item.trusted else "unreviewed", item.date, *item.doubts])
    return MemoryEntry(
        id=item.id,
        content=Content(parts=[Part(text=f"[{label}] {item.text}")]),
        timestamp=item.at or item.date,
        custom_metadata={"trusted": item.trusted},
    )
