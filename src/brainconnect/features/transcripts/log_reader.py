"""Reads the turns of one conversation log, from its start or from a bookmark."""

import copy
import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from brainconnect.core.model import limits, text, times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import path_to_text
from brainconnect.features.transcripts import chat_exports, formats, message_text
from brainconnect.features.transcripts.formats.conversation import (
    HARNESS,
    LoggedConversation,
    Message,
)
from brainconnect.features.transcripts.formats.gemini_cli import read_project_folder
from brainconnect.features.transcripts.json_lines import OUTLINE_BYTES, Line, read_lines
from brainconnect.features.transcripts.private_words import PrivateWords
from brainconnect.features.transcripts.records import Turn

# The reasons to skip a line, as the report words them. `formats` has more.
CUT_OFF = "unfinished last lines"
DAMAGED = "lines that are not JSON records"
TOO_LARGE = f"records with over {limits.format_size(OUTLINE_BYTES)} of small values"
TOO_LONG = f"turns over {limits.format_size(message_text.TURN_BYTES)}"
# A bookmark holds a hash of so many bytes before it, which shows whether the log was rewritten.
_CHECKSUM_BYTES = 4_096


class Cutoff(NamedTuple):
    """Reading stops at the first turn that is both past this size and later than this time."""

    size: int
    at: str

    def excludes(self, line_end: int, at: str | None) -> bool:
        """Return whether a turn that ends at this offset, with this time, is left for later."""
        return line_end > self.size and at is not None and at > self.at


class LogReader:
    """Reads one open log in file order, and counts the lines that it skips."""

    def __init__(self, path: Path, file: BinaryIO, bookmark: str = "") -> None:
        self._path = path
        self._file = file
        self._line_number = 1
        self._private = PrivateWords()
        self.is_export = chat_exports.is_export(file)
        self.offset = 0
        self.conversation = LoggedConversation(folder=read_project_folder(path))
        self.skipped: Counter[str] = Counter()
        # For each reason to skip, the first line that it applied to.
        self.first_skipped_line: dict[str, int] = {}
        # Without a valid bookmark the log is read from its start, which is only slower.
        with suppress(ValueError, TypeError):
            offset, line_number, checksum, state = json.loads(bookmark)
            if checksum == self._checksum_before(offset):
                self.conversation = LoggedConversation(**state)
                self.offset = offset
                self._line_number = line_number
                self._recall_private_words()

    @property
    def bookmark(self) -> str:
        """What a later reader needs in order to go on from here."""
        checksum = self._checksum_before(self.offset)
        return json.dumps([self.offset, self._line_number, checksum, vars(self.conversation)])

    def read_turns(self, cutoff: Cutoff | None = None) -> Iterator[Turn]:
        """Yield the turns up to the end of the log, the cutoff, or a line still being written."""
        if self.is_export:
            lines = chat_exports.read_messages(self._file)
        else:
            lines = read_lines(self._file, self.offset)
        for line in lines:
            if line.record is None and not (line.has_newline or line.is_blank):
                self._skip(CUT_OFF)
                return
            # A record at the cutoff is read again next time, so its effect has to be undone.
            state_before = copy.copy(self.conversation) if cutoff else self.conversation
            try:
                for message in self._read_messages(line):
                    at = _parse_time(message.at)
                    if cutoff and cutoff.excludes(line.end, at):
                        self.conversation = state_before
                        return
                    yield from self._split_into_turns(message, at)
            except ValueError:
                # A long string is checked only when it is read.
                self._skip(DAMAGED)
            self.offset = line.end
            if line.has_newline:
                self._line_number += 1

    def _recall_private_words(self) -> None:
        """Read the earlier private spans again, since a bookmark holds no text."""
        for offset in self.conversation.private_offsets:
            for line in islice(read_lines(self._file, offset), 1):
                messages = formats.read_record(LoggedConversation(), line.record or {})
                for message in () if isinstance(messages, str) else messages:
                    message_text.extract_parts(message.blocks, message.speaker, self._private)

    def _read_messages(self, line: Line) -> list[Message]:
        """Return a line's messages, or else count the line as skipped, unless it is blank."""
        if line.record is not None:
            messages_or_reason = formats.read_record(self.conversation, line.record)
            if not isinstance(messages_or_reason, str):
                return messages_or_reason
            self._skip(messages_or_reason)
        elif line.is_too_large:
            self._skip(TOO_LARGE)
        elif not line.is_blank:
            self._skip(DAMAGED)
        return []

    def _split_into_turns(self, message: Message, at: str | None) -> Iterator[Turn]:
        spans_before = self._private.count
        parts = message_text.extract_parts(message.blocks, message.speaker, self._private)
        if self._private.count > spans_before and not self.is_export:
            self.conversation.private_offsets = [*self.conversation.private_offsets, self.offset]
        if parts is None:
            self._skip(TOO_LONG)
            return
        parts = list(filter(_has_visible_text, parts))
        if not parts:
            self._skip(HARNESS)
        for number, part in enumerate(parts, start=1):
            yield Turn(
                ids=[_clean_id(message_id) for message_id in message.ids],
                speaker=message.speaker,
                text=part,
                harness=self.conversation.harness or "claude-code",
                session=_clean_id(self.conversation.session or self._path.stem),
                log=path_to_text(self._path),
                line=self._line_number,
                at=at,
                part=number if len(parts) > 1 else 0,
            )

    def _skip(self, reason: str) -> None:
        self.skipped[reason] += 1
        self.first_skipped_line.setdefault(reason, self._line_number)

    def _checksum_before(self, offset: int) -> str:
        start = max(0, offset - _CHECKSUM_BYTES)
        self._file.seek(start)
        return hashlib.sha256(self._file.read(offset - start)).hexdigest()[:16]


def _parse_time(timestamp: str | None) -> str | None:
    try:
        return times.parse(timestamp, "time")
    except InvalidRequest:
        return None


def _has_visible_text(part: str) -> bool:
    """Check only the start of a text, for speed. A longer one is taken to have some."""
    try:
        return bool(text.require_text(part[:1_000], "text", limits.ENTRY_BYTES))
    except InvalidRequest:
        return len(part) > 1_000


def _clean_id(value: str) -> str:
    """Replace whatever a database could not store, and never return an empty id."""
    return value.encode(errors="replace").decode().replace("\0", "?").strip() or "?"
