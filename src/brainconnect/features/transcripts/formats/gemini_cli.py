"""Interprets the records of a Gemini CLI log: a header, then messages and changes to them.

The log does not name its folder; `read_project_folder` finds it.
"""

import re
from contextlib import suppress
from pathlib import Path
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
    TOOL,
    LoggedConversation,
    Message,
    extract_texts,
    fingerprint,
    hash_parts,
)
from brainconnect.features.transcripts.json_lines import Text, get_object, get_string, list_objects

_CHANGES = ("$set", "$patch", "$rewindTo")
_MESSAGE_TYPES = ("user", "gemini", "info", "warning", "error")
# The start of a message that Gemini CLI sent in the user's name.
_NOTICE = re.compile(
    r"Please continue\.$|System: Potential loop|I ran the following shell command:"
    r"|Here is (?:a summary of changes in )?the user's editor context"
)
# The files that a prompt names with `@` follow this part.
_ATTACHED_FILES = "\n--- Content from referenced files ---"
# How many copied prompts a bookmark remembers.
_MOST_COPIES = 1_000
_FAILED = re.compile(r"(?m)^Exit Code: -?[1-9]")


def read_project_folder(log: Path) -> str:
    """Return the folder that a log in `PROJECT/chats` was recorded in, or "" for any other."""
    with suppress(OSError, ValueError):
        if log.parent.name == "chats":
            return (log.parent.parent / ".project_root").read_text(encoding="utf-8").strip()
    return ""


def is_record(record: dict[str, Any]) -> bool:
    """Return whether Gemini CLI wrote a record."""
    if {"id", "timestamp", "content"} <= record.keys():
        return record.get("type") in _MESSAGE_TYPES
    return {"sessionId", "projectHash"} <= record.keys() or not record.keys().isdisjoint(_CHANGES)


def read_record(log: LoggedConversation, record: dict[str, Any]) -> list[Message] | str:
    """Return a record's messages, or else the reason to skip it."""
    if "content" not in record:
        log.session = log.session or get_string(record, "sessionId")[:MAX_ID_CHARACTERS]
        log.is_subagent = log.is_subagent or record.get("kind") == "subagent"
        log.is_copying = False
        return BOOKKEEPING
    if log.is_subagent:
        return SUBAGENT
    if record["type"] == "user":
        return _read_prompt(log, record)
    if record["type"] == "gemini":
        return _read_reply(log, record)
    return HARNESS


def _read_prompt(log: LoggedConversation, record: dict[str, Any]) -> list[Message] | str:
    if any("functionResponse" in part for part in list_objects(record["content"])):
        return TOOL
    if not (blocks := _list_texts(record["content"])):
        return NO_TEXT
    opening = join_text(blocks[0])
    if opening.startswith("<session_context>"):
        log.chain = ""
        return HARNESS
    # When it shortens or restores a conversation, it writes all of it again under new ids. So a
    # prompt's second id is a hash chain of the prompts up to it, which its copy shares.
    if _is_summary(opening):
        log.chain, log.is_copying = "", True
    log.chain = hash_parts(log.chain or log.session, fingerprint(blocks))
    if log.is_copying:
        log.copied_prompts = [*log.copied_prompts[-_MOST_COPIES:], log.chain]
    if log.chain in log.copied_prompts:
        return SUMMARY
    if _NOTICE.match(opening):
        return HARNESS
    ids = [each for each in (get_string(record, "id")[:MAX_ID_CHARACTERS], log.chain) if each]
    typed = _list_texts(record.get("displayContent")) or blocks
    return log.make_message(ids, "user", typed, get_string(record, "timestamp"))


def _read_reply(log: LoggedConversation, record: dict[str, Any]) -> list[Message] | str:
    # What the model said is a string. A list of parts is a copy, or a placeholder.
    if isinstance(record["content"], list):
        return HARNESS
    at = get_string(record, "timestamp")
    blocks = extract_texts(record["content"])
    reply_id = get_string(record, "id")[:MAX_ID_CHARACTERS] or hash_parts(at, fingerprint(blocks))
    messages = []
    if blocks and reply_id != log.last_reply_id:
        log.last_reply_id = reply_id
        messages = log.make_message([reply_id], "assistant", blocks, at)
    for call in list_objects(record.get("toolCalls")):
        messages += log.make_activities(_read_activity(call, log.folder), at)
    return messages or TOOL


def _is_summary(text: str) -> bool:
    return text.lstrip().startswith(("<", "```")) and "</state_snapshot>" in text


def _list_texts(content: object) -> list[Text]:
    """Return the text parts of a prompt, up to any files that were attached to it."""
    values = [part.get("text") for part in list_objects(content)] or [content]
    if _ATTACHED_FILES in values:
        values = values[: values.index(_ATTACHED_FILES)]
    return [text for value in values for text in extract_texts(value)]


def _read_activity(call: dict[str, Any], folder: str) -> list[str]:
    """Return a turn's text for the file that a call edited, or for the error of its command."""
    shown = get_object(call, "resultDisplay")
    if "fileDiff" in shown and call.get("status") == "success":
        return describe_edits([get_string(shown, "filePath")], folder)
    if call.get("name") != "run_shell_command":
        return []
    for part in list_objects(call.get("result")):
        response = get_object(get_object(part, "functionResponse"), "response")
        output = join_text(response.get("output"))
        if ending := _FAILED.search(output):
            return describe_failure(
                output[: ending.start()].split("Output: ", 1)[-1], is_known=True
            )
    return []
