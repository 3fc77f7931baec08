"""The index of projects: `project` entries as a reader may see them."""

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

_LABELLED = re.compile(r"(Path|Status): (.+)")
_LISTED_MATCHES = 5
_NO_MATCH = 3


def build_index(
    tx: Transaction, actor: Actor, *, category: str | None, include_pending: bool
) -> ProjectIndex:
    rows = tx.rows("project_keys", replace(_selection(actor), with_quarantined=True))
    current = {(scope, key or n) for n, status, scope, key in rows if status == "promoted"}
    proposed = {(scope, key or n) for n, status, scope, key in rows if status == "pending"}
    ids = [n for n, status, *_ in rows if include_pending or status == "promoted"]
    shown, warnings = _shown(tx, actor, ids)
    projects = [
        project
        for project in map(_project, shown)
        if category is None
        or (project.category or "unclassified").casefold() == category.casefold()
    ]
    return ProjectIndex(
        count=sum(status == "promoted" for _, status, *_ in rows),
        waiting=len(proposed - current),
        updates_waiting=len(proposed & current),
        projects=tuple(sorted(projects, key=lambda p: (p.name.casefold(), p.scope, p.pending))),
        warnings=tuple(warnings),
    )


def find_project(tx: Transaction, actor: Actor, wanted: str) -> ProjectDetail:
    """Find a project by its reference, scope or path, or else by its name."""
    ids = [row[0] for row in tx.rows("project_keys", _selection(actor))]
    everything = [(one, _project(one)) for one in _shown(tx, actor, ids)[0]]
    closest = min((_closeness(project, wanted) for _, project in everything), default=_NO_MATCH)
    if closest == _NO_MATCH:
        raise NotFound(f"There is no project {wanted!r}; see `brainconnect projects list`.")
    found = [one for one in everything if _closeness(one[1], wanted) == closest]
    distinct = {(project.scope, project.name): project for _, project in found}
    if len(distinct) > 1:
        choices = [f"{p.id} in {p.scope}" for p in distinct.values()][:_LISTED_MATCHES]
        raise InvalidRequest(f"Several projects match; name one: {', '.join(choices)}.")
    shown, project = min(found, key=lambda one: (one[1].pending, -one[0].entry.id))
    updates = [p for _, p in everything if p.pending and (p.scope, p.name) in distinct]
    in_scope = Selection(
        statuses=("promoted",),
        scopes=(project.scope,),
        kinds=tuple(kind for kind in STATEMENT_KINDS if kind != "project"),
        valid_at=times.now(),
    )
    counts = [] if project.scope == GLOBAL else tx.rows("count_by_scope", in_scope)
    return ProjectDetail(
        project=project,
        update=updates[-1] if updates and not project.pending else None,
        facts=sum(count for _, count in counts),
        read_from=tuple(one.title for one in shown.citations if one.title),
    )


def _closeness(project: Project, wanted: str) -> int:
    number = project.id.partition("_")[2]
    matches = (
        wanted in (f"claim_{number}", f"candidate_{number}", project.scope, project.path),
        wanted.casefold() in (project.name.casefold(), Scope.of(project.scope).scope_id.casefold()),
        wanted == number,
    )
    return matches.index(True) if any(matches) else _NO_MATCH


def _selection(actor: Actor) -> Selection:
    return Selection(
        statuses=("promoted", "pending"),
        scopes=actor.visible_scopes,
        kinds=("project",),
        valid_at=times.now(),
        pending_author=None if actor.may("review") else actor.name,
    )


def _shown(tx: Transaction, actor: Actor, ids: list[int]) -> tuple[list[VisibleEntry], list[str]]:
    selection = replace(_selection(actor), with_quarantined=True)
    return entry_lists.list_by_ids(tx, ids, selection, len(ids))


def _project(shown: VisibleEntry) -> Project:
    """From the text, which is what a person reviewed and may have edited."""
    entry = shown.entry
    lines = entry.text.split("\n")
    labels = {found[1]: found[2] for line in lines if (found := _LABELLED.fullmatch(line))}
    name = entry.key or Scope.of(entry.scope).scope_id.rpartition("/")[2] or entry.ref
    words = " ".join(line for line in lines if not _LABELLED.fullmatch(line))
    # The wiki files a project by the same rule.
    given = entry.data.get("category")
    category = given.strip() if isinstance(given, str) else next(iter(entry.tags), "")
    # The text has tidied spaces and accents, which a folder's name may not have.
    exact = entry.data.get("path")
    tidied = isinstance(exact, str) and normalize_unicode("NFC", " ".join(exact.split()))
    return Project(
        id=entry.ref,
        name=name,
        scope=entry.scope,
        summary="" if words == name else words.removeprefix(f"{name}: "),
        path=exact if tidied == labels.get("Path") else labels.get("Path"),
        category=None if category.casefold() in ("", "unclassified") else category,
        status=labels.get("Status"),
        trusted=shown.trusted,
        pending=entry.status == "pending",
    )
