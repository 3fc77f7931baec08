"""The `lint` operation."""

from collections import Counter

from brainconnect.core.ledger.uncertain import release_uncertain
from brainconnect.core.model.reports import Progress
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.admin.lint import (
    find_clashes,
    find_overdue,
    find_rivals,
    find_uncertain,
    open_contradictions,
)
from brainconnect.features.admin.records import LintReport
from brainconnect.features.wiki.checks import lint_wiki


@operation("review", "upkeep")
def lint(
    session: Session,
    *,
    open_conflicts: bool = False,
    release: bool = False,
    progress: Progress | None = None,
) -> LintReport:
    """Find trusted entries that clash, decisions that are overdue, and faults in the wiki.

    Nothing changes unless `open_conflicts` is set, which opens a contradiction for each certain
    conflict, or `release`, which closes the contradictions whose sides may both be true.
    The wiki holds every scope, so a token that is limited to some is told nothing of it.
    """
    actor = session.actor
    settings = session.settings
    progress = progress or ignore_progress
    released = 0
    if release:
        with session.ledger.writing(actor) as journal:
            released = release_uncertain(journal)
    findings = find_clashes(session.ledger, actor, settings.home, progress)
    with session.ledger.store.read() as tx:
        findings += find_uncertain(tx, actor)
        findings += find_rivals(tx, actor)
        findings += find_overdue(tx, actor, settings.stale_days, settings.contradiction_days)
    opened = 0
    if open_conflicts:
        with session.ledger.writing(actor) as journal:
            opened = open_contradictions(journal, findings)
    # The wiki has everyone's pages, which a local process can read in the home anyway.
    if actor.sees_everyone or not (actor.is_remote or actor.is_one_user):
        findings += lint_wiki(session.ledger, actor, settings.home, progress)
    counts = Counter(finding.check for finding in findings)
    return LintReport(findings=tuple(findings), counts=counts, queued=opened, released=released)
