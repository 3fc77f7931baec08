"""Importing, erasing, and keeping the ledger in order."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from brainconnect.api import config
from brainconnect.api.operation import Many, Session, operation, several
from brainconnect.domain import refs, text
from brainconnect.domain.errors import InvalidRequest, ModelUnavailable
from brainconnect.domain.reports import (
    Check,
    Diagnosis,
    Erased,
    Health,
    ImportReport,
    Initialised,
    LintReport,
    Progress,
    Reindexed,
)
from brainconnect.domain.scope import Scope
from brainconnect.domain.times import DateOrder
from brainconnect.ledger import drafts, upkeep
from brainconnect.ledger import lint as linting
from brainconnect.ledger.erase import erase
from brainconnect.ledger.journal import Ledger
from brainconnect.search.finder import Finder

_DATE_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")


def _unwatched(stage: str, done: int, total: int) -> None:
    """The progress callback of a caller who gave none."""


class Maintaining(Session):
    @operation("maintain")
    def init(self) -> Initialised:
        """Write a commented configuration file if there is none, and fetch the embedding model."""
        config.write_template(self._settings)
        warnings = []
        try:
            self._ledger.finder.model.eventually(download=True)
        except ModelUnavailable as error:
            warnings.append(upkeep.keyword_only(error))
        return Initialised(
            home=str(self._settings.home),
            config=str(self._settings.config_file),
            database=str(self._settings.database),
            warnings=tuple(warnings),
        )

    @operation("review")
    def import_path(
        self,
        path: Many[config.PathLike],
        *,
        scope: str | Scope | None = None,
        promote: bool = False,
        dry_run: bool = False,
        date_order: DateOrder | None = None,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Import files or folders. Good rows land; bad ones are in the report's `problems`."""
        from brainconnect.ingest.importer import Import

        target = self.default_scope if scope is None else drafts.storable_scope(scope)
        order = None if date_order is None else text.choice(date_order, "date order", _DATE_ORDERS)
        progress = progress or _unwatched

        paths = several(path)
        if not paths or not all(isinstance(one, str | os.PathLike) and one != "" for one in paths):
            raise InvalidRequest("The path is empty; name a file or a folder.")

        def run(ledger: Ledger) -> ImportReport:
            work = Import(ledger, self._actor, target, promote=promote)
            return work.run([Path(one) for one in paths], order, progress)

        if dry_run:
            with self._ledger.store.rehearsal() as scratch:
                report = run(Ledger(scratch, Finder(scratch, self._ledger.finder.model)))
            return replace(report, dry_run=True)
        report = run(self._ledger)
        return replace(report, warnings=upkeep.embed_waiting(self._ledger, progress)[1])

    @operation("maintain")
    def erase(self, ref: refs.Ref) -> Erased:
        """Remove an entry's text from every table, index and log. This cannot be undone."""
        return erase(self._ledger, self._actor, refs.entry_id(ref))

    @operation("review")
    def health(self) -> Health:
        """Count what is in the ledger and what waits for a person."""
        return upkeep.health(self._ledger, self._settings.stale_days)

    @operation("review")
    def lint(self, *, open_conflicts: bool = False, progress: Progress | None = None) -> LintReport:
        """Find trusted entries that conflict or repeat each other, and decisions that are overdue.

        Nothing changes unless `open_conflicts` is set, which opens a contradiction for each.
        """
        findings = list(linting.clashes(self._ledger, progress or _unwatched))
        with self._ledger.store.read() as tx:
            findings += linting.overdue(
                tx, self._settings.stale_days, self._settings.contradiction_days
            )
        queued = 0
        if open_conflicts:
            with self._ledger.writing(self._actor) as journal:
                queued = linting.open_found(journal, findings)
        counts = Counter(finding.check for finding in findings)
        return LintReport(findings=tuple(findings), counts=counts, queued=queued)

    @operation("maintain")
    def doctor(self) -> Diagnosis:
        """Check the configuration, the database, the hash chain, the indexes and the model."""
        file, unknown = self._settings.config_file, self._settings.unknown_keys
        if unknown:
            configuration = Check("config", "warning", f"Not read in {file}: {', '.join(unknown)}.")
        else:
            found = f"{file} is valid." if file.exists() else "There is no file; defaults apply."
            configuration = Check("config", "ok", found)
        checks = (configuration, *upkeep.checks(self._ledger))
        return Diagnosis(ok=all(check.status != "failed" for check in checks), checks=checks)

    @operation("maintain")
    def reindex(self, *, progress: Progress | None = None) -> Reindexed:
        """Rebuild the keyword index and embed every entry again, with the model now configured."""
        return upkeep.reindex(self._ledger, progress or _unwatched)
