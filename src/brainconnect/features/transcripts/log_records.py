"""Interprets one record of a Claude Code or Codex log: as a message, or as a reason to skip it.

The program that wrote a log is called its harness.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from brainconnect.features.transcripts.json_lines import LongText, Text, read_chunks
from brainconnect.features.transcripts.records import Harness, Speaker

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

    def read_record(self, record: dict[str, Any]) -> Message | str:
        """Take in the next record, and return its message, or else the reason to skip it."""
        kind = _get_string(record, "type")
        if kind in ("session_meta", "response_item", *_CODEX_OTHERS) and "payload" in record:
            self.harness = self.harness or "codex"
            payload = _get_object(record, "payload")
            return self._read_codex(kind, payload, _get_string(record, "timestamp"))
        if kind in _CLAUDE_OTHERS or (kind in ("user", "assistant") and "message" in record):
            self.harness = self.harness or "claude-code"
            self.session = _get_string(record, "sessionId")[:_MAX_ID_CHARACTERS] or self.session
            self.folder = self.folder or _get_string(record, "cwd")
            return self._read_claude(kind, record)
        return UNKNOWN

    def _read_claude(self, kind: str, record: dict[str, Any]) -> Message | str:
        if record.get("isSidechain"):
            return SUBAGENT
        message = _get_object(record, "message")
        attachment = _get_object(record, "attachment")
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
        blocks = _extract_texts(content)
        if not blocks:
            return _reason_for_no_text(content)
        if "toolUseResult" in record and not isinstance(content, list):
            return TOOL

        at = _get_string(record, "timestamp")
        original_id = _get_string(_get_object(record, "forkedFrom"), "messageUuid")
        ids = [
            each[:_MAX_ID_CHARACTERS] for each in (_get_string(record, "uuid"), original_id) if each
        ]
        if not ids:
            # If it has no time either, only its place tells it from a repeat of the same words.
            self.chain = _hash(at or self.chain or self.session, kind, _fingerprint(blocks))
            ids = [self.chain]
        return Message(ids, "user" if kind == "user" else "assistant", blocks, at or None)

    def _read_codex(self, kind: str, payload: dict[str, Any], at: str) -> Message | str:
        if kind == "session_meta":
            if not self.session:
                self.session = _get_string(payload, "id")[:_MAX_ID_CHARACTERS]
                self.is_subagent = "subagent" in _get_object(payload, "source")
            # A fork opens with its own record, and then those of its ancestors.
            self.ancestor = _get_string(payload, "forked_from_id") or _get_string(payload, "id")
        if kind in ("session_meta", "turn_context"):
            self.folder = self.folder or _get_string(payload, "cwd")
        if kind != "response_item":
            return _CODEX_OTHERS.get(kind, BOOKKEEPING)
        if self.is_subagent:
            return SUBAGENT
        item_type = _get_string(payload, "type")
        if item_type == "reasoning":
            return THINKING
        if item_type != "message":
            return TOOL if "_call" in item_type else UNKNOWN
        role = _get_string(payload, "role")
        if role not in ("user", "assistant"):
            return HARNESS
        blocks = _extract_texts(payload.get("content"))
        if not blocks:
            return NO_TEXT
        self.chain = _hash(self.chain or self.ancestor or at, role, _fingerprint(blocks))
        return Message([self.chain], "user" if role == "user" else "assistant", blocks, at or None)


def _is_automatic(record: dict[str, Any]) -> bool:
    """Return whether Claude Code marks a record as written by a program, not by a speaker."""
    return bool(
        record.get("isMeta")
        or record.get("isApiErrorMessage")
        or record.get("promptSource") == "system"
        or _get_object(record, "origin").get("kind", "human") != "human"
    )


def _extract_texts(content: object) -> list[Text]:
    """Return the text in a message's content, which is a string or a list of blocks."""
    values = [content]
    if isinstance(content, list):
        values = [
            block.get("text")
            for block in _list_blocks(content)
            if block.get("type") in _TEXT_BLOCKS
        ]
    return [value for value in values if isinstance(value, str | LongText) and value]


def _reason_for_no_text(content: object) -> str:
    block_types = " ".join(_get_string(block, "type") for block in _list_blocks(content))
    if "tool" in block_types:
        return TOOL
    return THINKING if "thinking" in block_types else NO_TEXT


def _list_blocks(content: object) -> list[dict[str, Any]]:
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict)]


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


def _get_string(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""


def _get_object(record: dict[str, Any], key: str) -> dict[str, Any]:
    value = record.get(key)
    return value if isinstance(value, dict) else {}
