"""Has a model say what code is for. Each piece's drafts land with the mark that it was read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from brainconnect.core.model import times
from brainconnect.core.model.anchors import make_code_id
from brainconnect.core.model.reports import Progress
from brainconnect.core.operations.session import Session
from brainconnect.features.code.descriptions.operations import file_concepts, masked_code, sentinels
from brainconnect.features.code.descriptions.records import (
    Bookmark,
    CoveredFile,
    DraftConcept,
    DraftEdge,
)
from brainconnect.features.code.graph.records import Learned
from brainconnect.features.code.lenses.records import Lens
from brainconnect.features.librarian import prompts, reports
from brainconnect.features.librarian.model import ModelClient
from brainconnect.features.librarian.passes import ITEM_ERRORS, record_stop
from brainconnect.features.librarian.transport import LengthExceeded

_TASK = "concepts"
_SMALLEST_PIECE = 500
# A reply has room for these, and for a few concepts besides.
_SENTINELS_A_PIECE = 15


class _Piece(NamedTuple):
    first: int
    last: int
    code: str
    names: list[str]


class CodeDescriber:
    """Works on what `learn` has just read. `brain` has the librarian's role."""

    def __init__(
        self, session: Session, model: ModelClient, learned: Learned, lens: Lens | None
    ) -> None:
        self._session = session
        self._model = model
        self._learned = learned
        self._lens = lens
        self._place: dict[str, Any] = {"scope": learned.scope, "lens": lens and lens.name}

    def run(self, path: str, *, again: bool, progress: Progress) -> reports.DescriptionReport:
        learned = self._learned
        under = "/".join(Path(path).resolve().parts[len(Path(learned.root).parts) :])
        scope = self._lens.scope if self._lens else learned.scope
        report = reports.DescriptionReport(scope=scope, dry_run=learned.dry_run)
        files = sentinels(self._session, under, **self._place)
        if learned.dry_run:
            due = {one.path for one in files if again or not one.bookmark.finished}
            due = due.union(learned.new, learned.modified).difference(learned.deleted)
            sent = [
                one for one in sorted(due) if masked_code(self._session, learned.root, one).strip()
            ]
            done = {one: reports.DescribedFile(path=one, read=True) for one in sent}
        else:
            if again:
                files = [self._rewound(one) for one in files]
            done = self._read_all(files, report, progress)
            files = sentinels(self._session, under, **self._place)
        _sum_up(report, done, files)
        return report

    def _rewound(self, file: CoveredFile) -> CoveredFile:
        """Stored, so that a run that is cut short goes on without `again`."""
        start = Bookmark(hash=file.bookmark.hash)
        if file.bookmark != start:
            file_concepts(self._session, file.path, start, **self._place)
        return replace(file, bookmark=start)

    def _read_all(
        self, files: list[CoveredFile], report: reports.DescriptionReport, progress: Progress
    ) -> dict[str, reports.DescribedFile]:
        due = [one for one in files if not one.bookmark.finished]
        done = {}
        with record_stop(report):
            if due:
                self._model.check(_TASK)
            for number, file in enumerate(sorted(due, key=lambda one: one.bookmark.failed_at), 1):
                done[file.path] = told = reports.DescribedFile(path=file.path)
                try:
                    self._read(file, told)
                except ITEM_ERRORS as error:
                    report.failed.append(reports.FailedItem(id=file.path, error=str(error)))
                    for now in sentinels(self._session, file.path, **self._place):
                        failed = replace(now.bookmark, failed_at=times.now())
                        file_concepts(self._session, file.path, failed, **self._place)
                progress("Reading code", number, len(due))
        return done

    def _read(self, file: CoveredFile, told: reports.DescribedFile) -> None:
        mark = file.bookmark
        code = masked_code(self._session, self._learned.root, file.path, hash=mark.hash)
        lines = code.rstrip().split("\n") if code.strip() else []
        while mark.read_to < len(lines):
            piece, reply = self._ask(
                prompts.CONCEPTS, file, lines, mark.read_to + 1, file.sentinels
            )
            mark = replace(mark, read_to=piece.last)
            self._file(piece, reply, mark, told)
        while missed := self._missed(file, mark.reread_to, len(lines)):
            piece, reply = self._ask(prompts.MISSED, file, lines, min(missed.values()), missed)
            mark = replace(mark, reread_to=piece.last)
            self._file(piece, reply, mark, told)
        finished = replace(mark, finished=True, failed_at="")
        file_concepts(self._session, file.path, finished, **self._place)

    def _missed(self, file: CoveredFile, after: int, end: int) -> dict[str, int]:
        files = sentinels(self._session, file.path, **self._place) if file.missing else []
        lines = {name: one.sentinels[name] for one in files for name in one.missing}
        return {name: line for name, line in lines.items() if after < line <= end}

    def _ask(
        self, task: str, file: CoveredFile, lines: list[str], first: int, wanted: dict[str, int]
    ) -> tuple[_Piece, prompts.Concepts]:
        size, words = self._model.settings.max_source_chars, self._lens and self._lens.vocabulary
        while True:
            piece = _piece(lines, first, size, wanted)
            material = prompts.encode_data(
                purpose=words and words.description,
                types=words and {one.type: one.description for one in words.concepts},
                relations=words and {one.rel: one.description for one in words.relations},
                file=file.path,
                code=piece.code,
                describe=piece.names,
            )
            fullness = self._model.fullness(task, material, prompts.Concepts)
            if fullness > 1 and size > _SMALLEST_PIECE:
                size = max(_SMALLEST_PIECE, int(min(size, len(piece.code)) / fullness))
                continue
            try:
                return piece, self._model.ask(_TASK, task, material, prompts.Concepts)
            except LengthExceeded:
                if (size := len(piece.code) // 2) < _SMALLEST_PIECE:
                    raise

    def _file(
        self, piece: _Piece, reply: prompts.Concepts, mark: Bookmark, told: reports.DescribedFile
    ) -> None:
        concepts = list(_drafts(reply.concepts, DraftConcept, ("name", "type"), piece))
        edges = list(_drafts(reply.edges, DraftEdge, ("source", "relation", "target"), piece))
        filed = file_concepts(
            self._session,
            told.path,
            mark,
            concepts=concepts,
            edges=edges,
            proposed_by=f"librarian/{self._model.name(_TASK)}",
            **self._place,
        )
        told.read = True
        told.proposed += len(filed.proposed)
        told.repeats += filed.repeats
        told.dropped += filed.dropped + len(reply.concepts + reply.edges) - len(concepts + edges)


def _piece(lines: list[str], first: int, size: int, wanted: dict[str, int]) -> _Piece:
    """Numbered lines from `first` on. One that is longer than a piece is cut."""
    ahead = sorted(line for line in wanted.values() if line >= first)[_SENTINELS_A_PIECE:]
    end = min(len(lines), max(first, ahead[0] - 1)) if ahead else len(lines)
    taken, room = list[str](), size
    for number in range(first, end + 1):
        line = f"{number} {lines[number - 1]}"[:size]
        room -= len(line) + 1
        if taken and room < 0:
            break
        taken.append(line)
    last = first + len(taken) - 1
    names = [name for name, line in wanted.items() if first <= line <= last]
    return _Piece(first, last, "\n".join(taken), names)


def _drafts(
    items: Sequence[object], make: Callable[..., Any], fields: tuple[str, ...], piece: _Piece
) -> Iterator[Any]:
    for item in items:
        if not (isinstance(item, dict) and all(isinstance(item.get(f), str) for f in fields)):
            continue
        words = {field: item[field] for field in fields}
        if any(word in prompts.EXAMPLE_NAMES and word not in piece.code for word in words.values()):
            continue
        numbers = {str(number): number for number in range(piece.first, piece.last + 1)}
        yield make(**words, line=numbers.get(str(item.get("line")), piece.first))


def _sum_up(
    report: reports.DescriptionReport,
    done: dict[str, reports.DescribedFile],
    files: list[CoveredFile],
) -> None:
    for file in files:
        told = done.setdefault(file.path, reports.DescribedFile(path=file.path))
        _cover(told, len(file.sentinels), list(file.missing))
    report.files = [done[path] for path in sorted(done)]
    missing = [make_code_id(one.path, name) for one in files for name in one.missing]
    _cover(report.coverage, sum(len(one.sentinels) for one in files), missing)


def _cover(coverage: reports.SentinelCoverage, total: int, missing: list[str]) -> None:
    coverage.total_sentinels, coverage.missing = total, missing
    coverage.matched_sentinels = total - len(missing)
    if missing:
        coverage.coverage_pct = min(99, int(100 * coverage.matched_sentinels / total + 0.5))
