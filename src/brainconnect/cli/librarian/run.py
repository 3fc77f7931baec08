"""What a run of `brainconnect-librarian` works with, and under whose rights."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import click

from brainconnect.core import config
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations.session import Session, set_interface
from brainconnect.core.terminal.command import get_chosen_home, open_session
from brainconnect.core.terminal.output import progress_bars, warn
from brainconnect.features.admin.commands import housekeeping
from brainconnect.features.librarian import passes, reports
from brainconnect.features.librarian.model import ModelClient
from brainconnect.features.librarian.passes import Librarian
from brainconnect.features.sources.operations.extract import gate, sources
from brainconnect.features.wiki.operations import render


class LibrarianRun:
    """The settings, the model and the two sessions of one run of the program.

    The passes use `session`, which never has a reviewer's rights. The gate and the wiki, in which
    no model has a say, use `person`.
    """

    def __init__(self) -> None:
        self.settings: Settings = config.load(get_chosen_home(), None)
        self.session: Session = click.get_current_context().with_resource(
            set_interface("librarian", Session(get_chosen_home(), role="librarian"))
        )
        self.model = ModelClient(self.settings.librarian)

    @cached_property
    def person(self) -> Session:
        """The session of the person who gave the command, opened on first use."""
        return open_session()

    @contextmanager
    def open_librarian(self, *tasks: str, wait: float = 0) -> Iterator[Librarian]:
        """Take the librarian's lock, check the models for these tasks, and yield the passes."""
        with passes.hold_librarian_lock(self.settings.home, wait), progress_bars() as progress:
            if tasks:
                self.model.check(*tasks)
            yield Librarian(self.session, self.model, progress)

    def list_waiting_sources(self) -> list[int]:
        """Return the ids of the sources to extract, with those that failed before last.

        A problem's text starts with its time, so sorting by it also makes the failed take turns.
        """
        waiting = sorted(sources(self.session), key=lambda source: source.problem or "")
        return [source.id for source in waiting]

    def extract(self, source_ids: list[int], wait: float = 0) -> reports.ExtractionReport:
        """Draft facts from sources, and then run the gate and render the wiki."""
        if not source_ids:
            return reports.ExtractionReport()
        with self.open_librarian("extract", wait=wait) as librarian:
            report = self.apply_gate(librarian.extract(source_ids))
            self._render_wiki(report)
            return report

    def apply_gate(self, report: reports.ExtractionReport) -> reports.ExtractionReport:
        """Run the gate if it is automatic, and return the report with the gate's counts added."""
        if self.settings.gate.auto and report.processed:
            outcome = gate(self.person)
            report.gate_promoted = len(outcome.promoted)
            report.gate_held = len(outcome.held)
        return report

    def _render_wiki(self, report: reports.ExtractionReport) -> None:
        if report.processed and not housekeeping.skip_if_wiki_is_remote(self.settings):
            try:
                report.pages_rendered = len(render(self.person).rendered)
            except BrainError as error:
                warn([f"The drafts are kept, but the wiki was not rendered. {error}"])
