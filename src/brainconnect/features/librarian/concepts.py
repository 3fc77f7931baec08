"""Asks a model what code is for, and proposes its answers as concepts and edges.

Each file is read in pieces. A piece's proposals are stored together with a bookmark, so a run can
stop anywhere and resume. A file's sentinels are the names that the parser found in it and that the
model is expected to describe. Those that it misses are asked about once more.
"""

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
_MIN_PIECE_CHARACTERS = 500
# A reply has room for this many, and for a few other concepts.
_MAX_SENTINELS_PER_PIECE = 15


class _CodePiece(NamedTuple):
    """Lines `first` to `last` of a file, each with its number, and the sentinels in them."""

    first: int
    last: int
    code: str
    sentinel_names: list[str]


class CodeDescriber:
    """Describes the code that `learn` has just read. Its session has the librarian's role.

    An unchanged file is not sent again, even if the lens's vocabulary changes. Proposals are not
    withdrawn when their code changes or goes.
    """

    def __init__(
        self, session: Session, model: ModelClient, learned: Learned, lens: Lens | None
    ) -> None:
        self._session = session
        self._model = model
        self._learned = learned
        self._lens = lens
        self._scope_arguments: dict[str, Any] = {
            "scope": learned.scope,
            "lens": lens.name if lens else None,
        }

    def run(self, path: str, *, again: bool, progress: Progress) -> reports.DescriptionReport:
        """Describe the unfinished files under a path, or with `again` all of them."""
        learned = self._learned
        path_in_root = "/".join(Path(path).resolve().parts[len(Path(learned.root).parts) :])
        scope = self._lens.scope if self._lens else learned.scope
        report = reports.DescriptionReport(scope=scope, dry_run=learned.dry_run)
        files = sentinels(self._session, path_in_root, **self._scope_arguments)
        if learned.dry_run:
            results = self._preview(files, again)
        else:
            if again:
                files = [self._rewind(file) for file in files]
            results = self._read_files(files, report, progress)
            files = sentinels(self._session, path_in_root, **self._scope_arguments)
        _add_coverage(report, results, files)
        return report

    def _preview(self, files: list[CoveredFile], again: bool) -> dict[str, reports.DescribedFile]:
        """Return the files that a real run would send, counting what `learn` would have stored."""
        learned = self._learned
        due = {file.path for file in files if again or not file.bookmark.finished}
        due = due.union(learned.new, learned.modified).difference(learned.deleted)
        return {
            path: reports.DescribedFile(path=path, read=True)
            for path in sorted(due)
            if masked_code(self._session, learned.root, path).strip()
        }

    def _rewind(self, file: CoveredFile) -> CoveredFile:
        """Move a file's bookmark back to its start.

        That is stored, so that a run which is cut short can go on without `again`.
        """
        start = Bookmark(hash=file.bookmark.hash)
        if file.bookmark != start:
            file_concepts(self._session, file.path, start, **self._scope_arguments)
        return replace(file, bookmark=start)

    def _read_files(
        self, files: list[CoveredFile], report: reports.DescriptionReport, progress: Progress
    ) -> dict[str, reports.DescribedFile]:
        due = [file for file in files if not file.bookmark.finished]
        # Files that failed before go last, so that they cannot use up every run's calls.
        due.sort(key=lambda file: file.bookmark.failed_at)
        results = {}
        with record_stop(report):
            if due:
                self._model.check(_TASK)
            for done, file in enumerate(due, start=1):
                results[file.path] = reports.DescribedFile(path=file.path)
                try:
                    self._read_file(file, results[file.path])
                except ITEM_ERRORS as error:
                    report.failed.append(reports.FailedItem(id=file.path, error=str(error)))
                    self._mark_failed(file.path)
                progress("Reading code", done, len(due))
        return results

    def _mark_failed(self, path: str) -> None:
        for file in sentinels(self._session, path, **self._scope_arguments):
            bookmark = replace(file.bookmark, failed_at=times.now())
            file_concepts(self._session, path, bookmark, **self._scope_arguments)

    def _read_file(self, file: CoveredFile, result: reports.DescribedFile) -> None:
        """Read a file from its bookmark on, and then again wherever sentinels were missed."""
        bookmark = file.bookmark
        code = masked_code(self._session, self._learned.root, file.path, hash=bookmark.hash)
        lines = code.rstrip().split("\n") if code.strip() else []
        while bookmark.read_to < len(lines):
            piece, reply = self._ask(
                prompts.CONCEPTS, file, lines, bookmark.read_to + 1, file.sentinels
            )
            bookmark = replace(bookmark, read_to=piece.last)
            self._propose(piece, reply, bookmark, result)
        while missed := self._find_missed(file, bookmark.reread_to, len(lines)):
            piece, reply = self._ask(prompts.MISSED, file, lines, min(missed.values()), missed)
            bookmark = replace(bookmark, reread_to=piece.last)
            self._propose(piece, reply, bookmark, result)
        finished = replace(bookmark, finished=True, failed_at="")
        file_concepts(self._session, file.path, finished, **self._scope_arguments)

    def _find_missed(self, file: CoveredFile, after: int, end: int) -> dict[str, int]:
        """Return the line of each sentinel past line `after` that still has no description."""
        if not file.missing:
            return {}
        return {
            name: current.sentinels[name]
            for current in sentinels(self._session, file.path, **self._scope_arguments)
            for name in current.missing
            if after < current.sentinels[name] <= end
        }

    def _ask(
        self,
        instructions: str,
        file: CoveredFile,
        lines: list[str],
        first: int,
        sentinel_lines: dict[str, int],
    ) -> tuple[_CodePiece, prompts.Concepts]:
        """Ask about the piece that starts at line `first`, making it smaller until it fits."""
        size = self._model.settings.max_source_chars
        while True:
            piece = _cut_piece(lines, first, size, sentinel_lines)
            material = prompts.encode_data(
                **self._describe_lens(),
                file=file.path,
                code=piece.code,
                describe=piece.sentinel_names,
            )
            fullness = self._model.measure_fullness(instructions, material, prompts.Concepts)
            if fullness > 1 and size > _MIN_PIECE_CHARACTERS:
                size = max(_MIN_PIECE_CHARACTERS, int(min(size, len(piece.code)) / fullness))
                continue
            try:
                return piece, self._model.ask(_TASK, instructions, material, prompts.Concepts)
            except LengthExceeded:
                size = len(piece.code) // 2
                if size < _MIN_PIECE_CHARACTERS:
                    raise

    def _describe_lens(self) -> dict[str, object]:
        """Return the lens's purpose and vocabulary, as fields of the prompt's data."""
        vocabulary = self._lens.vocabulary if self._lens else None
        if not vocabulary:
            return {}
        return {
            "purpose": vocabulary.description,
            "types": {concept.type: concept.description for concept in vocabulary.concepts},
            "relations": {relation.rel: relation.description for relation in vocabulary.relations},
        }

    def _propose(
        self,
        piece: _CodePiece,
        reply: prompts.Concepts,
        bookmark: Bookmark,
        result: reports.DescribedFile,
    ) -> None:
        """Store one reply's proposals with the bookmark, and add their counts to `result`."""
        concepts = list(_parse_drafts(reply.concepts, DraftConcept, ("name", "type"), piece))
        edges = list(_parse_drafts(reply.edges, DraftEdge, ("source", "relation", "target"), piece))
        filed = file_concepts(
            self._session,
            result.path,
            bookmark,
            concepts=concepts,
            edges=edges,
            proposed_by=f"librarian/{self._model.name_for(_TASK)}",
            **self._scope_arguments,
        )
        result.read = True
        result.proposed += len(filed.proposed)
        result.repeats += filed.repeats
        malformed = len(reply.concepts) + len(reply.edges) - len(concepts) - len(edges)
        result.dropped += filed.dropped + malformed


def _cut_piece(
    lines: list[str], first: int, size: int, sentinel_lines: dict[str, int]
) -> _CodePiece:
    """Return numbered lines from `first` on, up to `size` characters and the cap on sentinels.

    A single line that is longer than `size` is cut.
    """
    ahead = sorted(line for line in sentinel_lines.values() if line >= first)
    end = len(lines)
    if len(ahead) > _MAX_SENTINELS_PER_PIECE:
        end = min(end, max(first, ahead[_MAX_SENTINELS_PER_PIECE] - 1))
    numbered: list[str] = []
    room = size
    for number in range(first, end + 1):
        line = f"{number} {lines[number - 1]}"[:size]
        room -= len(line) + 1
        if numbered and room < 0:
            break
        numbered.append(line)
    last = first + len(numbered) - 1
    names = [name for name, line in sentinel_lines.items() if first <= line <= last]
    return _CodePiece(first, last, "\n".join(numbered), names)


def _parse_drafts(
    items: Sequence[object],
    draft_type: Callable[..., Any],
    fields: tuple[str, ...],
    piece: _CodePiece,
) -> Iterator[Any]:
    """Yield a draft for each item of a reply that has text in these fields.

    An item that copies the prompt's example is left out. A line that is not in the piece becomes
    the piece's first.
    """
    line_numbers = {str(number): number for number in range(piece.first, piece.last + 1)}
    copied_names = {name for name in prompts.EXAMPLE_NAMES if name not in piece.code}
    for item in items:
        if not isinstance(item, dict):
            continue
        values = {field: item.get(field) for field in fields}
        if all(isinstance(value, str) and value not in copied_names for value in values.values()):
            yield draft_type(**values, line=line_numbers.get(str(item.get("line")), piece.first))


def _add_coverage(
    report: reports.DescriptionReport,
    results: dict[str, reports.DescribedFile],
    files: list[CoveredFile],
) -> None:
    """Put every file in the report, with how many of its sentinels are now described."""
    for file in files:
        result = results.setdefault(file.path, reports.DescribedFile(path=file.path))
        _set_coverage(result, len(file.sentinels), list(file.missing))
    report.files = [results[path] for path in sorted(results)]
    missing = [make_code_id(file.path, name) for file in files for name in file.missing]
    _set_coverage(report.coverage, sum(len(file.sentinels) for file in files), missing)


def _set_coverage(coverage: reports.SentinelCoverage, total: int, missing: list[str]) -> None:
    coverage.total_sentinels = total
    coverage.missing = missing
    coverage.matched_sentinels = total - len(missing)
    if missing:
        # Never round up to 100 while something is missing.
        coverage.coverage_pct = min(99, int(100 * coverage.matched_sentinels / total + 0.5))
