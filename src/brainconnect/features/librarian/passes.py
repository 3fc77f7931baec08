"""The librarian's passes: extract, triage, rate, adjudicate and synthesize.

Each stores its results as it goes, so it can stop anywhere and resume.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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
from brainconnect.features.librarian.records import Case, Topic
from brainconnect.features.librarian.transport import LengthExceeded, RunStopped, UnusableReply
from brainconnect.features.sources.operations import extract
from brainconnect.features.sources.records import Escalation, Piece

# Errors that fail one item, and let a pass go on to the next.
ITEM_ERRORS = (UnusableReply, InvalidRequest, StateConflict, SafetyRefused)
_MAX_FAILED_PIECES = 3
_MIN_HALF_CHARACTERS = 200
_MAX_TITLE_CHARACTERS = 120
# Where a long passage may be cut, the best first: after a sentence, or after a word.
_CUT_POINTS = (re.compile(r"[.!?։।።]\s|[。\n]"), re.compile(r"\s"))
_MAX_RATED_FACTS = 100
_MAX_ENTRY_CHARACTERS = 2_000
_MAX_NOTE_CHARACTERS = 600


class LibrarianBusy(StateConflict):
    """Another librarian holds the lock."""


class Librarian:
    """Runs the passes. Its session has the librarian's role, which proposes and advises only."""

    def __init__(self, session: Session, model: ModelClient, progress: Progress) -> None:
        self._session = session
        self._model = model
        self._progress = progress

    def extract(self, source_ids: Sequence[int]) -> reports.ExtractionReport:
        """Draft facts from the unread passages of these sources."""
        report = reports.ExtractionReport()
        with record_stop(report):
            for source_id in source_ids:
                result = reports.ProcessedSource(source_id=source_id)
                try:
                    self._extract_source(result)
                    report.processed.append(result)
                except BrainError as error:
                    # What was filed before the failure is in the queue, so report it.
                    if result.claims or result.dropped:
                        report.processed.append(result)
                    # A person may reject or replace a source while it is being read.
                    if isinstance(error, StateConflict):
                        continue
                    if not isinstance(error, CallLimitReached):
                        extract.note_problem(self._session, source_id, str(error))
                    if not isinstance(error, ITEM_ERRORS):
                        raise
                    failure = reports.FailedSource(source_id=source_id, error=str(error))
                    report.failed.append(failure)
        return report

    def triage(self, *, again: bool) -> reports.TriageReport:
        """Advise on proposals: by rule where one applies, and otherwise by asking the model."""
        by_rule = operations.triage_by_rule(self._session, again=again)
        report = reports.TriageReport(deterministic=by_rule, triaged=by_rule)
        counts = operations.triage(self._session)
        total = sum(vars(counts).values()) if again else counts.untriaged
        proposals = _fetch_all_pages(operations.to_triage, self._session, again)
        with record_stop(report):
            for done, proposal in enumerate(proposals, start=1):
                with _record_failure(report, proposal.ref):
                    self._advise_on_proposal(proposal)
                    report.triaged += 1
                self._progress("Triage", done, max(done, total))
        return report

    def rate(self) -> reports.RatingReport:
        """Score the trusted facts that `curate` finds vague, and suggest better wording."""
        report = reports.RatingReport()
        vague = curate(self._session, only="vague", limit=_MAX_RATED_FACTS).findings
        unrated = [finding for finding in vague if finding.quality is None]
        with record_stop(report):
            for done, finding in enumerate(unrated, start=1):
                with _record_failure(report, finding.id):
                    fact = take_start(finding.text, _MAX_ENTRY_CHARACTERS)
                    self._advise(finding.id, prompts.RATE, prompts.Rating, fact=fact)
                    report.rated += 1
                self._progress("Rating", done, len(unrated))
        return report

    def adjudicate(self, *, again: bool) -> reports.AdjudicationReport:
        """Advise on the open contradictions, and then on the open escalations."""
        by_rule = operations.adjudicate_by_rule(self._session, again=again)
        report = reports.AdjudicationReport(deterministic=by_rule, proposed=by_rule)
        cases = list(_fetch_all_pages(operations.to_adjudicate, self._session, again))
        escalations = [
            escalation
            for escalation in operations.escalations(self._session)
            if again or not escalation.proposal
        ]
        total = len(cases) + len(escalations)
        with record_stop(report):
            for done, case in enumerate(cases, start=1):
                with _record_failure(report, f"contradiction_{case.id}"):
                    self._advise_on_contradiction(case)
                    report.proposed += 1
                self._progress("Adjudicating", done, total)
            for done, escalation in enumerate(escalations, start=len(cases) + 1):
                with _record_failure(report, f"escalation_{escalation.id}"):
                    self._advise_on_escalation(escalation)
                    report.proposed += 1
                self._progress("Adjudicating", done, total)
        return report

    def synthesize(self, *, skills: bool) -> reports.SynthesisReport:
        """Draft a wiki page, and with `skills` a skill, for each topic that is due one."""
        report = reports.SynthesisReport()
        topics = operations.topics(self._session, skills=skills)
        with record_stop(report):
            for done, topic in enumerate(topics, start=1):
                with _record_failure(report, topic.name):
                    self._write_up(topic)
                    if topic.kind == "page":
                        report.pages += 1
                    else:
                        report.skills += 1
                self._progress("Writing", done, len(topics))
        return report

    def _extract_source(self, result: reports.ProcessedSource) -> None:
        """Read a source piece by piece, and add the counts to `result`.

        A piece that gets no usable reply stays unread, and does not hold up those after it. The
        first such error is raised at the end.
        """
        size = self._model.settings.max_source_chars
        total = 0
        after = None
        errors: list[UnusableReply] = []
        stage = f"Reading source_{result.source_id}"
        while piece := self._fetch_fitting_piece(result.source_id, size, after):
            total = total or piece.unread
            self._progress(stage, total - piece.unread, total)
            try:
                self._extract_piece(piece, result)
            except UnusableReply as error:
                if isinstance(error, LengthExceeded) and piece.first != piece.last:
                    size = len(piece.text) // 2
                    continue
                after = piece.last
                errors.append(error)
                if len(errors) == _MAX_FAILED_PIECES:
                    break
        if total:
            self._progress(stage, total, total)
        if errors:
            raise errors[0]

    def _fetch_fitting_piece(self, source_id: int, size: int, after: int | None) -> Piece | None:
        """Return as many of the next passages as fit the context, and at least one."""
        while piece := extract.next_piece(self._session, source_id, max_chars=size, after=after):
            fullness = self._measure_fullness(piece, piece.text)
            if fullness <= 1 or piece.first == piece.last:
                break
            size = max(1, int(min(size, len(piece.text)) / fullness))
        return piece

    def _measure_fullness(self, piece: Piece, text: str) -> float:
        return self._model.measure_fullness(
            prompts.EXTRACT, _add_title(piece, text), prompts.Extracted
        )

    def _ask_for_claims(self, piece: Piece, text: str) -> list[prompts.Extracted]:
        """Ask about a piece's text. A single passage that is too long is asked about in halves."""
        can_halve = piece.first == piece.last and len(text) >= 2 * _MIN_HALF_CHARACTERS
        must_halve = can_halve and self._measure_fullness(piece, text) > 1
        if not must_halve:
            try:
                material = _add_title(piece, text)
                return [self._model.ask("extract", prompts.EXTRACT, material, prompts.Extracted)]
            except LengthExceeded:
                if not can_halve:
                    raise
        return [reply for half in _cut_in_half(text) for reply in self._ask_for_claims(piece, half)]

    def _extract_piece(self, piece: Piece, result: reports.ProcessedSource) -> None:
        """Ask for a piece's claims and file them, and add the counts to `result`."""
        replies = self._ask_for_claims(piece, piece.text)
        filed = extract.file_claims(
            self._session,
            piece.source_id,
            {
                "source_id": piece.source_id,
                "claims": [claim for reply in replies for claim in reply.claims],
                "summary": take_start(replies[0].summary or "", _MAX_NOTE_CHARACTERS),
                "low_confidence": any(reply.low_confidence for reply in replies),
            },
            first=piece.first,
            last=piece.last,
            proposed_by=f"librarian/{self._model.name_for('extract')}",
        )
        result.claims += len(filed.claims)
        result.repeats += len(filed.repeats)
        result.dropped += len(filed.dropped)
        result.escalated |= filed.escalated

    def _advise_on_proposal(self, proposal: Candidate) -> None:
        nearby = (*proposal.conflicts, *proposal.duplicates, *proposal.related)
        self._advise(
            proposal.id,
            prompts.TRIAGE,
            prompts.Verdict,
            proposal=_describe_entry(proposal),
            trusted_facts=[take_start(fact.text, _MAX_NOTE_CHARACTERS) for fact in nearby],
            conflicts=[fact.reason for fact in proposal.conflicts],
        )

    def _advise_on_contradiction(self, case: Case) -> None:
        sides = {"first": _describe_entry(case.first), "second": _describe_entry(case.second)}
        ruling = self._model.ask_about("adjudicate", prompts.ADJUDICATE, prompts.Ruling, **sides)
        id_to_keep = {"first": case.first.id, "second": case.second.id, "both": None}
        operations.advise_on_contradiction(
            self._session,
            case.id,
            keep=id_to_keep[ruling.keep],
            reason=take_start(ruling.reason, _MAX_NOTE_CHARACTERS),
            adviser=self._model.name_for("adjudicate"),
        )

    def _advise_on_escalation(self, escalation: Escalation) -> None:
        source = extract.source(self._session, escalation.source_id)
        data = {"title": source.title, "summary": source.summary, "why": escalation.reason}
        step = self._model.ask_about("adjudicate", prompts.ESCALATE, prompts.NextStep, **data)
        proposal = take_start(step.proposal, _MAX_NOTE_CHARACTERS)
        operations.advise_on_escalation(self._session, escalation.id, proposal)

    def _write_up(self, topic: Topic) -> None:
        instructions = prompts.SYNTHESIZE[topic.kind]
        prose = self._model.ask_about(
            "synthesize", instructions, prompts.Prose, topic=topic.name, facts=topic.facts
        )
        operations.save_writeup(
            self._session,
            topic.kind,
            topic.name,
            topic.claims,
            prose.body,
            description=take_start(prose.description, 200),
            model=self._model.name_for("synthesize"),
        )

    def _advise(
        self, ref: int | str, instructions: str, reply_type: type[prompts.Verdict], **data: object
    ) -> None:
        """Ask for a verdict on an entry, and store it as advice."""
        verdict = self._model.ask_about("triage", instructions, reply_type, **data)
        operations.advise(
            self._session,
            ref,
            verdict.recommendation,
            reason=take_start(verdict.reason, _MAX_NOTE_CHARACTERS),
            confidence=verdict.confidence,
            quality=verdict.quality,
            wording=take_start(verdict.wording or "", _MAX_NOTE_CHARACTERS),
            adviser=self._model.name_for("triage"),
        )


@contextmanager
def hold_librarian_lock(home: Path, wait: float = 0) -> Iterator[None]:
    """Hold a home's librarian lock, or raise `LibrarianBusy` after waiting `wait` seconds."""
    busy = LibrarianBusy(f"Another librarian is at work on {home}; let it finish.")
    with one_at_a_time(home, "librarian", if_busy=busy, wait_seconds=wait):
        (home / "run" / LIBRARIAN_LAST_RUN_FILE).touch()
        yield


@contextmanager
def record_stop(report: reports.PassReport) -> Iterator[None]:
    """End a pass quietly if no further call can succeed, and put the reason in its report."""
    try:
        yield
    except RunStopped as error:
        report.stopped = str(error)
        report.capped = isinstance(error, CallLimitReached)


@contextmanager
def _record_failure(report: reports.AdviceReport, item_id: str) -> Iterator[None]:
    """Put one item's failure in the report, so that the pass can go on to the next."""
    try:
        yield
    except ITEM_ERRORS as error:
        report.failed.append(reports.FailedItem(id=item_id, error=str(error)))


def _fetch_all_pages(
    operation: Callable[..., Sequence[Any]], session: Session, again: bool
) -> Iterator[Any]:
    after = 0
    while page := operation(session, again=again, after=after):
        yield from page
        after = page[-1].id


def _describe_entry(entry: Candidate) -> dict[str, object]:
    """Return what the model is told about an entry."""
    return {
        "text": take_start(entry.text, _MAX_ENTRY_CHARACTERS),
        "scope": entry.scope,
        "since": (entry.valid_from or entry.created_at)[:10],
        "evidence": [
            cited.quote_or_pointer for cited in entry.sources[:3] if cited.quote_or_pointer
        ],
    }


def _add_title(piece: Piece, text: str) -> str:
    return f"Title: {take_start(piece.title, _MAX_TITLE_CHARACTERS)}\n\n{text}"


def _cut_in_half(text: str) -> tuple[str, str]:
    """Cut near the middle: after a sentence if one ends there, or else after a word."""
    middle = cut = len(text) // 2
    for pattern in _CUT_POINTS:
        if ends := [match.end() for match in pattern.finditer(text, middle // 2, middle * 3 // 2)]:
            cut = min(ends, key=lambda end: abs(end - middle))
            break
    return text[:cut], text[cut:]
