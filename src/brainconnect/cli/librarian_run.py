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
    """One run of the command. The passes never get a reviewer's rights.

    The gate and the wiki, which no model has a say in, run as the person who gave the command.
    """

    def __init__(self) -> None:
        self.settings: Settings = config.load(get_chosen_home(), None)
        self.session: Session = click.get_current_context().with_resource(
            set_interface("librarian", Session(get_chosen_home(), role="librarian"))
        )
        self.model = ModelClient(self.settings.librarian)

    @cached_property
    def person(self) -> Session:
        return open_session()

    @contextmanager
    def working(self, *tasks: str, wait: float = 0) -> Iterator[Librarian]:
        """The endpoint is checked first for the tasks named."""
        with passes.hold_librarian_lock(self.settings.home, wait), progress_bars() as progress:
            if tasks:
                self.model.check(*tasks)
            yield Librarian(self.session, self.model, progress)

    def waiting(self) -> list[int]:
        """A problem starts with its time, so those that failed go last, and take turns."""
        return [one.id for one in sorted(sources(self.session), key=lambda one: one.problem or "")]

    def extract(self, ids: list[int], wait: float = 0) -> reports.ExtractionReport:
        if not ids:
            return reports.ExtractionReport()
        with self.working("extract", wait=wait) as one:
            return self.rendered(self.gated(one.extract(ids)))

    def gated(self, report: reports.ExtractionReport) -> reports.ExtractionReport:
        if self.settings.gate.auto and report.processed:
            gated = gate(self.person)
            report.gate_promoted, report.gate_held = len(gated.promoted), len(gated.held)
        return report

    def rendered(self, report: reports.ExtractionReport) -> reports.ExtractionReport:
        if report.processed and not housekeeping.skip_if_wiki_is_remote(self.settings):
            try:
                report.pages_rendered = len(render(self.person).rendered)
            except BrainError as error:
                warn([f"The drafts are kept, but the wiki was not rendered. {error}"])
        return report
