"""The `doctor` operation."""

from dataclasses import replace

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.reports import Check
from brainconnect.core.operations.operation import Arguments, CallNext, operation
from brainconnect.core.operations.session import Session
from brainconnect.features.admin.doctor import run_checks
from brainconnect.features.admin.records import Diagnosis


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


@operation("administer", "upkeep", at_client=_add_repository_check)
def doctor(session: Session) -> Diagnosis:
    """Check the configuration, the database, the history, the sources, indexes and model."""
    checks = tuple(run_checks(session.ledger, session.settings))
    return Diagnosis(ok=all(check.status != "failed" for check in checks), checks=checks)
