"""Claude Code's and Codex's logs, as they write them."""

import json
import uuid
from pathlib import Path

from support import sql, write_rows

AT = "2025-03-04T09:30:00.123Z"
TUESDAYS = "We release on Tuesdays."
RABBIT = "The queue is RabbitMQ."


def said(speaker, content, **fields):
    return {
        "type": speaker,
        "uuid": str(uuid.uuid4()),
        "sessionId": "s1",
        "timestamp": AT,
        "cwd": str(Path.cwd()),
        "message": {"role": speaker, "content": content},
    } | fields


def user(content, **fields):
    return said("user", content, **fields)


def assistant(text, **fields):
    return said("assistant", [{"type": "text", "text": text}], **fields)


def codex(kind, at=AT, /, **payload):
    return {"timestamp": at, "type": kind, "payload": payload}


def codex_start(thread, **fields):
    return codex("session_meta", id=thread, **{"cwd": str(Path.cwd())} | fields)


def codex_said(role, text, at=AT):
    content = [{"type": "output_text" if role == "assistant" else "input_text", "text": text}]
    return codex("response_item", at, type="message", role=role, content=content)


def log(*records, name="log.jsonl"):
    return write_rows(name, records).absolute()


def append(path, *records):
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def episodes():
    return [text for (text,) in sql("SELECT text FROM entries WHERE kind = 'episode' ORDER BY id")]


def proposed_texts(report):
    return [one.text for one in report.proposals]
