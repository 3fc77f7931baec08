"""What one record of a Claude Code or Codex log holds: something said, or a reason to skip it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from brainconnect.features.transcripts.json_lines import LongText, Text, read_chunks
from brainconnect.features.transcripts.records import Harness, Speaker

TOOL = "tool calls and output"
HARNESS = "text from the harness"
SUBAGENT = "subagents' records"
SUMMARY = "summaries of earlier turns"
THINKING = "reasoning"
BOOKKEEPING = "bookkeeping"
NO_TEXT = "messages without text"
UNKNOWN = "other records, which are no conversation"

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
# Events repeat the messages that `response_item` has.
_CODEX_OTHERS = {"turn_context": BOOKKEEPING, "event_msg": BOOKKEEPING, "compacted": SUMMARY}
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_NAME_CHARACTERS = 200


class Said(NamedTuple):
    ids: list[str]
    speaker: Speaker
    blocks: list[Text]
    at: str | None


@dataclass
class Conversation:
    """What the records so far have told. It is all that is needed to go on from the next."""

    harness: Harness | None = None
    session: str = ""
    folder: str = ""
    is_subagent: bool = False
    # Codex gives messages no id, and a fork copies them with new times. So a message is known by
    # the oldest ancestor of its thread, and by the chain of messages that led to it.
    ancestor: str = ""
    chain: str = ""

    def take(self, record: dict[str, Any]) -> Said | str:
        kind = _name(record, "type")
        if kind in ("session_meta", "response_item", *_CODEX_OTHERS) and "payload" in record:
            self.harness = self.harness or "codex"
            return self._codex(kind, _part(record, "payload"), _name(record, "timestamp"))
        if kind in _CLAUDE_OTHERS or (kind in ("user", "assistant") and "message" in record):
            self.harness = self.harness or "claude-code"
            self.session = _name(record, "sessionId")[:_NAME_CHARACTERS] or self.session
            self.folder = self.folder or _name(record, "cwd")
            return self._claude(kind, record)
        return UNKNOWN

    def _claude(self, kind: str, record: dict[str, Any]) -> Said | str:
        message, attached = _part(record, "message"), _part(record, "attachment")
        if record.get("isSidechain"):
            return SUBAGENT
        # What a person types while a tool is running is recorded only as this.
        if attached.get("type") == "queued_command":
            if attached.get("commandMode", "prompt") != "prompt" or _is_automatic(attached):
                return HARNESS
            kind, message = "user", {"content": attached.get("prompt")}
        if kind in _CLAUDE_OTHERS:
            return _CLAUDE_OTHERS[kind]
        if record.get("isCompactSummary"):
            return SUMMARY
        if _is_automatic(record) or message.get("model") == "<synthetic>":
            return HARNESS
        content = message.get("content")
        if not (blocks := _texts(content)):
            return _why_no_text(content)
        if "toolUseResult" in record and not isinstance(content, list):
            return TOOL
        at = _name(record, "timestamp")
        ids = [_name(record, "uuid"), _name(_part(record, "forkedFrom"), "messageUuid")]
        if not any(ids):
            # With no time either, only its place tells it from a repeat of the same words.
            self.chain = _digest(at or self.chain or self.session, kind, _trace(blocks))
            ids = [self.chain]
        speaker: Speaker = "user" if kind == "user" else "assistant"
        return Said([one[:_NAME_CHARACTERS] for one in ids if one], speaker, blocks, at or None)

    def _codex(self, kind: str, payload: dict[str, Any], at: str) -> Said | str:
        if kind == "session_meta":
            if not self.session:
                self.session = _name(payload, "id")[:_NAME_CHARACTERS]
                self.is_subagent = "subagent" in _part(payload, "source")
            # A fork opens with its own record, and then those of its ancestors.
            self.ancestor = _name(payload, "forked_from_id") or _name(payload, "id")
        if kind in ("session_meta", "turn_context"):
            self.folder = self.folder or _name(payload, "cwd")
        if kind != "response_item":
            return _CODEX_OTHERS.get(kind, BOOKKEEPING)
        item, role = _name(payload, "type"), _name(payload, "role")
        if self.is_subagent:
            return SUBAGENT
        if item != "message":
            return THINKING if item == "reasoning" else TOOL if "_call" in item else UNKNOWN
        if role not in ("user", "assistant"):
            return HARNESS
        if not (blocks := _texts(payload.get("content"))):
            return NO_TEXT
        self.chain = _digest(self.chain or self.ancestor or at, role, _trace(blocks))
        return Said([self.chain], "user" if role == "user" else "assistant", blocks, at or None)


def _is_automatic(record: dict[str, Any]) -> bool:
    return bool(
        record.get("isMeta")
        or record.get("isApiErrorMessage")
        or record.get("promptSource") == "system"
        or _part(record, "origin").get("kind", "human") != "human"
    )


def _texts(content: object) -> list[Text]:
    found = [content]
    if isinstance(content, list):
        found = [one.get("text") for one in _blocks(content) if one.get("type") in _TEXT_BLOCKS]
    return [one for one in found if isinstance(one, str | LongText) and one]


def _why_no_text(content: object) -> str:
    kinds = " ".join(_name(one, "type") for one in _blocks(content))
    return TOOL if "tool" in kinds else THINKING if "thinking" in kinds else NO_TEXT


def _blocks(content: object) -> list[dict[str, Any]]:
    return [one for one in content if isinstance(one, dict)] if isinstance(content, list) else []


def _trace(blocks: Iterable[Text]) -> str:
    """Enough to tell two texts in one place apart, and too little to work an erased one out."""
    digest, size = hashlib.sha256(), 0
    for chunk in (chunk for block in blocks for chunk in read_chunks(block)):
        digest.update(chunk.encode(errors="replace"))
        size += len(chunk)
    return f"{size} {digest.hexdigest()[:6]}"


def _digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _name(record: dict[str, Any], field: str) -> str:
    return value if isinstance(value := record.get(field), str) else ""


def _part(record: dict[str, Any], field: str) -> dict[str, Any]:
    return value if isinstance(value := record.get(field), dict) else {}
