"""Interprets the events in a log of Copilot CLI, which is a session's `events.jsonl`."""

import re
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
    TOOL,
    LoggedConversation,
    Message,
    extract_texts,
    fingerprint,
    hash_parts,
)
from brainconnect.features.transcripts.json_lines import get_object, get_string, list_objects

# The shell tool ends a command's output with this.
_SHELL_FOOTER = re.compile(r"<[^<>\n]{0,100} with exit code -?\d+>\s*$")


def is_record(record: dict[str, Any]) -> bool:
    """Return whether Copilot CLI wrote a record."""
    return {"type", "data", "id", "parentId"} <= record.keys()


def read_record(log: LoggedConversation, record: dict[str, Any]) -> list[Message] | str:
    """Return a record's messages, or else the reason to skip it."""
    kind, at = get_string(record, "type"), get_string(record, "timestamp")
    data = get_object(record, "data")
    if kind in ("session.start", "session.resume"):
        log.session = log.session or get_string(data, "sessionId")[:MAX_ID_CHARACTERS]
        log.folder = log.folder or get_string(get_object(data, "context"), "cwd")
    if record.get("agentId") or data.get("parentToolCallId"):
        return SUBAGENT
    if kind.startswith("tool."):
        return log.make_activities(_read_activity(data, log.folder), at) or TOOL
    if kind not in ("user.message", "assistant.message"):
        return HARNESS if kind.startswith("system.") else BOOKKEEPING
    # Skills, hooks, other agents and autopilot all write in the user's name.
    if data.get("source") not in (None, "user") or data.get("isAutopilotContinuation"):
        return HARNESS
    # What hooks add to a prompt is only in `transformedContent`.
    if not (blocks := extract_texts(data.get("content"))):
        return TOOL if data.get("toolRequests") else NO_TEXT
    event_id = get_string(record, "id")[:MAX_ID_CHARACTERS] or hash_parts(at, fingerprint(blocks))
    return log.make_message([event_id], kind.removesuffix(".message"), blocks, at)


def _read_activity(data: dict[str, Any], folder: str) -> list[str]:
    """Return a turn's text for each file that a tool edited, or for the error of its command."""
    if get_object(data, "shellExecution").get("exitCode"):
        output = join_text(get_object(data, "result").get("content"))
        return describe_failure(_SHELL_FOOTER.sub("", output), is_known=True)
    edits = list_objects(data.get("fileEdits")) if data.get("success") else []
    return describe_edits([get_string(edit, "path") for edit in edits], folder)
