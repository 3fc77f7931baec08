"""Moving the ledger, and keeping it in order."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from brainconnect import config
from brainconnect.api.operation import OPERATIONS, operation, unwatched
from brainconnect.api.repositories import InRepository
from brainconnect.config import locating
from brainconnect.domain.errors import InvalidRequest, ModelUnavailable
from brainconnect.domain.reports import (
    Check,
    Diagnosis,
    Health,
    Initialised,
    LintReport,
    Progress,
    Reindexed,
    Transferred,
)
from brainconnect.domain.scope import GLOBAL
from brainconnect.ledger import lint as linting
from brainconnect.ledger import upkeep
from brainconnect.store.opening import open_store


def _checking_the_repository(
    session: InRepository, arguments: dict[str, Any], run: Callable[[dict[str, Any]], Diagnosis]
) -> Diagnosis:
    """Add a warning if this repository's memory is not all under its present name."""
    diagnosis = run(arguments)
    try:
        advice = session._advice_on_names()
    except InvalidRequest as refusal:
        advice = str(refusal)
    if advice is None:
        return diagnosis
    return replace(diagnosis, checks=(*diagnosis.checks, Check("repository", "warning", advice)))


class Maintaining(InRepository):
    @operation("administer", "local")
    def init(self) -> Initialised:
        """Write a commented configuration file if there is none, and fetch the embedding model."""
        config.write_template(self._settings)
        warnings = []
        if self._remote:
            self._remote.call(OPERATIONS["whoami"], {}, GLOBAL)
        else:
            try:
                self._ledger.finder.model.eventually(download=True)
            except ModelUnavailable as error:
                warnings.append(upkeep.keyword_only(error))
        return Initialised(
            home=str(self._settings.home),
            config=str(self._settings.config_file),
            database=self.location,
            warnings=tuple(warnings),
        )

    @operation("administer", "local")
    def transfer(self, to: config.PathLike, *, progress: Progress | None = None) -> Transferred:
        """Copy the whole ledger to an empty SQLite file or PostgreSQL database, and verify it."""
        from brainconnect.ledger.transfer import transfer

        if self._remote:
            raise InvalidRequest(
                "A transfer reads the database itself; unset BRAINCONNECT_URL, and run it on the "
                "server's host."
            )
        if not to:
            raise InvalidRequest("The target is empty; give a postgresql:// URL or a file's path.")
        with self._ledger.store.read() as tx:
            if not tx.rows("last_event"):
                raise InvalidRequest(
                    f"{self.location} is empty, so there is nothing to copy; check "
                    "BRAINCONNECT_DB and --home."
                )
        self._logbook.flush()
        with closing(open_store(locating.database(to))) as target:
            return transfer(self._ledger.store, target, progress or unwatched)

    @operation("review", "reads")
    def health(self) -> Health:
        """Count what is in the ledger and what waits for a person."""
        return upkeep.health(self._ledger, self._actor, self._settings.stale_days)

    @operation("review", "upkeep")
    def lint(self, *, open_conflicts: bool = False, progress: Progress | None = None) -> LintReport:
        """Find trusted entries that clash, decisions that are overdue, and faults in the wiki.

        Nothing changes unless `open_conflicts` is set, which opens a contradiction for each.
        The wiki holds every scope, so a token that is limited to some is told nothing of it.
        """
        from brainconnect.views import wiki

        findings = list(linting.clashes(self._ledger, self._actor, progress or unwatched))
        with self._ledger.store.read() as tx:
            findings += linting.overdue(
                tx, self._actor, self._settings.stale_days, self._settings.contradiction_days
            )
        queued = 0
        if open_conflicts:
            with self._ledger.writing(self._actor) as journal:
                queued = linting.open_found(journal, findings)
        # The wiki has everyone's pages, which a local process can read in the home anyway.
        if self._actor.sees_everyone or not (self._actor.is_remote or self._actor.is_one_user):
            home = self._settings.home
            findings += wiki.findings(self._ledger, self._actor, home, progress or unwatched)
        counts = Counter(finding.check for finding in findings)
        return LintReport(findings=tuple(findings), counts=counts, queued=queued)

    @operation("administer", "upkeep", _checking_the_repository)
    def doctor(self) -> Diagnosis:
        """Check the configuration, the database, the history, the sources, indexes and model."""
        file, unknown = self._settings.config_file, self._settings.unknown_keys
        if unknown:
            configuration = Check("config", "warning", f"Not read in {file}: {', '.join(unknown)}.")
        else:
            found = f"{file} is valid." if file.exists() else "There is no file; defaults apply."
            configuration = Check("config", "ok", found)
        checks = (configuration, *upkeep.checks(self._ledger, self._settings.home))
        return Diagnosis(ok=all(check.status != "failed" for check in checks), checks=checks)

    @operation("administer", "upkeep")
    def reindex(self, *, progress: Progress | None = None) -> Reindexed:
        """Rebuild the keyword index and embed every entry again, with the model now configured."""
        return upkeep.reindex(self._ledger, progress or unwatched)
