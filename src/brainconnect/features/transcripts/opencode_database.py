"""Reads conversations from OpenCode's database, which OpenCode may have open. It changes nothing.

One database has all of a person's conversations. Each is treated as a log of its own, at the path
`DATABASE/SESSION_ID`, and is written out as JSON Lines, so that it is read like any other log.
"""

import io
import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

import apsw

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.transcripts.formats.opencode import PART, SESSION

# Builds from other channels than the stable one add the channel's name.
NAME_PATTERN = "opencode*.db"
_LOCK_WAIT_MS = 5_000

_COUNT_TABLES = "SELECT count(*) FROM sqlite_schema WHERE name IN ('session', 'message', 'part')"
_LIST_SESSIONS = "SELECT id FROM session WHERE parent_id IS NULL ORDER BY time_created, id"
_READ_SESSION = "SELECT directory, parent_id FROM session WHERE id = ?"
# Only what is kept leaves the database: most of its bytes are files and the output of tools. A part
# that is still being written is left for later, and a damaged one gives a line that is no record.
_READ_PARTS = """
    SELECT CAST(
        CASE
        WHEN NOT (json_valid(message.data) AND json_valid(part.data)) THEN 'damaged'
        WHEN part.data ->> '$.state.status' IN ('pending', 'running') THEN NULL
        WHEN part.data ->> 'type' = 'text' AND message.data ->> 'role' = 'assistant'
            AND coalesce(part.data ->> '$.time.end', message.data ->> '$.time.completed') IS NULL
            THEN NULL
        ELSE json_object(
            'type', :type,
            'at', strftime('%Y-%m-%dT%H:%M:%fZ', message.time_created / 1000.0, 'unixepoch'),
            'role', message.data ->> 'role',
            'is_summary', json_type(message.data, '$.summary') = 'true',
            'kind', part.data ->> 'type',
            'is_synthetic', part.data ->> 'synthetic' OR part.data ->> 'ignored',
            'text', iif(part.data ->> 'type' = 'text', part.data -> 'text', NULL),
            'edited', iif(
                part.data ->> 'tool' IN ('write', 'edit')
                    AND part.data ->> '$.state.status' = 'completed',
                part.data -> '$.state.input.filePath', NULL
            ),
            'patched', iif(
                part.data ->> 'tool' = 'apply_patch', part.data -> '$.state.metadata.files', NULL
            ),
            'failed_output', iif(
                part.data ->> '$.state.metadata.exit', part.data -> '$.state.output', NULL
            )
        )
        END AS BLOB
    )
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = :session
    ORDER BY message.time_created, message.id, part.id
"""


def is_conversation(path: Path) -> bool:
    """Return whether a path names one conversation inside a database."""
    return path.parent.suffix == ".db" and os.path.isfile(path.parent)  # noqa: PTH113 (never raises)


def list_conversations(database: Path) -> list[Path]:
    """Return the path of each conversation, the oldest first. Subagents' are left out."""
    with _connect(database) as connection:
        return [database / str(session) for (session,) in connection.execute(_LIST_SESSIONS)]


def read_folder(conversation: Path) -> str:
    """Return the folder that a conversation was held in, or "" if it has been deleted."""
    with _connect(conversation.parent) as connection:
        rows = connection.execute(_READ_SESSION, (conversation.name,)).fetchall()
    return str(rows[0][0]) if rows else ""


def open_conversation(conversation: Path) -> BinaryIO:
    """Return a conversation as JSON Lines, which are empty if it has been deleted."""
    file = io.BytesIO()
    session = conversation.name
    with _connect(conversation.parent) as connection:
        for directory, parent in connection.execute(_READ_SESSION, (session,)).fetchall():
            header = {"type": SESSION, "id": session, "directory": directory, "parent": parent}
            file.write(json.dumps(header, default=str).encode() + b"\n")
            lines = connection.execute(_READ_PARTS, {"type": PART, "session": session})
            file.writelines(line + b"\n" for (line,) in lines if line)
    file.seek(0)
    return file


@contextmanager
def _connect(database: Path) -> Iterator[apsw.Connection]:
    """Open a read-only transaction. It sees the write-ahead log, and keeps no writer waiting."""
    try:
        with closing(apsw.Connection(str(database), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
            connection.set_busy_timeout(_LOCK_WAIT_MS)
            connection.execute("BEGIN")
            if connection.execute(_COUNT_TABLES).get != 3:
                raise InvalidRequest(
                    f"{database} is a database, but not OpenCode's; name a log or a folder of logs."
                )
            yield connection
    except (apsw.Error, UnicodeError) as error:
        raise InvalidRequest(
            f"{database} cannot be read as OpenCode's database ({error}); if OpenCode can still "
            "open it, try again."
        ) from error
