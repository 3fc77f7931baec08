"""Interprets the records of a Claude Code log."""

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
    SUMMARY,
    THINKING,
    TOOL,
    LoggedConversation,
    Message,
    extract_texts,
    fingerprint,
    hash_parts,
)
from brainconnect.features.transcripts.json_lines import get_object, get_string, list_objects

# The types of record that hold no message, with the reason to skip them.
_OTHERS = {
    "system": HARNESS,
    "attachment": HARNESS,
    "progress": HARNESS,
    "summary": SUMMARY,
} | dict.fromkeys(
    """ai-title custom-title last-prompt tag queue-operation file-history-snapshot permission-mode
    pr-link agent-name""".split(),
    BOOKKEEPING,
)
_REFUSAL = re.compile(
    r"(?s)The user doesn't want to proceed with this tool use\..{0,300}?the user said:\s(.*)"
)
# What Claude Code itself writes after the person's words, or in their place.
_REFUSAL_NOTE = re.compile(
    r"(?s)(?:\n\nNote: The user's next message|^The user wants to clarify these questions).*"
)
_EXIT = re.compile(r"Exit code \d+\n")


def is_record(record: dict[str, Any]) -> bool:
    """Return whether Claude Code wrote a record."""
    kind = get_string(record, "type")
    return kind in _OTHERS or (kind in ("user", "assistant") and "message" in record)


def read_record(log: LoggedConversation, record: dict[str, Any]) -> list[Message] | str:
    """Return a record's messages, or else the reason to skip it."""
    kind = get_string(record, "type")
    log.session = get_string(record, "sessionId")[:MAX_ID_CHARACTERS] or log.session
    log.folder = log.folder or get_string(record, "cwd")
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
    if kind in _OTHERS:
        return _OTHERS[kind]
    if record.get("isCompactSummary"):
        return SUMMARY
    if _is_automatic(record) or message.get("model") == "<synthetic>":
        return HARNESS
    content = message.get("content")
    at = get_string(record, "timestamp")
    blocks = extract_texts(content)
    if typed := _read_typed_words(record):
        blocks = [typed, *blocks]
    if not blocks:
        activities = _read_activity(record, log.folder)
        return log.make_activities(activities, at) or _reason_for_no_text(content)
    if "toolUseResult" in record and not isinstance(content, list):
        return TOOL

    original_id = get_string(get_object(record, "forkedFrom"), "messageUuid")
    ids = [each[:MAX_ID_CHARACTERS] for each in (get_string(record, "uuid"), original_id) if each]
    if not ids:
        # If it has no time either, only its place tells it from a repeat of the same words.
        log.chain = hash_parts(at or log.chain or log.session, kind, fingerprint(blocks))
        ids = [log.chain]
    return log.make_message(ids, kind, blocks, at)


def _is_automatic(record: dict[str, Any]) -> bool:
    """Return whether Claude Code marks a record as written by a program, not by a speaker."""
    return bool(
        record.get("isMeta")
        or record.get("isApiErrorMessage")
        or record.get("promptSource") == "system"
        or get_object(record, "origin").get("kind", "human") != "human"
    )


def _reason_for_no_text(content: object) -> str:
    block_types = " ".join(get_string(block, "type") for block in list_objects(content))
    if "tool" in block_types:
        return TOOL
    return THINKING if "thinking" in block_types else NO_TEXT


def _read_typed_words(record: dict[str, Any]) -> str:
    """Return what the person answered to Claude Code's questions, or typed in refusing a tool.

    A question is the assistant's, so it is quoted, and is not taken for the person's own words.
    """
    result = get_object(record, "toolUseResult")
    if "questions" in result:
        paragraphs = []
        for question, answer in get_object(result, "answers").items():
            notes = get_object(get_object(result, "annotations"), question).get("notes")
            paragraphs += [f"> {' '.join(question.split())}", join_text(answer), join_text(notes)]
        return "\n\n".join(filter(None, paragraphs))
    refusals = filter(None, map(_REFUSAL.match, _list_errors(record)))
    return "\n\n".join(_REFUSAL_NOTE.sub("", refusal[1]) for refusal in refusals).strip()


def _read_activity(record: dict[str, Any], folder: str) -> list[str]:
    """Return a turn's text for the file that a result edited, or for the error that it has."""
    result = get_object(record, "toolUseResult")
    if "structuredPatch" in result or "new_source" in result:
        path = get_string(result, "filePath") or get_string(result, "notebook_path")
        return describe_edits([path], folder)
    # Older versions give a command's output without its exit code.
    return [
        failure
        for output in _list_errors(record)
        if not output.startswith(("<tool_use_error>", "The user "))
        for failure in describe_failure(output, is_known=bool(_EXIT.match(output)))
    ]


def _list_errors(record: dict[str, Any]) -> list[str]:
    blocks = list_objects(get_object(record, "message").get("content"))
    return [join_text(block.get("content")) for block in blocks if block.get("is_error")]
