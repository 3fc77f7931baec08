"""One run over some logs: sends their turns in batches, and adds up what became of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from brainconnect.core.model.errors import Forbidden, InvalidRequest, Unauthenticated
from brainconnect.core.model.repeats import make_fingerprint
from brainconnect.core.model.reports import Progress, Remark
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import path_to_text
from brainconnect.features.importing.documents import open_json_lines
from brainconnect.features.transcripts.episodes import marks_of
from brainconnect.features.transcripts.log_reader import DAMAGED, TOO_LARGE, TOO_LONG, Horizon, Log
from brainconnect.features.transcripts.records import SessionsRead, Statement, Turn, TurnsAdded

# JSON may spell a character in twelve bytes, and a batch must fit in one request.
_BATCH_CHARACTERS = 200_000
_BATCH_TURNS = 300
_NOT_LOGS = "files that are not logs"
# The reasons to skip a line by which something that was said may be lost.
_LOSSES = {
    DAMAGED: "This line is no JSON record in UTF-8 and was skipped{others}; the rest was read.",
    TOO_LARGE: f"This line was skipped{{others}}: {TOO_LARGE} are refused. The rest was read.",
    TOO_LONG: f"This line was skipped{{others}}: {TOO_LONG} are refused. The rest was read. To "
    "keep its text, save it as a file for `brainconnect add`.",
}


class Run:
    def __init__(
        self, send: Callable[[list[Turn], str], TurnsAdded], *, dry_run: bool = False
    ) -> None:
        self._send, self._dry_run = send, dry_run
        self._counts: Counter[str] = Counter()
        self._scopes: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._proposals: dict[object, Statement] = {}
        self._problems: list[Remark] = []
        self._notes: list[str] = []
        # A dry run stores nothing by which the ledger could know a copy.
        self._foreseen: set[str] = set()

    def read_all(
        self,
        paths: list[Path],
        scope_of: Callable[[str], str],
        progress: Progress,
        *,
        named: bool,
        limit: int | None = None,
    ) -> None:
        """Only a log that has new turns counts towards the `limit`."""
        sizes = [path.stat().st_size if path.exists() else 0 for path in paths]
        done, total = 0, sum(sizes) + 1

        def advance(offset: int) -> None:
            progress("Reading", min(done + offset, total - 1), total)

        for path, size in zip(paths, sizes, strict=True):
            before = self._counts["episodes"]
            if self._counts["logs_with_news"] == limit:
                self._counts["logs_left"] += 1
            else:
                self.read(path, scope_of, named=named, is_users_file=True, advance=advance)
            self._counts["logs_with_news"] += self._counts["episodes"] > before
            done += size
        progress("Reading", total, total)

    def read(
        self,
        path: Path,
        scope_of: Callable[[str], str],
        *,
        named: bool = True,
        is_users_file: bool = False,
        bookmark: str = "",
        horizon: Horizon | None = None,
        advance: Callable[[int], None] = lambda _offset: None,
    ) -> str:
        """Returns the next bookmark. A log that cannot be read is a problem, and stops no other."""
        if path.suffix == ".zst":
            self._problem(path, "It is compressed; unpack it with `zstd -d`, and name the result.")
            return bookmark
        try:
            # A hook follows the harness's own log, which is UTF-8, and has no time to spare.
            file, note = open_json_lines(path) if is_users_file else (path.open("rb"), None)
            if note:
                self._notes.append(mask_secrets(f"{path_to_text(path)}: {note}"))
            with file:
                log = Log(path, file, bookmark)
                for batch in _batches(log.turns(horizon)):
                    self._add(batch, scope_of(log.conversation.folder))
                    advance(log.offset)
                self._close(path, log, named=named)
                return log.bookmark
        except OSError as error:
            self._problem(path, f"It cannot be read ({error.strerror}); check the file's rights.")
        except Unauthenticated:
            raise
        except (InvalidRequest, Forbidden) as refusal:
            self._problem(path, str(refusal))
        return bookmark

    def report(self, warnings: Iterable[str] = ()) -> SessionsRead:
        names = "logs episodes already_read masked quarantined repeats deferred".split()
        names += ["logs_with_news", "logs_left"]
        return SessionsRead(
            **{name: self._counts[name] for name in names},
            dry_run=self._dry_run,
            proposals=tuple(self._proposals.values()),
            scopes=dict(+self._scopes),
            skipped=dict(self._skipped.most_common()),
            problems=tuple(self._problems),
            warnings=(*self._notes, *warnings),
        )

    def _add(self, batch: list[Turn], scope: str) -> None:
        counts = self._counts
        if self._dry_run:
            fresh = [turn for turn in batch if self._foreseen.isdisjoint(marks_of(turn))]
            self._foreseen.update(mark for turn in batch for mark in marks_of(turn))
            counts["already_read"] += len(batch) - len(fresh)
            batch = fresh
        added = self._send(batch, scope)
        for name in ("episodes", "already_read", "masked", "quarantined", "repeats"):
            counts[name] += getattr(added, name)
        # A real run is told of all that is still deferred, and not only of this batch's.
        counts["deferred"] = added.deferred + (counts["deferred"] if self._dry_run else 0)
        self._scopes[scope] += added.episodes
        for one in added.proposals:
            key = one.id or (one.scope, make_fingerprint(one.text))
            counts["repeats"] += key in self._proposals
            self._proposals.setdefault(key, one)

    def _close(self, path: Path, log: Log, *, named: bool) -> None:
        if log.conversation.harness or not log.offset:
            self._counts["logs"] += 1
            self._skipped += log.skipped
            for reason, message in _LOSSES.items():
                if count := log.skipped[reason]:
                    others = f", as were {count - 1:,} more" if count > 1 else ""
                    self._problem(path, message.format(others=others), log.first_lines[reason])
        elif named:
            self._problem(
                path,
                "It is no Claude Code or Codex log, which have one JSON record a line; "
                "for other files use `brainconnect import`.",
            )
        else:
            self._skipped[_NOT_LOGS] += 1

    def _problem(self, path: Path, message: str, line: int | None = None) -> None:
        self._problems.append(Remark(mask_secrets(path_to_text(path)), line, mask_secrets(message)))


def _batches(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    batch, size = list[Turn](), 0
    for turn in turns:
        batch.append(turn)
        size += len(turn.text) + len(turn.log)
        if size >= _BATCH_CHARACTERS or len(batch) == _BATCH_TURNS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
