"""Reads the index of projects back: `project` entries as a reader may see them."""

import re
from dataclasses import replace

from brainconnect.core.ledger import entry_lists
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.scope import GLOBAL, Scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.projects.records import Project, ProjectDetail, ProjectIndex

_LABELLED_LINE = re.compile(r"(Path|Status): (.+)")
_MAX_LISTED_MATCHES = 5
# The worst rank that `_rank_match` gives.
_NO_MATCH = 3


def build_index(
    tx: Transaction, actor: Actor, *, category: str | None, include_pending: bool
) -> ProjectIndex:
    """List the projects by name, and count the promoted ones and those that wait for review."""
    rows = tx.rows("project_keys", replace(_select_projects(actor), with_quarantined=True))
    current = {
        (scope, key or entry_id) for entry_id, status, scope, key in rows if status == "promoted"
    }
    proposed = {
        (scope, key or entry_id) for entry_id, status, scope, key in rows if status == "pending"
    }
    ids = [entry_id for entry_id, status, *_ in rows if include_pending or status == "promoted"]
    visible, warnings = _read_visible(tx, actor, ids)
    projects = [
        project
        for project in map(_build_project, visible)
        if category is None
        or (project.category or "unclassified").casefold() == category.casefold()
    ]
    return ProjectIndex(
        count=sum(status == "promoted" for _, status, *_ in rows),
        waiting=len(proposed - current),
        updates_waiting=len(proposed & current),
        projects=tuple(
            sorted(
                projects,
                key=lambda project: (project.name.casefold(), project.scope, project.pending),
            )
        ),
        warnings=tuple(warnings),
    )


def find_project(tx: Transaction, actor: Actor, wanted: str) -> ProjectDetail:
    """Find a project by its reference, scope or path, or else by its name or number."""
    ids = [row[0] for row in tx.rows("project_keys", _select_projects(actor))]
    visible_entries, _ = _read_visible(tx, actor, ids)
    visible_by_ref = {visible.entry.ref: visible for visible in visible_entries}
    projects = [_build_project(visible) for visible in visible_entries]
    best_rank = min((_rank_match(project, wanted) for project in projects), default=_NO_MATCH)
    if best_rank == _NO_MATCH:
        raise NotFound(f"There is no project {wanted!r}; see `brainconnect projects list`.")
    matches = [project for project in projects if _rank_match(project, wanted) == best_rank]
    distinct = {(match.scope, match.name): match for match in matches}
    if len(distinct) > 1:
        choices = [f"{match.id} in {match.scope}" for match in distinct.values()]
        listed = ", ".join(choices[:_MAX_LISTED_MATCHES])
        raise InvalidRequest(f"Several projects match; name one: {listed}.")
    # The matches are versions of one project. Prefer a promoted one, and then the newest.
    project = min(matches, key=lambda match: (match.pending, -visible_by_ref[match.id].entry.id))
    updates = [
        other for other in projects if other.pending and (other.scope, other.name) in distinct
    ]
    citations = visible_by_ref[project.id].citations
    return ProjectDetail(
        project=project,
        update=updates[-1] if updates and not project.pending else None,
        facts=_count_facts(tx, project.scope),
        read_from=tuple(citation.title for citation in citations if citation.title),
    )


def _count_facts(tx: Transaction, scope: str) -> int:
    """Count the other promoted entries in a project's scope. Global ones are not its own."""
    if scope == GLOBAL:
        return 0
    selection = Selection(
        statuses=("promoted",),
        scopes=(scope,),
        kinds=tuple(kind for kind in STATEMENT_KINDS if kind != "project"),
        valid_at=times.now(),
    )
    return sum(count for _, count in tx.rows("count_by_scope", selection))


def _rank_match(project: Project, wanted: str) -> int:
    """Return how well a project matches what was asked for: 0 is best."""
    number = project.id.partition("_")[2]
    if wanted in (f"claim_{number}", f"candidate_{number}", project.scope, project.path):
        return 0
    if wanted.casefold() in (project.name.casefold(), Scope.of(project.scope).scope_id.casefold()):
        return 1
    if wanted == number:
        return 2
    return _NO_MATCH


def _select_projects(actor: Actor) -> Selection:
    return Selection(
        statuses=("promoted", "pending"),
        scopes=actor.visible_scopes,
        kinds=("project",),
        valid_at=times.now(),
        pending_author=None if actor.may("review") else actor.name,
    )


def _read_visible(
    tx: Transaction, actor: Actor, ids: list[int]
) -> tuple[list[VisibleEntry], list[str]]:
    selection = replace(_select_projects(actor), with_quarantined=True)
    return entry_lists.list_by_ids(tx, ids, selection, len(ids))


def _build_project(visible: VisibleEntry) -> Project:
    """Read a project's fields from its text, which is what a person reviewed or edited."""
    entry = visible.entry
    labels = {}
    other_lines = []
    for line in entry.text.split("\n"):
        if match := _LABELLED_LINE.fullmatch(line):
            labels[match[1]] = match[2]
        else:
            other_lines.append(line)
    name = entry.key or Scope.of(entry.scope).scope_id.rpartition("/")[2] or entry.ref
    words = " ".join(other_lines)
    # The wiki files a project by the same rule.
    stated = entry.data.get("category")
    category = stated.strip() if isinstance(stated, str) else next(iter(entry.tags), "")
    return Project(
        id=entry.ref,
        name=name,
        scope=entry.scope,
        summary="" if words == name else words.removeprefix(f"{name}: "),
        path=_restore_exact_path(labels.get("Path"), entry.data.get("path")),
        category=None if category.casefold() in ("", "unclassified") else category,
        status=labels.get("Status"),
        trusted=visible.trusted,
        pending=entry.status == "pending",
        doubts=visible.doubts,
    )


def _restore_exact_path(in_text: str | None, scanned: object) -> str | None:
    """Return the path as it was scanned, unless a person has edited the one in the text.

    An entry's text has normalized spaces and accents, which a folder's name may not have.
    """
    if isinstance(scanned, str) and normalize_unicode("NFC", " ".join(scanned.split())) == in_text:
        return scanned
    return in_text
