"""Interprets one record of a log: as messages, or as a reason to skip it.

The program that wrote a log is called its harness. Each has a module here, with `is_record` and
`read_record`. `conversation` and `activities` hold what they share.
"""

from types import ModuleType
from typing import Any

from brainconnect.features.history.turn_format import Harness
from brainconnect.features.transcripts.chat_exports import EXPORTED
from brainconnect.features.transcripts.formats import (
    claude_code,
    codex,
    copilot_cli,
    gemini_cli,
    opencode,
)
from brainconnect.features.transcripts.formats.conversation import (
    HARNESS,
    MAX_ID_CHARACTERS,
    NO_TEXT,
    UNKNOWN,
    LoggedConversation,
    Message,
    extract_texts,
    fingerprint,
    hash_parts,
)
from brainconnect.features.transcripts.json_lines import get_string

_FORMATS: dict[Harness, ModuleType] = {
    "codex": codex,
    "claude-code": claude_code,
    "gemini-cli": gemini_cli,
    "copilot-cli": copilot_cli,
    "opencode": opencode,
}


def read_record(log: LoggedConversation, record: dict[str, Any]) -> list[Message] | str:
    """Take in a log's next record, and return its messages, or else the reason to skip it."""
    for harness, module in _FORMATS.items():
        if module.is_record(record):
            log.harness = log.harness or harness
            messages_or_reason: list[Message] | str = module.read_record(log, record)
            return messages_or_reason
    if get_string(record, "type") == EXPORTED:
        return _read_exported(log, record)
    return UNKNOWN


def _read_exported(log: LoggedConversation, record: dict[str, Any]) -> list[Message] | str:
    log.harness = "chatgpt" if record.get("harness") == "chatgpt" else "claude"
    log.session = get_string(record, "session")[:MAX_ID_CHARACTERS]
    role, at = get_string(record, "role"), get_string(record, "at")
    if role not in ("user", "assistant"):
        return HARNESS
    if not (blocks := extract_texts(record.get("content"))):
        return NO_TEXT
    message_id = get_string(record, "id") or hash_parts(at, role, fingerprint(blocks))
    return log.make_message([message_id[:MAX_ID_CHARACTERS]], role, blocks, at)
