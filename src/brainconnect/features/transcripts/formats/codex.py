"""Interprets the records of a Codex log."""

import json
import re
from contextlib import suppress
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
    UNKNOWN,
    LoggedConversation,
    Message,
    extract_texts,
    fingerprint,
    hash_parts,
)
from brainconnect.features.transcripts.json_lines import get_object, get_string

# The types of record that hold no message, with the reason to skip them.
# An `event_msg` only repeats a message that a `response_item` has.
_OTHERS = {"turn_context": BOOKKEEPING, "event_msg": BOOKKEEPING, "compacted": SUMMARY}
# The heading of a command's output in Codex, which may have another inside it.
_HEADING = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines): .*\n|Output:\n"
    r"|(?:Process exited with code|Exit code:) (?P<status>-?\d+)\n){1,12}"
)
_PATCH_APPLIED = "Success. Updated the following files:\n"


def is_record(record: dict[str, Any]) -> bool:
    """Return whether Codex wrote a record."""
    kinds = ("session_meta", "response_item", *_OTHERS)
    return get_string(record, "type") in kinds and "payload" in record


def read_record(log: LoggedConversation, record: dict[str, Any]) -> list[Message] | str:
    """Return a record's messages, or else the reason to skip it."""
    kind, at = get_string(record, "type"), get_string(record, "timestamp")
    payload = get_object(record, "payload")
    if kind == "session_meta":
        if not log.session:
            log.session = get_string(payload, "id")[:MAX_ID_CHARACTERS]
            log.is_subagent = "subagent" in get_object(payload, "source")
        # A fork opens with its own record, and then those of its ancestors.
        log.ancestor = get_string(payload, "forked_from_id") or get_string(payload, "id")
    if kind in ("session_meta", "turn_context"):
        log.folder = log.folder or get_string(payload, "cwd")
    activities = _read_activity(payload, log.folder)
    if not log.is_subagent and (messages := log.make_activities(activities, at)):
        return messages
    if kind != "response_item":
        return _OTHERS.get(kind, BOOKKEEPING)
    if log.is_subagent:
        return SUBAGENT
    item_type = get_string(payload, "type")
    if item_type == "reasoning":
        return THINKING
    if item_type != "message":
        return TOOL if "_call" in item_type else UNKNOWN
    role = get_string(payload, "role")
    if role not in ("user", "assistant"):
        return HARNESS
    blocks = extract_texts(payload.get("content"))
    if not blocks:
        return NO_TEXT
    log.chain = hash_parts(log.chain or log.ancestor or at, role, fingerprint(blocks))
    return log.make_message([log.chain], role, blocks, at)


def _read_activity(payload: dict[str, Any], folder: str) -> list[str]:
    """Return a turn's text for each file that a call patched, or for the error that it met.

    Codex logs a call's output, and newer versions an item too. A call made from a script has only
    the item.
    """
    item = get_object(payload, "item")
    if item.get("type") == "FileChange" and item.get("status") == "completed":
        return describe_edits(list(get_object(item, "changes")), folder)
    if item.get("type") == "CommandExecution" and item.get("exit_code"):
        return describe_failure(join_text(item.get("aggregated_output")), is_known=True)
    if not get_string(payload, "type").endswith("_call_output"):
        return []
    status, output = _split_output(join_text(payload.get("output")))
    if status:
        return describe_failure(output, is_known=True)
    if output.startswith(_PATCH_APPLIED):
        return describe_edits(re.findall(r"(?m)^[AMD] (.+)", output), folder)
    return []


def _split_output(logged: str) -> tuple[object, str]:
    """Return a call's exit status, if it has one, and its output. Older versions log JSON."""
    if heading := _HEADING.match(logged):
        return int(heading["status"] or 0), logged[heading.end() :]
    with suppress(ValueError, RecursionError):
        if logged.startswith('{"output"'):
            fields = json.loads(logged)
            return get_object(fields, "metadata").get("exit_code"), get_string(fields, "output")
    return None, logged
