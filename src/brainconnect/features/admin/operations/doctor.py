"""The `doctor` operation."""

from dataclasses import replace

from brainconnect.core.config.locations import locate_claude_folder
from brainconnect.core.model.errors import BackendError, InvalidRequest
from brainconnect.core.model.reports import Check
from brainconnect.core.operations.operation import Arguments, CallNext, operation
from brainconnect.core.operations.session import Session
from brainconnect.features.admin.doctor import run_checks
from brainconnect.features.admin.records import Diagnosis
from brainconnect.features.skills.operations import list_skills


def _add_local_checks(session: Session, arguments: Arguments, call_next: CallNext) -> Diagnosis:
    """Add the warnings that only the caller's machine can give."""
    diagnosis: Diagnosis = call_next(arguments)
    checks = (*diagnosis.checks, *_check_repository(session), *check_skills(session))
    return replace(diagnosis, checks=checks)


def check_skills(session: Session) -> list[Check]:
    """Warn if an installed skill is out of date, or states a fact that is in doubt."""
    if not any(locate_claude_folder().glob("skills/*/.generated")):
        return []
    try:
        installed = [skill for skill in list_skills(session) if skill.installed]
    except BackendError as error:
        return [Check("skills", "warning", f"They could not be checked. {error}")]
    names = ", ".join(skill.name for skill in installed if skill.is_out_of_date or skill.doubts)
    advice = f"Installed, but out of date or in doubt: {names}. See `brainconnect skill list`."
    return [Check("skills", "warning", advice)] if names else []


def _check_repository(session: Session) -> list[Check]:
    """Warn if this repository's memory is not all under its present name."""
    if session.given_scopes:
        return []
    try:
        advice = session.repositories.advise_on_former_name(session.default_folder)
    except InvalidRequest as refusal:
        advice = str(refusal)
    return [] if advice is None else [Check("repository", "warning", advice)]


@operation("administer", "upkeep", at_client=_add_local_checks)
def doctor(session: Session) -> Diagnosis:
    """Check the configuration, the database, the history, the sources, indexes and model."""
    checks = tuple(run_checks(session.ledger, session.settings))
    return Diagnosis(ok=all(check.status != "failed" for check in checks), checks=checks)
