"""One run over some logs. It sends their turns in batches, and adds up what became of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from brainconnect.core.model.errors import Forbidden, InvalidRequest, Unauthenticated
from brainconnect.core.model.repeats import make_fingerprint
from brainconnect.core.model.reports import Progress, Remark
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import path_to_text
from brainconnect.features.importing.documents import open_json_lines
from brainconnect.features.transcripts import opencode_database
from brainconnect.features.transcripts.chat_exports import read_zipped_exports
from brainconnect.features.transcripts.episodes import hash_turn_ids
from brainconnect.features.transcripts.log_reader import (
    DAMAGED,
    TOO_LARGE,
    TOO_LONG,
    Cutoff,
    LogReader,
)
from brainconnect.features.transcripts.records import SessionsRead, Statement, Turn, TurnsAdded

# JSON may spell a character in twelve bytes, and a batch must fit in one request.
_BATCH_CHARACTERS = 200_000
_BATCH_TURNS = 300
_NOT_LOGS = "files that are not logs"
# The message for each reason to skip a line that may lose something that was said.
_LOSSES = {
    DAMAGED: "This line is no JSON record in UTF-8 and was skipped{others}; the rest was read.",
    TOO_LARGE: f"This line was skipped{{others}}: {TOO_LARGE} are refused. The rest was read.",
    TOO_LONG: f"This line was skipped{{others}}: {TOO_LONG} are refused. The rest was read. To "
    "keep its text, save it as a file for `brainconnect add`.",
}

# Returns the scope for the folder that a log was recorded in. A chat site's export has None.
ScopeFor = Callable[[str | None], str]


@dataclass
class _Counts:
    """The fields of `SessionsRead` that are plain numbers."""

    logs: int = 0
    logs_with_news: int = 0
    logs_left: int = 0
    episodes: int = 0
    already_read: int = 0
    masked: int = 0
    quarantined: int = 0
    repeats: int = 0
    deferred: int = 0


class IngestRun:
    """Reads logs, and gives each batch of turns to `send` with the scope to store it in."""

    def __init__(
        self, send: Callable[[list[Turn], str], TurnsAdded], *, dry_run: bool = False
    ) -> None:
        self._send = send
        self._dry_run = dry_run
        self._counts = _Counts()
        self._episodes_by_scope: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._proposals: dict[object, Statement] = {}
        self._problems: list[Remark] = []
        self._warnings: list[str] = []
        # A dry run stores nothing, so it has to recognise copies of turns by itself.
        self._dry_run_marks: set[str] = set()

    def read_logs(
        self,
        paths: list[Path],
        scope_for: ScopeFor,
        progress: Progress,
        *,
        must_be_logs: bool,
        limit: int | None = None,
    ) -> None:
        """Read the logs that a user asked for, until `limit` of them have had new turns."""
        # A conversation in a database has no size of its own.
        sizes = [path.stat().st_size if path.exists() else 1 for path in paths]
        # The extra byte keeps the bar from filling before the last batch is stored.
        total = sum(sizes) + 1
        done = 0

        def show_progress(offset: int) -> None:
            progress("Reading", done + min(offset, size), total)

        for path, size in zip(paths, sizes, strict=True):
            episodes_before = self._counts.episodes
            if self._counts.logs_with_news == limit:
                self._counts.logs_left += 1
            else:
                self.read_log(
                    path,
                    scope_for,
                    must_be_log=must_be_logs,
                    detect_encoding=True,
                    on_batch=show_progress,
                )
            if self._counts.episodes > episodes_before:
                self._counts.logs_with_news += 1
            done += size
        progress("Reading", total, total)

    def read_log(
        self,
        path: Path,
        scope_for: ScopeFor,
        *,
        must_be_log: bool = True,
        detect_encoding: bool = False,
        bookmark: str = "",
        cutoff: Cutoff | None = None,
        on_batch: Callable[[int], None] = lambda _offset: None,
    ) -> str:
        """Read one log, and return its next bookmark. A failure is reported, and stops no other.

        A hook does without `detect_encoding`: a harness's own log is UTF-8, and time is short.
        """
        if path.suffix == ".zst":
            self._add_problem(
                path, "It is compressed; unpack it with `zstd -d`, and name the result."
            )
            return bookmark
        try:
            is_zip = path.suffix.lower() == ".zip"
            for file in (
                read_zipped_exports(path) if is_zip else [self._open(path, detect_encoding)]
            ):
                with file:
                    reader = LogReader(path, file, bookmark)
                    for batch in _split_into_batches(reader.read_turns(cutoff)):
                        folder = None if reader.is_export else reader.conversation.folder
                        self._send_batch(batch, scope_for(folder))
                        on_batch(reader.offset)
                    self._count_log(path, reader, must_be_log=must_be_log)
                    bookmark = reader.bookmark
        except OSError as error:
            self._add_problem(
                path, f"It cannot be read ({error.strerror}); check the file's rights."
            )
        except Unauthenticated:
            # Every other log would fail in the same way.
            raise
        except (InvalidRequest, Forbidden) as refusal:
            self._add_problem(path, str(refusal))
        return bookmark

    def report(self, warnings: Iterable[str] = ()) -> SessionsRead:
        """Return the totals so far, with these warnings after the run's own."""
        return SessionsRead(
            **vars(self._counts),
            dry_run=self._dry_run,
            proposals=tuple(self._proposals.values()),
            scopes={scope: count for scope, count in self._episodes_by_scope.items() if count},
            skipped=dict(self._skipped.most_common()),
            problems=tuple(self._problems),
            warnings=(*self._warnings, *warnings),
        )

    def _open(self, path: Path, detect_encoding: bool) -> BinaryIO:
        if opencode_database.is_conversation(path):
            return opencode_database.open_conversation(path)
        if not detect_encoding:
            return path.open("rb")
        file, note = open_json_lines(path)
        if note:
            self._warnings.append(mask_secrets(f"{path_to_text(path)}: {note}"))
        return file

    def _send_batch(self, batch: list[Turn], scope: str) -> None:
        if self._dry_run:
            batch = self._drop_copies(batch)
        added = self._send(batch, scope)
        counts = self._counts
        counts.episodes += added.episodes
        counts.already_read += added.already_read
        counts.masked += added.masked
        counts.quarantined += added.quarantined
        counts.repeats += added.repeats
        if self._dry_run:
            counts.deferred += added.deferred
        else:
            # In a real run, each reply counts all that is still deferred, from any batch.
            counts.deferred = added.deferred
        self._episodes_by_scope[scope] += added.episodes
        for proposal in added.proposals:
            # A dry run's proposals have no id, so their text shows which are repeats.
            key = proposal.id or (proposal.scope, make_fingerprint(proposal.text))
            if key in self._proposals:
                counts.repeats += 1
            else:
                self._proposals[key] = proposal

    def _drop_copies(self, batch: list[Turn]) -> list[Turn]:
        """Leave out the turns that an earlier batch of this dry run had, and count them."""
        new = [turn for turn in batch if self._dry_run_marks.isdisjoint(hash_turn_ids(turn))]
        self._dry_run_marks.update(mark for turn in batch for mark in hash_turn_ids(turn))
        self._counts.already_read += len(batch) - len(new)
        return new

    def _count_log(self, path: Path, reader: LogReader, *, must_be_log: bool) -> None:
        """Add a finished file to the report: as a log with its skipped lines, or as no log."""
        is_empty = reader.offset == 0 and not reader.is_export
        if reader.conversation.harness or is_empty:
            self._counts.logs += 1
            self._skipped += reader.skipped
            for reason, message in _LOSSES.items():
                if count := reader.skipped[reason]:
                    others = f", as were {count - 1:,} more" if count > 1 else ""
                    line = reader.first_skipped_line[reason]
                    self._add_problem(path, message.format(others=others), line)
        elif must_be_log:
            self._add_problem(
                path,
                "It is no log of a coding agent that we know, and no export of ChatGPT or Claude "
                "that has a message; for other files use `brainconnect import`.",
            )
        else:
            self._skipped[_NOT_LOGS] += 1

    def _add_problem(self, path: Path, message: str, line: int | None = None) -> None:
        self._problems.append(Remark(mask_secrets(path_to_text(path)), line, mask_secrets(message)))


def _split_into_batches(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    batch: list[Turn] = []
    size = 0
    try:
        for turn in turns:
            batch.append(turn)
            size += len(turn.text) + len(turn.log)
            if size >= _BATCH_CHARACTERS or len(batch) == _BATCH_TURNS:
                yield batch
                batch = []
                size = 0
    except InvalidRequest:
        # The turns before a file's damage still land.
        if batch:
            yield batch
        raise
    if batch:
        yield batch
