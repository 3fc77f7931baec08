"""The librarian's passes. Each stores as it goes, so it can stop anywhere and resume."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from brainconnect.core.config.settings import LIBRARIAN_LAST_RUN_FILE
from brainconnect.core.model.display import take_start
from brainconnect.core.model.errors import BrainError, InvalidRequest, SafetyRefused, StateConflict
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.results import Candidate
from brainconnect.core.operations.session import Session
from brainconnect.core.system.locks import one_at_a_time
from brainconnect.features.curation.operations import curate
from brainconnect.features.librarian import operations, prompts, reports
from brainconnect.features.librarian.model import CallLimitReached, ModelClient
from brainconnect.features.librarian.operations import (
    adjudicate_by_rule,
    advise,
    advise_on_contradiction,
    advise_on_escalation,
    save_writeup,
    to_adjudicate,
    to_triage,
    triage,
    triage_by_rule,
)
from brainconnect.features.librarian.transport import LengthExceeded, RunStopped, UnusableReply
from brainconnect.features.sources.operations import extract
from brainconnect.features.sources.operations.extract import file_claims, next_piece, note_problem
from brainconnect.features.sources.records import Piece

# What one item can fail by, without a say on the next.
ITEM_ERRORS = (UnusableReply, InvalidRequest, StateConflict, SafetyRefused)
_FAULTS_IN_A_SOURCE = 3
_SHORTEST_PART, _TITLE_CHARACTERS = 200, 120
_BREAKS = (re.compile(r"[.!?։।።]\s|[。\n]"), re.compile(r"\s"))
_RATED = 100
_SHOWN_CHARACTERS = 2_000
_REASON_CHARACTERS = 600


class Librarian:
    """`brain` has the librarian's role, which can propose and advise, and cannot decide."""

    def __init__(self, session: Session, model: ModelClient, progress: Progress) -> None:
        self._session = session
        self._model = model
        self._progress = progress

    def extract(self, source_ids: Sequence[int]) -> reports.ExtractionReport:
        report = reports.ExtractionReport()
        with record_stop(report):
            for source_id in source_ids:
                done = reports.ProcessedSource(source_id=source_id)
                try:
                    self._read(done)
                    report.processed.append(done)
                except BrainError as error:
                    # What landed before it failed is in the queue, and is told.
                    report.processed += [done] * bool(done.claims or done.dropped)
                    # A person may reject or replace a source while it is being read.
                    if isinstance(error, StateConflict):
                        continue
                    if not isinstance(error, CallLimitReached):
                        note_problem(self._session, source_id, str(error))
                    if not isinstance(error, ITEM_ERRORS):
                        raise
                    failure = reports.FailedSource(source_id=source_id, error=str(error))
                    report.failed.append(failure)
        return report

    def triage(self, *, again: bool) -> reports.TriageReport:
        by_rule = triage_by_rule(self._session, again=again)
        report = reports.TriageReport(deterministic=by_rule, triaged=by_rule)
        counts = triage(self._session)
        total = sum(vars(counts).values()) if again else counts.untriaged
        with record_stop(report):
            for done, one in enumerate(_paged(partial(to_triage, self._session), again), start=1):
                with _noting(report, one.ref):
                    near = (*one.conflicts, *one.duplicates, *one.related)
                    self._advise(
                        one.id,
                        prompts.TRIAGE,
                        prompts.Verdict,
                        proposal=_about(one),
                        trusted_facts=[take_start(fact.text, _REASON_CHARACTERS) for fact in near],
                        conflicts=[fact.reason for fact in one.conflicts],
                    )
                    report.triaged += 1
                self._progress("Triage", done, max(done, total))
        return report

    def rate(self) -> reports.RatingReport:
        """Score and reword the trusted facts that `curate` finds vague."""
        report = reports.RatingReport()
        vague = [
            one
            for one in curate(self._session, only="vague", limit=_RATED).findings
            if one.quality is None
        ]
        with record_stop(report):
            for done, one in enumerate(vague, start=1):
                with _noting(report, one.id):
                    self._advise(
                        one.id,
                        prompts.RATE,
                        prompts.Rating,
                        fact=take_start(one.text, _SHOWN_CHARACTERS),
                    )
                    report.rated += 1
                self._progress("Rating", done, len(vague))
        return report

    def adjudicate(self, *, again: bool) -> reports.AdjudicationReport:
        session, task = self._session, "adjudicate"
        by_rule = adjudicate_by_rule(session, again=again)
        report = reports.AdjudicationReport(deterministic=by_rule, proposed=by_rule)
        cases = list(_paged(partial(to_adjudicate, session), again))
        escalations = [one for one in operations.escalations(session) if again or not one.proposal]
        total = len(cases) + len(escalations)
        with record_stop(report):
            for done, case in enumerate(cases, start=1):
                with _noting(report, f"contradiction_{case.id}"):
                    sides = {"first": _about(case.first), "second": _about(case.second)}
                    ruling = self._model.ask_about(
                        task, prompts.ADJUDICATE, prompts.Ruling, **sides
                    )
                    advise_on_contradiction(
                        session,
                        case.id,
                        keep={"first": case.first.id, "second": case.second.id}.get(ruling.keep),
                        reason=take_start(ruling.reason, _REASON_CHARACTERS),
                        adviser=self._model.name(task),
                    )
                    report.proposed += 1
                self._progress("Adjudicating", done, total)
            for done, one in enumerate(escalations, start=len(cases) + 1):
                with _noting(report, f"escalation_{one.id}"):
                    source = extract.source(session, one.source_id)
                    about = {"title": source.title, "summary": source.summary, "why": one.reason}
                    step = self._model.ask_about(task, prompts.ESCALATE, prompts.NextStep, **about)
                    advise_on_escalation(
                        session, one.id, take_start(step.proposal, _REASON_CHARACTERS)
                    )
                    report.proposed += 1
                self._progress("Adjudicating", done, total)
        return report

    def synthesize(self, *, skills: bool) -> reports.SynthesisReport:
        report, task = reports.SynthesisReport(), "synthesize"
        topics = operations.topics(self._session, skills=skills)
        with record_stop(report):
            for done, topic in enumerate(topics, start=1):
                with _noting(report, topic.name):
                    instructions = prompts.SYNTHESIZE[topic.kind]
                    prose = self._model.ask_about(
                        task, instructions, prompts.Prose, topic=topic.name, facts=topic.facts
                    )
                    save_writeup(
                        self._session,
                        topic.kind,
                        topic.name,
                        topic.claims,
                        prose.body,
                        description=take_start(prose.description, 200),
                        model=self._model.name(task),
                    )
                    report.pages += topic.kind == "page"
                    report.skills += topic.kind == "skill"
                self._progress("Writing", done, len(topics))
        return report

    def _read(self, done: reports.ProcessedSource) -> None:
        """A piece that gets no usable reply stays unread, and does not hold up those after it."""
        size, total, after = self._model.settings.max_source_chars, 0, None
        faults: list[UnusableReply] = []
        stage = f"Reading source_{done.source_id}"
        while piece := self._fitting_piece(done.source_id, size, after):
            total = total or piece.unread
            self._progress(stage, total - piece.unread, total)
            try:
                self._file(piece, done)
            except UnusableReply as fault:
                if isinstance(fault, LengthExceeded) and piece.first != piece.last:
                    size = len(piece.text) // 2
                    continue
                after, faults = piece.last, [*faults, fault]
                if len(faults) == _FAULTS_IN_A_SOURCE:
                    break
        if total:
            self._progress(stage, total, total)
        if faults:
            raise faults[0]

    def _fitting_piece(self, source_id: int, size: int, after: int | None) -> Piece | None:
        """As many of the next passages as fit the context, and at least one."""
        while piece := next_piece(self._session, source_id, max_chars=size, after=after):
            fullness = self._fullness(piece, piece.text)
            if fullness <= 1 or piece.first == piece.last:
                break
            size = max(1, int(min(size, len(piece.text)) / fullness))
        return piece

    def _fullness(self, piece: Piece, text: str) -> float:
        return self._model.fullness(prompts.EXTRACT, _titled(piece, text), prompts.Extracted)

    def _draft(self, piece: Piece, text: str) -> list[prompts.Extracted]:
        """Ask about a piece's text. A single passage that is too long is asked about in halves."""
        can_halve = piece.first == piece.last and len(text) >= 2 * _SHORTEST_PART
        if not (can_halve and self._fullness(piece, text) > 1):
            try:
                material = _titled(piece, text)
                return [self._model.ask("extract", prompts.EXTRACT, material, prompts.Extracted)]
            except LengthExceeded:
                if not can_halve:
                    raise
        return [reply for half in _halves(text) for reply in self._draft(piece, half)]

    def _file(self, piece: Piece, done: reports.ProcessedSource) -> None:
        replies = self._draft(piece, piece.text)
        filed = file_claims(
            self._session,
            piece.source_id,
            {
                "source_id": piece.source_id,
                "claims": [claim for reply in replies for claim in reply.claims],
                "summary": take_start(replies[0].summary or "", _REASON_CHARACTERS),
                "low_confidence": any(reply.low_confidence for reply in replies),
            },
            first=piece.first,
            last=piece.last,
            proposed_by=f"librarian/{self._model.name('extract')}",
        )
        done.claims += len(filed.claims)
        done.repeats += len(filed.repeats)
        done.dropped += len(filed.dropped)
        done.escalated |= filed.escalated

    def _advise(
        self, ref: int | str, instructions: str, shape: type[prompts.Verdict], **data: object
    ) -> None:
        verdict = self._model.ask_about("triage", instructions, shape, **data)
        advise(
            self._session,
            ref,
            verdict.recommendation,
            reason=take_start(verdict.reason, _REASON_CHARACTERS),
            confidence=verdict.confidence,
            quality=verdict.quality,
            wording=take_start(verdict.wording or "", _REASON_CHARACTERS),
            adviser=self._model.name("triage"),
        )


def _titled(piece: Piece, text: str) -> str:
    return f"Title: {take_start(piece.title, _TITLE_CHARACTERS)}\n\n{text}"


def _halves(text: str) -> tuple[str, str]:
    """Cut near the middle: after a sentence if one ends there, or else after a word."""
    middle = cut = len(text) // 2
    for pattern in _BREAKS:
        if ends := [one.end() for one in pattern.finditer(text, middle // 2, middle * 3 // 2)]:
            cut = min(ends, key=lambda end: abs(end - middle))
            break
    return text[:cut], text[cut:]


def _about(entry: Candidate) -> dict[str, object]:
    return {
        "text": take_start(entry.text, _SHOWN_CHARACTERS),
        "scope": entry.scope,
        "since": (entry.valid_from or entry.created_at)[:10],
        "evidence": [one.quote_or_pointer for one in entry.sources[:3] if one.quote_or_pointer],
    }


def _paged(fetch: Callable[..., Sequence[Any]], again: bool) -> Iterator[Any]:
    after = 0
    while page := fetch(again=again, after=after):
        yield from page
        after = page[-1].id


@contextmanager
def record_stop(report: reports.PassReport) -> Iterator[None]:
    try:
        yield
    except RunStopped as error:
        report.stopped, report.capped = str(error), isinstance(error, CallLimitReached)


@contextmanager
def _noting(report: reports.AdviceReport, what: str) -> Iterator[None]:
    try:
        yield
    except ITEM_ERRORS as error:
        report.failed.append(reports.FailedItem(id=what, error=str(error)))


class LibrarianBusy(StateConflict):
    """Another librarian has the turn."""


@contextmanager
def hold_librarian_lock(home: Path, wait: float = 0) -> Iterator[None]:
    """Hold the librarian's lock, or raise `AtWork` if it is not free within `wait` seconds."""
    busy = LibrarianBusy(f"Another librarian is at work on {home}; let it finish.")
    with one_at_a_time(home, "librarian", if_busy=busy, wait_seconds=wait):
        (home / "run" / LIBRARIAN_LAST_RUN_FILE).touch()
        yield
