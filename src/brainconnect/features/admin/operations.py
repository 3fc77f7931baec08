"""The operations that set an installation up, check it and repair its indexes."""

from collections import Counter
from dataclasses import replace

from brainconnect.core import config
from brainconnect.core.ledger.counts import read_health
from brainconnect.core.ledger.indexes import describe_keyword_only, rebuild_indexes
from brainconnect.core.model.errors import InvalidRequest, ModelUnavailable
from brainconnect.core.model.reports import Check, Health, Progress, Reindexed
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.operations.identity import whoami
from brainconnect.core.operations.operation import Arguments, CallNext, operation
from brainconnect.core.operations.session import Session
from brainconnect.features.admin.doctor import run_checks
from brainconnect.features.admin.lint import find_clashes, find_overdue, open_contradictions
from brainconnect.features.admin.records import Diagnosis, Initialised, LintReport
from brainconnect.features.wiki.checks import lint_wiki


def _add_repository_check(session: Session, arguments: Arguments, call_next: CallNext) -> Diagnosis:
    """Add a warning if this repository's memory is not all under its present name."""
    diagnosis: Diagnosis = call_next(arguments)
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
        # The server has the model, so only check that it answers to this token.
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
    actor = session.actor
    settings = session.settings
    progress = progress or ignore_progress
    findings = list(find_clashes(session.ledger, actor, progress))
    with session.ledger.store.read() as tx:
        findings += find_overdue(tx, actor, settings.stale_days, settings.contradiction_days)
    opened = 0
    if open_conflicts:
        with session.ledger.writing(actor) as journal:
            opened = open_contradictions(journal, findings)
    # The wiki has everyone's pages, which a local process can read in the home anyway.
    if actor.sees_everyone or not (actor.is_remote or actor.is_one_user):
        findings += lint_wiki(session.ledger, actor, settings.home, progress)
    counts = Counter(finding.check for finding in findings)
    return LintReport(findings=tuple(findings), counts=counts, queued=opened)


@operation("administer", "upkeep", at_client=_add_repository_check)
def doctor(session: Session) -> Diagnosis:
    """Check the configuration, the database, the history, the sources, indexes and model."""
    checks = tuple(run_checks(session.ledger, session.settings))
    return Diagnosis(ok=all(check.status != "failed" for check in checks), checks=checks)


@operation("administer", "upkeep")
def reindex(session: Session, *, progress: Progress | None = None) -> Reindexed:
    """Rebuild the keyword index and embed every entry again, with the model now configured."""
    return rebuild_indexes(session.ledger, progress or ignore_progress)
