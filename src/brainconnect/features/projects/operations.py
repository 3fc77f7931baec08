"""Operations that index a person's repositories, and read the index back."""

from dataclasses import replace

from brainconnect.core import config
from brainconnect.core.ledger.indexes import embed_waiting
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import Forbidden, InvalidRequest
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.selection import LISTING_CLIENT
from brainconnect.core.operations.arguments import Many, as_list, ignore_progress, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import path_to_text
from brainconnect.features.projects import indexer, lookup
from brainconnect.features.projects.records import (
    MAX_PROJECTS_PER_CALL,
    Project,
    ProjectDetail,
    ProjectIndex,
    Repository,
    Scanned,
    ScanReport,
)

_MAX_DEPTH = 20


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
    from brainconnect.features.projects import scan  # Slow to load: Markdown and HTML parsers.

    root = scan.resolve_root(directory)
    depth = require_count(depth, "depth", _MAX_DEPTH)
    survey = scan.survey_folder(
        root,
        depth,
        read_index=lambda: projects(session, include_pending=True).projects,
        scope_of=lambda folder: session.repositories.scopes_at(folder)[0],
        progress=progress or ignore_progress,
    )
    results = list(survey.not_to_index)
    for start in range(0, len(survey.to_index), MAX_PROJECTS_PER_CALL):
        batch = survey.to_index[start : start + MAX_PROJECTS_PER_CALL]
        indexed = index_projects(session, [item.repository for item in batch], promote=promote)
        for item, scanned in zip(batch, indexed, strict=True):
            notes = (*map(mask_secrets, item.notes), *scanned.notes)
            results.append(replace(scanned, copies=item.other_paths, notes=notes))
    return ScanReport(
        directory=mask_secrets(path_to_text(root)),
        projects=tuple(sorted(results, key=lambda scanned: scanned.path)),
        warnings=tuple(map(mask_secrets, survey.warnings)),
    )


@operation("review", "upkeep")
def index_projects(
    session: Session, repositories: Many[Repository], *, promote: bool = False
) -> list[Scanned]:
    """Store what a scan read, as `scan_projects` does. The results are in the order given."""

    batch: list[Repository] = as_list(repositories)
    if len(batch) > MAX_PROJECTS_PER_CALL:
        raise InvalidRequest(
            f"A call takes at most {MAX_PROJECTS_PER_CALL} repositories; split it."
        )
    drafts = {}
    results = {}
    for position, repository in enumerate(batch):
        try:
            draft = indexer.build_draft(repository)
            session.actor.require_scope(draft.fields["scope"])
            drafts[position] = draft
        except (InvalidRequest, Forbidden) as refusal:
            results[position] = indexer.build_scanned(repository, "skipped", str(refusal))
    with session.ledger.writing(session.actor) as journal:
        keys = [draft.fields["key"] for draft in drafts.values()]
        project_indexer = indexer.ProjectIndexer(journal, keys, promote=promote)
        for position, draft in drafts.items():
            results[position] = project_indexer.index(batch[position], draft)
    if any(scanned.outcome in ("added", "changed") for scanned in results.values()):
        embed_waiting(session.ledger, ignore_progress)
    return [results[position] for position in range(len(batch))]


@operation("read", "reads")
def projects(
    session: Session, *, category: str | None = None, include_pending: bool = False
) -> ProjectIndex:
    """List the promoted, current projects, and count those that wait for review."""
    category = text.parse_label(category, "category")
    with session.ledger.store.read() as tx:
        index = lookup.build_index(
            tx, session.actor, category=category, include_pending=include_pending
        )
    _log_listed(session, *index.projects)
    return index


@operation("read", "reads")
def project(session: Session, name: str) -> ProjectDetail:
    """Show one project, by its name, scope, path or entry."""

    wanted = mask_secrets(text.require_text(name, "project's name", limits.LABEL_BYTES))
    with session.ledger.store.read() as tx:
        detail = lookup.find_project(tx, session.actor, wanted)
    _log_listed(session, detail.project)
    return detail


def _log_listed(session: Session, *projects: Project) -> None:
    log = make_recall_logger(session, LISTING_CLIENT, preview=session.actor.may("review"))
    log(project.id for project in projects)
