"""Interprets the parts of an OpenCode conversation, as `opencode_database` writes them out."""

from typing import Any

from brainconnect.features.transcripts.formats.activities import (
    describe_edits,
    describe_failure,
    join_text,
)
from brainconnect.features.transcripts.formats.conversation import (
    BOOKKEEPING,
    HARNESS,
    MAX_ID_CHARACTERS,
    NO_TEXT,
    SUBAGENT,
    SUMMARY,
    THINKING,
    TOOL,
    LoggedConversation,
    Message,
    extract_texts,
    fingerprint,
    hash_parts,
)
from brainconnect.features.transcripts.json_lines import get_string, list_objects

SESSION = "opencode-session"
PART = "opencode-part"


def is_record(record: dict[str, Any]) -> bool:
    """Return whether a record is from OpenCode's database."""
    return record.get("type") in (SESSION, PART)


def read_record(log: LoggedConversation, record: dict[str, Any]) -> list[Message] | str:
    """Return a record's messages, or else the reason to skip it."""
    if record["type"] == SESSION:
        log.session = get_string(record, "id")[:MAX_ID_CHARACTERS]
        log.folder = get_string(record, "directory")
        log.is_subagent = bool(record.get("parent"))
        return BOOKKEEPING
    if log.is_subagent:
        return SUBAGENT
    kind, role, at = (get_string(record, key) for key in ("kind", "role", "at"))
    if kind == "tool":
        return log.make_activities(_read_activity(record, log.folder), at) or TOOL
    if kind != "text":
        return THINKING if kind == "reasoning" else BOOKKEEPING
    if record.get("is_summary"):
        return SUMMARY
    if record.get("is_synthetic") or role not in ("user", "assistant"):
        return HARNESS
    text = record.get("text")
    if role == "user" and isinstance(text, str):
        text = _unquote(text)
    if not (blocks := extract_texts(text)):
        return NO_TEXT
    # A fork gives its copies new ids, but keeps their times, which are in milliseconds.
    return log.make_message([hash_parts(at, role, fingerprint(blocks))], role, blocks, at)


def _unquote(prompt: str) -> str:
    """Undo the quotes that `opencode run` puts around a prompt, and its escapes of inner ones."""
    inner = prompt[1:-1]
    is_quoted = prompt == f'"{inner}"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted else prompt


def _read_activity(record: dict[str, Any], folder: str) -> list[str]:
    """Return a turn's text for each file that a tool edited, or for the error of its command."""
    if record.get("failed_output"):
        return describe_failure(join_text(record["failed_output"]), is_known=True)
    patched = [get_string(file, "filePath") for file in list_objects(record.get("patched"))]
    return describe_edits([get_string(record, "edited"), *patched], folder)
