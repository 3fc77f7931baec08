"""Moving the ledger, and keeping it in order."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from brainconnect.core import config
from brainconnect.core.ledger.counts import read_health
from brainconnect.core.ledger.indexes import describe_keyword_only, rebuild_indexes
from brainconnect.core.model.errors import InvalidRequest, ModelUnavailable
from brainconnect.core.model.reports import Check, Health, Progress, Reindexed
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.operations.identity import whoami
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.admin import doctor as admin_doctor
from brainconnect.features.admin.lint import clashes, open_found, overdue
from brainconnect.features.admin.records import Diagnosis, Initialised, LintReport


def _checking_the_repository(
    session: Session, arguments: dict[str, Any], run: Callable[[dict[str, Any]], Diagnosis]
) -> Diagnosis:
    """Add a warning if this repository's memory is not all under its present name."""
    diagnosis = run(arguments)
    if session.given_scopes:
        return diagnosis
    try:
        advice = session.repositories.advise_on_former_name(session.default_folder)
    except InvalidRequest as refusal:
        advice = str(refusal)
    if advice is None:
        return diagnosis
    return replace(diagnosis, checks=(*diagnosis.checks, Check("repository", "warning", advice)))


@operation("administer", "local")
def init(session: Session) -> Initialised:
    """Write a commented configuration file if there is none, and fetch the embedding model."""
    config.write_template(session.settings)
    warnings = []
    if session.remote:
        whoami(session)
    else:
        try:
            session.ledger.searcher.model.wait_until_loaded(download=True)
        except ModelUnavailable as error:
            warnings.append(describe_keyword_only(error))
    return Initialised(
        home=str(session.settings.home),
        config=str(session.settings.config_file),
        database=session.location,
        warnings=tuple(warnings),
    )


@operation("review", "reads")
def health(session: Session) -> Health:
    """Count what is in the ledger and what waits for a person."""
    return read_health(session.ledger, session.actor, session.settings.stale_days)


@operation("review", "upkeep")
def lint(
    session: Session, *, open_conflicts: bool = False, progress: Progress | None = None
) -> LintReport:
    """Find trusted entries that clash, decisions that are overdue, and faults in the wiki.

    Nothing changes unless `open_conflicts` is set, which opens a contradiction for each.
    The wiki holds every scope, so a token that is limited to some is told nothing of it.
    """
    from brainconnect.features import wiki

    findings = list(clashes(session.ledger, session.actor, progress or ignore_progress))
    with session.ledger.store.read() as tx:
        findings += overdue(
            tx, session.actor, session.settings.stale_days, session.settings.contradiction_days
        )
    queued = 0
    if open_conflicts:
        with session.ledger.writing(session.actor) as journal:
            queued = open_found(journal, findings)
    # The wiki has everyone's pages, which a local process can read in the home anyway.
    if session.actor.sees_everyone or not (session.actor.is_remote or session.actor.is_one_user):
        home = session.settings.home
        findings += wiki.findings(session.ledger, session.actor, home, progress or ignore_progress)
    counts = Counter(finding.check for finding in findings)
    return LintReport(findings=tuple(findings), counts=counts, queued=queued)


@operation("administer", "upkeep", _checking_the_repository)
def doctor(session: Session) -> Diagnosis:
    """Check the configuration, the database, the history, the sources, indexes and model."""
    file, unknown = session.settings.config_file, session.settings.unknown_keys
    if unknown:
        configuration = Check("config", "warning", f"Not read in {file}: {', '.join(unknown)}.")
    else:
        found = f"{file} is valid." if file.exists() else "There is no file; defaults apply."
        configuration = Check("config", "ok", found)
    checks = (configuration, *admin_doctor.checks(session.ledger, session.settings.home))
    return Diagnosis(ok=all(check.status != "failed" for check in checks), checks=checks)


@operation("administer", "upkeep")
def reindex(session: Session, *, progress: Progress | None = None) -> Reindexed:
    """Rebuild the keyword index and embed every entry again, with the model now configured."""
    return rebuild_indexes(session.ledger, progress or ignore_progress)
