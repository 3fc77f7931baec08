"""Reads a conversation's messages, as the model providers' APIs spell them, into turns."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from brainconnect.core.ledger.sources import locate_given_file
from brainconnect.core.model import limits, times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import parse_choice
from brainconnect.core.operations.arguments import as_list
from brainconnect.core.store.base import Store
from brainconnect.features.history.turn_format import Speaker
from brainconnect.features.transcripts.message_text import TURN_BYTES, extract_parts
from brainconnect.features.transcripts.private_words import PrivateWords
from brainconnect.features.transcripts.records import Turn
from brainconnect.features.users.resending import Conversation, Said

# Instructions and tools' results are nothing that anybody said, so they have no speaker.
_SPEAKERS: dict[str, Speaker | None] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "system": None,
    "developer": None,
    "tool": None,
    "function": None,
}
_TEXT_PARTS = ("text", "input_text", "output_text")
_TIME_KEYS = ("at", "created_at", "timestamp")
# The items of OpenAI's Responses API that are no messages have a type like this, and no role.
_OTHER_ITEMS = ("reasoning", "_call", "_output", "item_reference")


class Message(NamedTuple):
    """What one speaker said, without the parts that are not text."""

    role: Speaker
    content: str
    id: str | None
    at: times.When | None


def read_messages(messages: object) -> list[Message]:
    """Return the messages in which the user or the assistant said something."""
    given = [messages] if isinstance(messages, Mapping) else as_list(messages)
    spoken = []
    for number, message in enumerate(given, start=1):
        try:
            spoken.append(_read_message(message))
        except InvalidRequest as error:
            raise InvalidRequest(f"Message {number}: {error}") from None
    said = [message for message in spoken if message and message.content.strip()]
    if len(said) > limits.RESULTS:
        raise InvalidRequest(f"One call takes at most {limits.RESULTS:,} messages; send fewer.")
    return said


def make_turns(store: Store, messages: list[Message], conversation: Conversation) -> list[Turn]:
    """Return the turns to store. One that is stored already has the ids that it had then."""
    private = PrivateWords()
    kept: list[tuple[int, Message, Said, list[str]]] = []
    for line, message in enumerate(messages, start=1):
        at = times.parse(message.at, "message's time")
        parts = extract_parts([message.content], message.role, private)
        if parts is None:
            limit = limits.format_size(TURN_BYTES)
            raise InvalidRequest(f"A message is over the limit of {limit}; leave it out.")
        if parts := [part for part in parts if part]:
            kept.append((line, message, Said(message.role, message.content, message.id, at), parts))
    with store.read() as tx:
        all_ids = conversation.identify(tx, [said for _, _, said, _ in kept])
    return [
        Turn(
            ids=ids,
            speaker=message.role,
            text=part,
            harness="application",
            session=conversation.name,
            log=locate_given_file(conversation.scope, "/messages"),
            line=line,
            at=said.at,
            part=number if len(parts) > 1 else 0,
        )
        for (line, message, said, parts), ids in zip(kept, all_ids, strict=True)
        for number, part in enumerate(parts, start=1)
    ]


def _read_message(given: Any) -> Message | None:
    message = _as_mapping(given)
    if message is None or "role" not in message:
        if message and str(message.get("type")).endswith(_OTHER_ITEMS):
            return None
        raise InvalidRequest('Give a mapping, as in {"role": "user", "content": "Hello."}.')
    speaker = _SPEAKERS[parse_choice(message["role"], "role", _SPEAKERS)]
    if speaker is None:
        return None
    if "content" not in message and not message.keys() & {"tool_calls", "function_call"}:
        raise InvalidRequest("It has no `content`; give text there, or a list of parts.")
    content = message.get("content")
    parts = [content] if isinstance(content, Mapping) else as_list(content)
    message_id = message.get("id")
    at = next((message[key] for key in _TIME_KEYS if message.get(key)), None)
    return Message(
        role=speaker,
        content="\n\n".join(filter(None, map(_read_part, parts))),
        id=None if message_id is None else str(message_id),
        at=str(at) if isinstance(at, int | float) else at,
    )


def _read_part(given: Any) -> str:
    """Return a part's text. Images, thinking, and tools' calls and results have none."""
    if isinstance(given, str):
        return given
    part = _as_mapping(given)
    if part is not None and (part.get("type") or "text") not in _TEXT_PARTS:
        return ""
    if part is None or not isinstance(part.get("text"), str):
        raise InvalidRequest('Give text, or parts as in {"type": "text", "text": "Hello."}.')
    return str(part["text"])


def _as_mapping(value: Any) -> Mapping[str, Any] | None:
    """Return a mapping as it is, and an object of a provider's SDK as its fields."""
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    return value if isinstance(value, Mapping) else None
