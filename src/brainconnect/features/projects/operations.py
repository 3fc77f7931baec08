"""The index of a person's repositories."""

from dataclasses import replace

from brainconnect.core import config
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import Forbidden, InvalidRequest
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.selection import LISTING_CLIENT
from brainconnect.core.operations.arguments import Many, as_list, ignore_progress, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.projects.records import (
    MAX_PROJECTS_PER_CALL,
    Project,
    ProjectDetail,
    ProjectIndex,
    Repository,
    Scanned,
    ScanReport,
)

_DEEPEST = 20


@operation("review", "local")
def scan_projects(
    session: Session,
    directory: config.PathLike,
    *,
    promote: bool = False,
    depth: int = 4,
    progress: Progress | None = None,
) -> ScanReport:
    """Index the git repositories under a folder, from their READMEs. Only changes are added."""
    from brainconnect.core.system.files import path_to_text
    from brainconnect.features.projects import scan

    root, depth = scan.resolve_root(directory), require_count(depth, "depth", _DEEPEST)
    survey = scan.survey_folder(
        root,
        depth,
        lambda: projects(session, include_pending=True).projects,
        lambda folder: session.repositories.scopes_at(folder)[0],
        progress or ignore_progress,
    )
    results = list(survey.settled)
    for start in range(0, len(survey.found), MAX_PROJECTS_PER_CALL):
        batch = survey.found[start : start + MAX_PROJECTS_PER_CALL]
        indexed = index_projects(session, [found for found, _, _ in batch], promote=promote)
        results += [
            replace(one, copies=copies, notes=(*map(mask_secrets, notes), *one.notes))
            for one, (_, copies, notes) in zip(indexed, batch, strict=True)
        ]
    return ScanReport(
        directory=mask_secrets(path_to_text(root)),
        projects=tuple(sorted(results, key=lambda one: one.path)),
        warnings=tuple(map(mask_secrets, survey.warnings)),
    )


@operation("review", "upkeep")
def index_projects(
    session: Session, repositories: Many[Repository], *, promote: bool = False
) -> list[Scanned]:
    """Store what a scan read, as `scan_projects` does. The results are in the order given."""
    from brainconnect.core.ledger.indexes import embed_waiting
    from brainconnect.features.projects import indexer

    given: list[Repository] = as_list(repositories)
    if len(given) > MAX_PROJECTS_PER_CALL:
        raise InvalidRequest(
            f"A call takes at most {MAX_PROJECTS_PER_CALL} repositories; split it."
        )
    drafted, results = {}, {}
    for number, found in enumerate(given):
        try:
            draft = indexer.build_draft(found)
            session.actor.require_scope(draft.fields["scope"])
            drafted[number] = draft
        except (InvalidRequest, Forbidden) as refusal:
            results[number] = indexer.build_scanned(found, "skipped", str(refusal))
    with session.ledger.writing(session.actor) as journal:
        keys = [draft.fields["key"] for draft in drafted.values()]
        index = indexer.ProjectIndexer(journal, keys, promote=promote)
        results |= {number: index.take(given[number], one) for number, one in drafted.items()}
    if any(one.outcome in ("added", "changed") for one in results.values()):
        embed_waiting(session.ledger, ignore_progress)
    return [results[number] for number in range(len(given))]


@operation("read", "reads")
def projects(
    session: Session, *, category: str | None = None, include_pending: bool = False
) -> ProjectIndex:
    """List the promoted, current projects, and count those that wait for review."""
    from brainconnect.features.projects import lookup

    category = text.parse_label(category, "category")
    with session.ledger.store.read() as tx:
        index = lookup.build_index(
            tx, session.actor, category=category, include_pending=include_pending
        )
    _log_listed(session, *index.projects)
    return index


@operation("read", "reads")
def project(session: Session, name: str) -> ProjectDetail:
    """One project, by its name, scope, path or entry."""
    from brainconnect.features.projects import lookup

    wanted = mask_secrets(text.require_text(name, "project's name", limits.LABEL_BYTES))
    with session.ledger.store.read() as tx:
        detail = lookup.find_project(tx, session.actor, wanted)
    _log_listed(session, detail.project)
    return detail


def _log_listed(session: Session, *projects: Project) -> None:
    make_recall_logger(session, LISTING_CLIENT, preview=session.actor.may("review"))(
        one.id for one in projects
    )
