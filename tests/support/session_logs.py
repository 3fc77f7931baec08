"""Claude Code's and Codex's logs, as they write them."""

import itertools
import json
import uuid
from pathlib import Path

from support import sql, write_rows

AT = "2025-03-04T09:30:00.123Z"
TUESDAYS = "We release on Tuesdays."
RABBIT = "The queue is RabbitMQ."


def claude_record(speaker, content, **fields):
    """Return a record of Claude Code's log."""
    return {
        "type": speaker,
        "uuid": str(uuid.uuid4()),
        "sessionId": "s1",
        "timestamp": AT,
        "cwd": str(Path.cwd()),
        "message": {"role": speaker, "content": content},
    } | fields


def user_turn(content, **fields):
    """Return Claude Code's record of what the person typed."""
    return claude_record("user", content, **fields)


def assistant_turn(text, **fields):
    """Return Claude Code's record of a reply."""
    return claude_record("assistant", [{"type": "text", "text": text}], **fields)


def codex_record(kind, at=AT, /, **payload):
    """Return a record of Codex's log."""
    return {"timestamp": at, "type": kind, "payload": payload}


def codex_start(thread, **fields):
    """Return the record with which a log of Codex begins."""
    return codex_record("session_meta", id=thread, **{"cwd": str(Path.cwd())} | fields)


def codex_turn(role, text, at=AT):
    """Return Codex's record of a message."""
    content = [{"type": "output_text" if role == "assistant" else "input_text", "text": text}]
    return codex_record("response_item", at, type="message", role=role, content=content)


def write_log(*records, name="log.jsonl"):
    """Write the records to a log, and return its full path."""
    return write_rows(name, records).absolute()


def append_to_log(path, *records):
    """Add records to the end of a log."""
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def stored_episodes():
    """Return the texts of the ledger's episodes, oldest first."""
    return [text for (text,) in sql("SELECT text FROM entries WHERE kind = 'episode' ORDER BY id")]


def proposed_texts(report):
    """Return the texts that reading a log proposed."""
    return [one.text for one in report.proposals]


def tool_result(content, *, is_error=False, result=None, **fields):
    """Return Claude Code's record of what a tool gave."""
    block = {"type": "tool_result", "tool_use_id": "t1", "content": content, "is_error": is_error}
    return user_turn([block], toolUseResult=result or content, **fields)


def edit_result(path, **fields):
    """Return Claude Code's record of an edit that was made."""
    result = {"filePath": str(Path(path).absolute()), "structuredPatch": []}
    return tool_result("The file has been updated.", result=result, **fields)


def failed_command(output, **fields):
    """Return Claude Code's record of a command that failed."""
    return tool_result(f"Exit code 1\n{output}", is_error=True, **fields)


def keep_conversation(brain, session, day, *turns, **options):
    """Have a conversation read. Its texts are prompts and replies in turn, among other records."""
    makers = itertools.cycle((user_turn, assistant_turn))
    records = [next(makers)(turn) if isinstance(turn, str) else turn for turn in turns]
    dated = [
        record | {"sessionId": session, "timestamp": f"{day}T12:{minute:02}:00Z"}
        for minute, record in enumerate(records)
    ]
    return brain.ingest_sessions(write_log(*dated, name=f"{session}.jsonl"), **options)
