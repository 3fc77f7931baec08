"""Finds conversation logs, and tells where one was recorded and whether it has changed."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.hooks.clients import load_clients
from brainconnect.features.transcripts import chat_exports, formats, opencode_database
from brainconnect.features.transcripts.formats.conversation import LoggedConversation
from brainconnect.features.transcripts.formats.gemini_cli import read_project_folder
from brainconnect.features.transcripts.json_lines import read_lines

# How many lines are searched for the folder that a log was recorded in.
_HEAD_LINES = 200
# Compressed logs cannot be read. They are listed so that the user is told to unpack them.
_NAME_PATTERNS = (
    "*.jsonl",
    "*.jsonl.zst",
    chat_exports.EXPORT_NAME,
    opencode_database.NAME_PATTERN,
)


def find_default_logs() -> tuple[list[Path], list[str]]:
    """Return every log where the clients keep them, the oldest first, and any warnings."""
    return _list_logs(log for client in load_clients() for log in client.find_logs())


def find_logs_under(folder: Path) -> tuple[list[Path], list[str]]:
    """Return every log and chat export under a folder, the oldest first, and any warnings."""
    return _list_logs(chain.from_iterable(map(folder.rglob, _NAME_PATTERNS)))


def read_recorded_folder(path: Path) -> str:
    """Return the folder that a log was recorded in, or "" if that cannot be told."""
    conversation = LoggedConversation(folder=read_project_folder(path))
    with suppress(OSError, ValueError, InvalidRequest):
        if opencode_database.is_conversation(path):
            return opencode_database.read_folder(path)
        with path.open("rb") as file:
            for line in islice(read_lines(file, 0), _HEAD_LINES):
                formats.read_record(conversation, line.record or {})
                if conversation.folder:
                    break
    return conversation.folder


def stat_log(path: Path) -> list[int]:
    """Return sizes and times that change whenever a log does, or none if it is gone."""
    files = [path]
    if opencode_database.is_conversation(path):
        files = [path.parent, Path(f"{path.parent}-wal")]
    numbers = []
    for file in files:
        with suppress(OSError):
            stat = file.stat()
            numbers += [stat.st_size, stat.st_mtime_ns]
    return numbers


def _list_logs(files: Iterable[Path]) -> tuple[list[Path], list[str]]:
    """Return the logs that these files are or hold, and a warning for each unreadable database."""
    logs = []
    warnings = []
    for file in sorted(filter(Path.is_file, files), key=_get_age):
        try:
            logs += opencode_database.list_conversations(file) if file.suffix == ".db" else [file]
        except InvalidRequest as error:
            warnings.append(str(error))
    return logs, warnings


def _get_age(file: Path) -> tuple[float, str]:
    """Sort originals before their forks, which may have lost the turns' own times."""
    # The name of a Codex log holds the time when it began.
    modified = 0 if file.name.startswith("rollout-") else file.stat().st_mtime
    return modified, file.name
