"""Reads the `conversations.json` that ChatGPT and Claude export, also inside the export's zip file.

The file is one JSON list, which can be very large, so it is parsed a conversation at a time. Each
message becomes a record of the type `EXPORTED`, which `log_records` reads as it does a log's.
"""

import codecs
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.transcripts.json_lines import Line, get_object, get_string, list_objects

EXPORTED = "exported-message"
# A large export has several, numbered.
EXPORT_NAME = "conversations*.json"

_CHUNK_BYTES = 1_000_000
_LIST_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*[{\]]")
_BETWEEN_ITEMS = re.compile(r"[\s,\[]*")
# ChatGPT puts its references to web pages between two characters for private use.
_CITATION = re.compile("\ue200[^\ue201]{0,300}\ue201")


def is_export(file: BinaryIO) -> bool:
    """Return whether a file holds a JSON list, where a log has a record on each line."""
    file.seek(0)
    return bool(_LIST_START.match(file.read(200)))


def read_zipped_exports(path: Path) -> Iterator[BinaryIO]:
    """Yield each list of conversations in an export's zip file."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                each
                for each in archive.infolist()
                if PurePosixPath(each.filename).match(EXPORT_NAME)
            ]
            if not members:
                raise InvalidRequest("It holds no conversations.json; name a chat site's export.")
            for member in members:
                if member.file_size > limits.SOURCE_FILE_BYTES:
                    raise InvalidRequest(f"{member.filename} is large; unzip it, and name that.")
                yield io.BytesIO(archive.read(member))
    except (zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InvalidRequest("It is no zip file that can be read; download it again.") from None


def read_messages(file: BinaryIO) -> Iterator[Line]:
    """Yield a record for each message of an export."""
    for chat, offset in _read_items(file):
        is_chatgpt = "mapping" in chat
        common = {
            "type": EXPORTED,
            "harness": "chatgpt" if is_chatgpt else "claude",
            "session": chat.get("conversation_id") or chat.get("id") or chat.get("uuid"),
        }
        # A message with no time of its own has that of the one before.
        at = chat.get("create_time") or chat.get("created_at")
        for message in _read_chatgpt(chat) if is_chatgpt else _read_claude(chat):
            at = message["at"] or at
            yield Line(common | message | {"at": str(at or "")}, offset, has_newline=True)


def _read_chatgpt(chat: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the messages of the branch that was last shown. An edit or a retry starts another."""
    nodes = get_object(chat, "mapping")
    branch: dict[str, dict[str, Any]] = {}
    key = get_string(chat, "current_node") or next(reversed(nodes), "")
    while key in nodes and key not in branch:
        node = get_object(nodes, key)
        branch[key] = get_object(node, "message")
        key = get_string(node, "parent")
    for key, message in reversed(branch.items()):
        content = get_object(message, "content")
        parts = content.get("parts")
        is_shown = (
            message.get("recipient", "all") == "all"
            and content.get("content_type") in ("text", "multimodal_text")
            and not get_object(message, "metadata").get("is_visually_hidden_from_conversation")
        )
        if is_shown and isinstance(parts, list):
            yield {
                "id": key,
                "role": get_object(message, "author").get("role"),
                "content": _CITATION.sub("", "\n\n".join(p for p in parts if isinstance(p, str))),
                "at": message.get("create_time"),
            }


def _read_claude(chat: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for message in list_objects(chat.get("chat_messages")):
        yield {
            "id": message.get("uuid"),
            "role": "user" if message.get("sender") == "human" else message.get("sender"),
            # `text` has the reasoning too, so it is only for exports that have no `content`.
            "content": message.get("content") or message.get("text"),
            "at": message.get("created_at"),
        }


def _read_items(file: BinaryIO) -> Iterator[tuple[dict[str, Any], int]]:
    """Yield each object of a JSON list, with how much of the file has been read."""
    decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
    parse = json.JSONDecoder().raw_decode
    file.seek(0)
    text = ""
    position = 0
    while True:
        gap = _BETWEEN_ITEMS.match(text, position)
        position = gap.end() if gap else position
        if text.startswith("]", position):
            return
        try:
            item, position = parse(text, position)
        except (ValueError, RecursionError):
            # Doubling what is held keeps the cost of parsing a long item again in proportion.
            chunk = file.read(max(_CHUNK_BYTES, len(text) - position))
            if not chunk or len(text) - position > limits.SOURCE_FILE_BYTES:
                raise InvalidRequest(
                    "Its JSON is damaged or cut off; the conversations before that were read. "
                    "Download the export again."
                ) from None
            text = text[position:] + decoder.decode(chunk)
            position = 0
        else:
            if isinstance(item, dict):
                yield item, file.tell()
