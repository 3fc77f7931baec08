"""One log, read in file order from its start or from a bookmark."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from brainconnect.core.model import limits, text, times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import path_to_text
from brainconnect.features.transcripts import log_records, message_text
from brainconnect.features.transcripts.json_lines import OUTLINE_BYTES, Line, read_lines
from brainconnect.features.transcripts.log_records import Conversation, Said
from brainconnect.features.transcripts.records import Turn

CUT_OFF = "unfinished last lines"
DAMAGED = "lines that are not JSON records"
TOO_LARGE = f"records with over {limits.format_size(OUTLINE_BYTES)} of small values"
TOO_LONG = f"turns over {limits.format_size(message_text.TURN_BYTES)}"
_SEAL_BYTES = 4_096
_HEAD_LINES = 200


class Horizon(NamedTuple):
    """Past this size, a turn from after this time is left for later."""

    size: int
    at: str


class Log:
    def __init__(self, path: Path, file: BinaryIO, bookmark: str = "") -> None:
        self._path, self._file = path, file
        self.conversation = Conversation()
        self.offset, self._line = 0, 1
        self.skipped: Counter[str] = Counter()
        # For each reason to skip, the first line that it applied to.
        self.first_lines: dict[str, int] = {}
        # A log that was rewritten is read again from its start, which is only slower.
        with suppress(ValueError, TypeError):
            offset, line, seal, told = json.loads(bookmark)
            if seal == self._seal(offset):
                self.conversation, self.offset, self._line = Conversation(**told), offset, line

    @property
    def bookmark(self) -> str:
        told = vars(self.conversation)
        return json.dumps([self.offset, self._line, self._seal(self.offset), told])

    def turns(self, horizon: Horizon | None = None) -> Iterator[Turn]:
        for line in read_lines(self._file, self.offset):
            if line.record is None and not (line.is_ended or line.is_blank):
                self._skip(CUT_OFF)
                return
            before = copy(self.conversation) if horizon else self.conversation
            try:
                said = self._said(line)
                if isinstance(said, Said):
                    at = _moment(said.at)
                    if horizon and line.end > horizon.size and (at or "") > horizon.at:
                        self.conversation = before
                        return
                    yield from self._turns(said, at)
                elif said:
                    self._skip(said)
            except ValueError:
                self._skip(DAMAGED)
            self.offset, self._line = line.end, self._line + line.is_ended

    def _said(self, line: Line) -> Said | str | None:
        if line.record is not None:
            return self.conversation.take(line.record)
        if line.is_blank or line.is_too_large:
            return None if line.is_blank else TOO_LARGE
        raise ValueError(DAMAGED)

    def _turns(self, said: Said, at: str | None) -> Iterator[Turn]:
        parts = message_text.parts(said.blocks, said.speaker)
        if not (shown := list(filter(_shows_something, parts or ()))):
            self._skip(TOO_LONG if parts is None else log_records.HARNESS)
        for number, part in enumerate(shown, start=1 if shown[1:] else 0):
            yield Turn(
                ids=[_plain(one) for one in said.ids],
                speaker=said.speaker,
                text=part,
                harness=self.conversation.harness or "claude-code",
                session=_plain(self.conversation.session or self._path.stem),
                log=path_to_text(self._path),
                line=self._line,
                at=at,
                part=number,
            )

    def _skip(self, reason: str) -> None:
        self.skipped[reason] += 1
        self.first_lines.setdefault(reason, self._line)

    def _seal(self, offset: int) -> str:
        self._file.seek(start := max(0, offset - _SEAL_BYTES))
        return hashlib.sha256(self._file.read(offset - start)).hexdigest()[:16]


def folder_of(path: Path) -> str:
    """Where a log was recorded, if its first records say."""
    conversation = Conversation()
    with suppress(OSError, ValueError), path.open("rb") as file:
        for line in islice(read_lines(file, 0), _HEAD_LINES):
            conversation.take(line.record or {})
            if conversation.folder:
                break
    return conversation.folder


def usual_folders() -> tuple[Path, Path]:
    """Claude Code's and Codex's."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    return claude / "projects", Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


def usual_logs() -> list[Path]:
    claude, codex = usual_folders()
    rollouts = (logs_under(codex / name) for name in ("sessions", "archived_sessions"))
    return in_order(chain(claude.glob("*/*.jsonl"), *rollouts))


def logs_under(folder: Path) -> Iterator[Path]:
    return chain(folder.rglob("*.jsonl"), folder.rglob("*.jsonl.zst"))


def in_order(paths: Iterator[Path]) -> list[Path]:
    """Originals before their forks, which may have lost the turns' own times."""

    def age(path: Path) -> tuple[float, str]:
        # A rollout's name holds the time when it began.
        return 0 if path.name.startswith("rollout-") else path.stat().st_mtime, path.name

    return sorted((path for path in paths if path.is_file()), key=age)


def _moment(spelled: str | None) -> str | None:
    try:
        return times.parse(spelled, "time")
    except InvalidRequest:
        return None


def _shows_something(part: str) -> bool:
    try:
        return bool(text.require_text(part[:1_000], "text", limits.ENTRY_BYTES))
    except InvalidRequest:
        return len(part) > 1_000


def _plain(name: str) -> str:
    return name.encode(errors="replace").decode().replace("\0", "?").strip() or "?"
