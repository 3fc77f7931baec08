"""Which entries an agent already has in one conversation. The notes hold only numbers."""

import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

# Claude Code keeps a conversation's log for as long.
_KEPT_SECONDS = 30 * 86_400
_SAME_EVENT_SECONDS = 3
_LOG_TAIL_BYTES = 1_000_000
# An item of a tool's reply, which the log holds as JSON inside JSON.
_RECALLED = re.compile(rb'"id\\*": ?\\*"claim_(\d{1,9})\\*", ?\\*"text')
_COMPACTED = re.compile(rb'"subtype": ?"compact_boundary"|"type": ?"compacted"')


class Conversation:
    def __init__(self, home: Path, ledger: str, payload: dict[str, Any]) -> None:
        self._payload, self._ledger = payload, ledger
        self._folder = home / "run" / "conversations"
        name = payload.get("session_id") or payload.get("conversation_id")
        self._file = self._named(name) if name else None

    def is_answered(self) -> bool:
        """A client may have our hooks twice, from `setup` and the plugin, and call both."""
        if not self._file:
            return False
        mark = self._named(self._payload).with_suffix(".event")
        with suppress(OSError):
            self._make_folder()
            try:
                mark.touch(exist_ok=False)
            except FileExistsError:
                if time.time() - mark.stat().st_mtime < _SAME_EVENT_SECONDS:
                    return True
                mark.touch()
        return False

    def begin(self) -> None:
        """Only a conversation that is resumed still has what it was given."""
        with suppress(OSError):
            if self._file and self._payload.get("source") != "resume":
                self._file.unlink(missing_ok=True)
            for note in self._folder.iterdir():
                kept = _SAME_EVENT_SECONDS if note.suffix else _KEPT_SECONDS
                if note.stat().st_mtime < time.time() - kept:
                    note.unlink()

    def given(self) -> set[int]:
        with suppress(OSError, ValueError):
            return set(map(int, self._file.read_bytes().split())) if self._file else set()
        return set()

    def recalled(self) -> set[int]:
        """What the agent fetched itself, as far as the end of its log shows."""
        log = Path(str(self._payload.get("transcript_path") or ""))
        with suppress(OSError, ValueError):
            if log.is_file():
                with log.open("rb") as file:
                    file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
                    tail = _COMPACTED.split(file.read())[-1]
                return set(map(int, _RECALLED.findall(tail))) - {0}
        return set()

    def note(self, ids: Iterable[int]) -> None:
        if self._file and (numbers := "".join(f"{one}\n" for one in ids)):
            self._make_folder()
            with self._file.open("a", encoding="ascii") as file:
                file.write(numbers)

    def _named(self, what: object) -> Path:
        """Each ledger has numbers of its own."""
        return self._folder / hashlib.sha256(ascii((self._ledger, what)).encode()).hexdigest()[:32]

    def _make_folder(self) -> None:
        for folder in (self._folder.parent.parent, self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
