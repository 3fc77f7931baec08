"""Interprets one record of a Claude Code or Codex log: as a message, or as a reason to skip it.

The program that wrote a log is called its harness.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from brainconnect.features.history.turn_format import Harness, Speaker
from brainconnect.features.transcripts import tool_results
from brainconnect.features.transcripts.chat_exports import EXPORTED
from brainconnect.features.transcripts.json_lines import (
    LongText,
    Text,
    get_object,
    get_string,
    list_objects,
    read_chunks,
)

# The reasons to skip a record, as the report words them.
TOOL = "tool calls and output"
HARNESS = "text from the harness"
SUBAGENT = "subagents' records"
SUMMARY = "summaries of earlier turns"
THINKING = "reasoning"
BOOKKEEPING = "bookkeeping"
NO_TEXT = "messages without text"
UNKNOWN = "other records, which are no conversation"

# Each harness's types of record that hold no message, with the reason to skip them.
_CLAUDE_OTHERS = {
    "system": HARNESS,
    "attachment": HARNESS,
    "progress": HARNESS,
    "summary": SUMMARY,
} | dict.fromkeys(
    """ai-title custom-title last-prompt tag queue-operation file-history-snapshot permission-mode
    pr-link agent-name""".split(),
    BOOKKEEPING,
)
# An `event_msg` only repeats a message that a `response_item` has.
_CODEX_OTHERS = {"turn_context": BOOKKEEPING, "event_msg": BOOKKEEPING, "compacted": SUMMARY}
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_MAX_ID_CHARACTERS = 200
# The most edited files and errors that are kept for one prompt.
_MOST_ACTIVITIES = 100


class Message(NamedTuple):
    """What one speaker said in one record, before the harness's additions are taken out."""

    ids: list[str]
    speaker: Speaker
    blocks: list[Text]
    at: str | None


@dataclass
class LoggedConversation:
    """What a log's records have shown so far. Bookmarks save these fields, under these names."""

    harness: Harness | None = None
    session: str = ""
    folder: str = ""
    is_subagent: bool = False
    # Codex gives messages no id, and a fork copies them with new times. So a message's id is a hash
    # chain of the messages up to it, which starts from the oldest ancestor of its thread.
    ancestor: str = ""
    chain: str = ""
    # The ids of the last prompt, and the fingerprints of the edits and errors since.
    prompt_ids: Sequence[str] = ()
    activities: Sequence[str] = ()
    # Where the lines with private text start, so that a later reader can find that text again.
    private_offsets: Sequence[int] = ()

    def read_record(self, record: dict[str, Any]) -> list[Message] | str:
        """Take in the next record, and return its messages, or else the reason to skip it."""
        kind = get_string(record, "type")
        if kind in ("session_meta", "response_item", *_CODEX_OTHERS) and "payload" in record:
            self.harness = self.harness or "codex"
            payload = get_object(record, "payload")
            return self._read_codex(kind, payload, get_string(record, "timestamp"))
        if kind in _CLAUDE_OTHERS or (kind in ("user", "assistant") and "message" in record):
            self.harness = self.harness or "claude-code"
            self.session = get_string(record, "sessionId")[:_MAX_ID_CHARACTERS] or self.session
            self.folder = self.folder or get_string(record, "cwd")
            return self._read_claude(kind, record)
        if kind == EXPORTED:
            return self._read_exported(record)
        return UNKNOWN

    def _read_exported(self, record: dict[str, Any]) -> list[Message] | str:
        self.harness = "chatgpt" if record.get("harness") == "chatgpt" else "claude"
        self.session = get_string(record, "session")[:_MAX_ID_CHARACTERS]
        role, at = get_string(record, "role"), get_string(record, "at")
        if role not in ("user", "assistant"):
            return HARNESS
        if not (blocks := _extract_texts(record.get("content"))):
            return NO_TEXT
        message_id = get_string(record, "id") or _hash(at, role, _fingerprint(blocks))
        return self._make_message([message_id[:_MAX_ID_CHARACTERS]], role, blocks, at)

    def _read_claude(self, kind: str, record: dict[str, Any]) -> list[Message] | str:
        if record.get("isSidechain"):
            return SUBAGENT
        message = get_object(record, "message")
        attachment = get_object(record, "attachment")
        # What a person types while a tool is running is recorded only as this attachment.
        if attachment.get("type") == "queued_command":
            if attachment.get("commandMode", "prompt") != "prompt" or _is_automatic(attachment):
                return HARNESS
            kind = "user"
            message = {"content": attachment.get("prompt")}
        if kind in _CLAUDE_OTHERS:
            return _CLAUDE_OTHERS[kind]
        if record.get("isCompactSummary"):
            return SUMMARY
        if _is_automatic(record) or message.get("model") == "<synthetic>":
            return HARNESS
        content = message.get("content")
        at = get_string(record, "timestamp")
        blocks = _extract_texts(content)
        if typed := tool_results.read_typed_words(record):
            blocks = [typed, *blocks]
        if not blocks:
            activities = tool_results.read_claude_activity(record, self.folder)
            return self._make_activities(activities, at) or _reason_for_no_text(content)
        if "toolUseResult" in record and not isinstance(content, list):
            return TOOL

        original_id = get_string(get_object(record, "forkedFrom"), "messageUuid")
        ids = [
            each[:_MAX_ID_CHARACTERS] for each in (get_string(record, "uuid"), original_id) if each
        ]
        if not ids:
            # If it has no time either, only its place tells it from a repeat of the same words.
            self.chain = _hash(at or self.chain or self.session, kind, _fingerprint(blocks))
            ids = [self.chain]
        return self._make_message(ids, kind, blocks, at)

    def _read_codex(self, kind: str, payload: dict[str, Any], at: str) -> list[Message] | str:
        if kind == "session_meta":
            if not self.session:
                self.session = get_string(payload, "id")[:_MAX_ID_CHARACTERS]
                self.is_subagent = "subagent" in get_object(payload, "source")
            # A fork opens with its own record, and then those of its ancestors.
            self.ancestor = get_string(payload, "forked_from_id") or get_string(payload, "id")
        if kind in ("session_meta", "turn_context"):
            self.folder = self.folder or get_string(payload, "cwd")
        activities = tool_results.read_codex_activity(payload, self.folder)
        if not self.is_subagent and (messages := self._make_activities(activities, at)):
            return messages
        if kind != "response_item":
            return _CODEX_OTHERS.get(kind, BOOKKEEPING)
        if self.is_subagent:
            return SUBAGENT
        item_type = get_string(payload, "type")
        if item_type == "reasoning":
            return THINKING
        if item_type != "message":
            return TOOL if "_call" in item_type else UNKNOWN
        role = get_string(payload, "role")
        if role not in ("user", "assistant"):
            return HARNESS
        blocks = _extract_texts(payload.get("content"))
        if not blocks:
            return NO_TEXT
        self.chain = _hash(self.chain or self.ancestor or at, role, _fingerprint(blocks))
        return self._make_message([self.chain], role, blocks, at)

    def _make_message(
        self, ids: list[str], role: str, blocks: list[Text], at: str
    ) -> list[Message]:
        if role == "user":
            self.prompt_ids, self.activities = ids, ()
        return [Message(ids, "user" if role == "user" else "assistant", blocks, at or None)]

    def _make_activities(self, texts: list[str], at: str) -> list[Message]:
        """Return a message for each edit or error that is new since the last prompt.

        Its ids come from the prompt's, so that a fork's copy of it is recognised too.
        """
        messages = []
        for text in texts:
            fingerprint = _fingerprint([text])
            if fingerprint not in self.activities and len(self.activities) < _MOST_ACTIVITIES:
                self.activities = [*self.activities, fingerprint]
                ids = [_hash(each, fingerprint) for each in self.prompt_ids or [self.session]]
                messages.append(Message(ids, "tool", [text], at or None))
        return messages


def _is_automatic(record: dict[str, Any]) -> bool:
    """Return whether Claude Code marks a record as written by a program, not by a speaker."""
    return bool(
        record.get("isMeta")
        or record.get("isApiErrorMessage")
        or record.get("promptSource") == "system"
        or get_object(record, "origin").get("kind", "human") != "human"
    )


def _extract_texts(content: object) -> list[Text]:
    """Return the text in a message's content, which is a string or a list of blocks."""
    values = [content]
    if isinstance(content, list):
        values = [
            block.get("text")
            for block in list_objects(content)
            if block.get("type") in _TEXT_BLOCKS
        ]
    return [value for value in values if isinstance(value, str | LongText) and value]


def _reason_for_no_text(content: object) -> str:
    block_types = " ".join(get_string(block, "type") for block in list_objects(content))
    if "tool" in block_types:
        return TOOL
    return THINKING if "thinking" in block_types else NO_TEXT


def _fingerprint(blocks: Iterable[Text]) -> str:
    """Return a text's length and a very short hash.

    That is enough to tell two texts at one place apart, and too little to work out an erased one.
    """
    digest = hashlib.sha256()
    length = 0
    for block in blocks:
        for chunk in read_chunks(block):
            digest.update(chunk.encode(errors="replace"))
            length += len(chunk)
    return f"{length} {digest.hexdigest()[:6]}"


def _hash(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
