"""Remembers which entries an agent has in one conversation, so that hooks do not repeat them.

Each conversation has small files under `run/conversations`, which hold only entries' ids, and an
empty one for each error that it has met.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from brainconnect.core.system.invocation import get_folder, get_pid

_ID_FIELDS = ("session_id", "conversation_id", "sessionId")
# Claude Code keeps a conversation's log for as long.
_KEEP_IDS_SECONDS = 30 * 86_400
_DUPLICATE_EVENT_SECONDS = 3
_LOG_TAIL_BYTES = 1_000_000
# An item of a tool's reply, which the log holds as JSON inside JSON.
_RECALLED_ID = re.compile(rb'"id\\*": ?\\*"claim_(\d{1,9})\\*", ?\\*"text')
_PROPOSAL_ID = re.compile(rb"candidate_([1-9]\d{0,8})\b")
# How Claude Code introduces an instruction file that it has loaded.
_ATTACHED_FILE = re.compile(rb'Contents of ([^"\n]{1,400}?\.md):\\n')
_COMPACTION = re.compile(rb'"subtype": ?"compact_boundary"|"type": ?"compacted"')


class Conversation:
    """The conversation that a hook's payload is about. `ledger` is a path or a server's URL."""

    def __init__(self, home: Path, ledger: str, payload: dict[str, Any]) -> None:
        self._payload = payload
        self._ledger = ledger
        self._folder = home / "run" / "conversations"
        key = next(filter(None, map(payload.get, _ID_FIELDS)), None)
        self.session_id = str(key or "")
        if key and (subagent := payload.get("agent_id")):
            # It has its parent's session id, but a context of its own.
            key = (key, subagent)
        self._ids_file = self._make_path(key) if key else None
        # Kept apart, since a proposal that was only named is still to be given once promoted.
        self._named_file = self._make_path((key, "named")) if key else None

    @property
    def is_resumed(self) -> bool:
        """Whether the event starts a conversation that still has its earlier context."""
        return self._payload.get("source") == "resume"

    def claim_event(self) -> bool:
        """Return True, unless another process has just taken this very event.

        A client may have our hooks twice, from `setup` and from the plugin, and call both. The
        marker holds the process's id, since a server that was too slow may have taken it for us.
        """
        if not self._ids_file:
            return True
        marker = self._make_path(self._payload).with_suffix(".event")
        owner = str(get_pid()).encode()
        with suppress(OSError):
            self._make_folder()
            try:
                with marker.open("xb") as file:
                    file.write(owner)
            except FileExistsError:
                if time.time() - marker.stat().st_mtime < _DUPLICATE_EVENT_SECONDS:
                    return marker.read_bytes() == owner
                marker.write_bytes(owner)
        return True

    def renew_claim(self) -> None:
        """Keep the event taken for a while yet: some clients start one hook when another ends."""
        with suppress(OSError):
            os.utime(self._make_path(self._payload).with_suffix(".event"))

    def claim_error(self, signature: str) -> bool:
        """Return True only the first time that the conversation meets an error."""
        if not self._ids_file:
            return True
        self._make_folder()
        try:
            self._make_path((self._ids_file.name, signature)).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def start(self) -> None:
        """Forget what was given, unless the conversation is being resumed, and delete old files."""
        if not self.is_resumed:
            self.forget()
        with suppress(OSError):
            for file in self._folder.iterdir():
                is_event_marker = bool(file.suffix)
                max_age = _DUPLICATE_EVENT_SECONDS if is_event_marker else _KEEP_IDS_SECONDS
                if file.stat().st_mtime < time.time() - max_age:
                    file.unlink()

    def forget(self) -> None:
        """Forget what was given, since the agent no longer has it."""
        for file in filter(None, (self._ids_file, self._named_file)):
            with suppress(OSError):
                file.unlink()

    def read_given_ids(self) -> set[int]:
        """Return the ids of the entries that hooks have already given."""
        return _read_ids(self._ids_file)

    def read_named_ids(self) -> set[int]:
        """Return the ids of the proposals that a hook has named, or that the agent has met."""
        return _read_ids(self._named_file) | set(map(int, _PROPOSAL_ID.findall(self._log_tail)))

    def read_recalled_ids(self) -> set[int]:
        """Return the ids that the agent recalled itself, as far as the end of its log shows."""
        # No entry has the id 0, and an operation would refuse it.
        return set(map(int, _RECALLED_ID.findall(self._log_tail))) - {0}

    def read_attached_files(self) -> list[Path]:
        """Return the instruction files that the client loaded, as far as its log's end shows."""
        files = []
        for name in set(_ATTACHED_FILE.findall(self._log_tail)):
            with suppress(ValueError):
                files.append(Path(json.loads(b'"%s"' % name)))
        return [file for file in files if file.is_absolute()]

    def record_given_ids(self, ids: Iterable[int]) -> None:
        """Remember that these entries have been given."""
        self._append_ids(self._ids_file, ids)

    def record_named_ids(self, ids: Iterable[int]) -> None:
        """Remember that these proposals have been named."""
        self._append_ids(self._named_file, ids)

    def _append_ids(self, path: Path | None, ids: Iterable[int]) -> None:
        lines = "".join(f"{entry_id}\n" for entry_id in ids)
        if path and lines:
            self._make_folder()
            with path.open("a", encoding="ascii") as file:
                file.write(lines)

    @cached_property
    def _log_tail(self) -> bytes:
        """The end of the log, since the last compaction: the agent has nothing from before that.

        It is empty for a subagent, whose payload names its parent's log.
        """
        log = get_folder() / str(self._payload.get("transcript_path") or "")
        with suppress(OSError, ValueError):
            if log.is_file() and not self._payload.get("agent_id"):
                with log.open("rb") as file:
                    size = file.seek(0, os.SEEK_END)
                    file.seek(max(0, size - _LOG_TAIL_BYTES))
                    return _COMPACTION.split(file.read())[-1]
        return b""

    def _make_path(self, key: object) -> Path:
        """Return the file for a key. Its name depends on the ledger, as each has ids of its own."""
        digest = hashlib.sha256(ascii((self._ledger, key)).encode()).hexdigest()
        return self._folder / digest[:32]

    def _make_folder(self) -> None:
        # One at a time, because `mkdir` does not give its mode to the parents that it makes.
        for folder in (self._folder.parent.parent, self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def _read_ids(file: Path | None) -> set[int]:
    if file:
        with suppress(OSError, ValueError):
            return set(map(int, file.read_bytes().split()))
    return set()
