"""Operations that parse a checkout into the ledger.

`learn` and `prune` run where the files are. They reach the ledger, which may be on a server, only
through `learned_files`, `add_outlines` and `link_outlines`, so no source text is sent.
"""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from brainconnect.core import config
from brainconnect.core.ledger.drafts import parse_storable_scope
from brainconnect.core.model import limits
from brainconnect.core.model.errors import Forbidden, InvalidRequest
from brainconnect.core.model.reports import Progress, Remark
from brainconnect.core.model.scope import Scope
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import Many, as_list, ignore_progress, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.system.git import IgnoreRules
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.records import Learned, Parsed, Pruned
from brainconnect.features.code.parsing import source_files
from brainconnect.features.code.parsing.records import Outline
from brainconnect.features.code.parsing.source_files import SourceFile

# Half of a request, which leaves room for escapes and for the names of deleted files.
_BATCH_BYTES = limits.REQUEST_BYTES // 2
_DELETED_PER_BATCH = 1_000


class _Survey(NamedTuple):
    """How the files under a path differ from what was last learned. Paths are from `root`."""

    root: Path
    scope: str
    learned_hashes: dict[str, str]
    changed: list[SourceFile]
    unchanged: int
    deleted: tuple[str, ...]
    remarks: list[Remark]


@operation("propose", "local")
def learn(
    session: Session,
    path: config.PathLike = ".",
    *,
    scope: str | Scope | None = None,
    dry_run: bool = False,
    max_files: int | None = None,
    progress: Progress | None = None,
) -> Learned:
    """Parse the source files that have changed under a folder into concepts and edges.

    They go to its repository's scope, or outside one to `project:FOLDER`. More than
    `max_files` changed files are refused.
    """
    survey = _survey_files(session, path, scope)
    _require_within_cap(session, len(survey.changed), max_files)
    totals = None
    if not dry_run:
        outlines = _parse_files(survey.changed, survey.remarks, progress or ignore_progress)
        totals = _send_changes(session, survey.scope, outlines, survey.deleted)
    changed = [file.path for file in survey.changed]
    warnings = []
    if not (changed or survey.unchanged or survey.deleted):
        warnings.append(
            "No Python, JavaScript, TypeScript, Go, Rust or Java file is there to read."
        )
    return Learned(
        scope=survey.scope,
        root=os.fsencode(survey.root).decode(errors="replace"),
        new=tuple(file for file in changed if file not in survey.learned_hashes),
        modified=tuple(file for file in changed if file in survey.learned_hashes),
        deleted=survey.deleted,
        unchanged=survey.unchanged,
        totals=totals,
        remarks=tuple(survey.remarks),
        warnings=tuple(warnings),
        dry_run=dry_run,
    )


@operation("propose", "local")
def prune(
    session: Session,
    path: config.PathLike = ".",
    *,
    scope: str | Scope | None = None,
    dry_run: bool = False,
) -> Pruned:
    """Drop what was parsed from files that are now gone or ignored. No entry is touched."""
    survey = _survey_removed_path(session, path, scope) or _survey_files(session, path, scope)
    if not dry_run:
        _send_changes(session, survey.scope, (), survey.deleted)
    return Pruned(scope=survey.scope, deleted=survey.deleted, dry_run=dry_run)


@operation("propose", "upkeep")
def unlearn(session: Session, *, scope: str | Scope | None = None, dry_run: bool = False) -> Pruned:
    """Drop all that you parsed into a scope. No entry is touched."""
    key = _require_writable_map(session, scope)
    with session.ledger.store.write() as tx:
        deleted = tuple(sorted(parsed_code.read_file_hashes(tx, key)))
        if not dry_run:
            parsed_code.delete_map(tx, key)
    return Pruned(scope=key.scope, deleted=deleted, dry_run=dry_run)


@operation("propose", "reads")
def learned_files(session: Session, *, scope: str | Scope | None = None) -> dict[str, str]:
    """The hash of each file that `learn` need not send again."""
    with session.ledger.store.read() as tx:
        return parsed_code.read_file_hashes(tx, _require_writable_map(session, scope))


@operation("propose", "upkeep")
def add_outlines(
    session: Session,
    outlines: Many[Outline],
    *,
    deleted: Many[str] | None = None,
    scope: str | Scope | None = None,
) -> None:
    """Store parsed files, as `learn` does. A server shares only a reviewer's with others."""
    deleted_paths = [path for path in as_list(deleted) if source_files.is_valid_source_path(path)]
    new_outlines = as_list(outlines)
    if new_outlines or deleted_paths:
        key = _require_writable_map(session, scope)
        parsed_code.store_files(session.ledger.store, key, new_outlines, deleted_paths)


@operation("propose", "upkeep")
def link_outlines(session: Session, *, scope: str | Scope | None = None) -> Parsed:
    """Resolve the imports and calls between stored files, as `learn` does last."""
    return parsed_code.link_files(session.ledger.store, _require_writable_map(session, scope))


def require_existing_path(session: Session, path: config.PathLike) -> Path:
    """Resolve a path that the caller gave. It must exist, and over MCP lie inside the project."""
    resolved = _resolve_path(session, path)
    if not os.path.exists(resolved):  # noqa: PTH110 (never raises)
        raise InvalidRequest(f"There is no file or folder {os.fspath(path)!r}; check the path.")
    return resolved


def _resolve_path(session: Session, path: config.PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path) or path == "":
        raise InvalidRequest("The path is empty or is not text; name a folder or a file.")
    if session.actor.via != "mcp":
        return Path(os.path.realpath(Path(session.working_folder or ".", path)))
    project = _find_mcp_project(session)
    resolved = Path(os.path.realpath(project / path))
    # This check comes first, so that an agent cannot find out what exists outside its project.
    if not resolved.is_relative_to(project):
        raise Forbidden(f"Over MCP, only {project} is learned; name a path inside it.")
    return resolved


def _find_mcp_project(session: Session) -> Path:
    """Return the project in which the MCP client started this process."""
    started = Path(session.working_folder or os.environ.get("CLAUDE_PROJECT_DIR") or ".").resolve()
    project = workspace.repository_root(started) or started
    # A client that has no project starts its servers in the home folder, or above it.
    if Path.home().resolve().is_relative_to(project):
        raise Forbidden("This client has no project; have a person run `brainconnect learn`.")
    return project


def _require_writable_map(session: Session, scope: str | Scope | None) -> parsed_code.MapKey:
    scope = session.actor.require_scope(parse_storable_scope(scope or session.default_scope))
    key = parsed_code.map_written_by(session.actor, scope)
    is_shared = not key.owner
    if is_shared and not session.actor.may_change(scope):
        raise Forbidden(f"This token does not govern {scope}; name one of its own scopes.")
    return key


def _require_within_cap(session: Session, changed: int, max_files: int | None) -> None:
    caps = []
    if session.actor.via == "mcp":
        caps.append(limits.MCP_LEARNED_FILES)
    if max_files is not None:
        caps.append(require_count(max_files, "file cap", None))
    if caps and changed > min(caps):
        raise InvalidRequest(
            f"{changed:,} files are new or changed, over the limit of "
            f"{min(caps):,}; name a subfolder, or have a person run `brainconnect learn`."
        )


def _survey_files(session: Session, path: config.PathLike, scope: str | Scope | None) -> _Survey:
    """Compare the source files under a path with those that were learned."""
    start = require_existing_path(session, path)
    root, scope, ignores = _find_project(session, start, scope)
    learned_hashes = learned_files(session, scope=scope)
    changed = []
    remarks = []
    present = set()
    for item in source_files.walk_source_files(root, start, ignores):
        if isinstance(item, Remark):
            remarks.append(item)
            continue
        present.add(item.path)
        if learned_hashes.get(item.path) != item.hash:
            changed.append(item)
        if len(present) > limits.CODE_FILES:
            raise InvalidRequest(
                f"There are over {limits.CODE_FILES:,} source files, the limit for a scope; "
                "name a subfolder, or list what to leave out in .brainconnectignore."
            )
    unchanged = len(present) - len(changed)
    deleted = _filter_under(root, start, learned_hashes.keys() - present)
    return _Survey(root, scope, learned_hashes, changed, unchanged, deleted, remarks)


def _find_project(
    session: Session, start: Path, scope: str | Scope | None
) -> tuple[Path, str, IgnoreRules]:
    """Return the root and the scope of a path's project, and the ignore rules above the path."""
    folder = start if start.is_dir() else start.parent
    repository = workspace.repository_root(folder)
    ignores = _find_ignores_above(repository, start) if repository else None
    if repository and ignores is not None:
        return repository, _repository_scope(session, repository, scope), ignores
    if session.actor.via == "mcp":
        # An agent may add to its project's map, but may not start another.
        root = _find_mcp_project(session)
        ignores = None if repository else source_files.find_inherited_ignores(root, start)
        if ignores is None:
            raise InvalidRequest("That is hidden, installed or ignored; give no path.")
    else:
        # What a repository ignores, such as an installed package, is a project of its own.
        root = folder
        ignores = []
    scope = parse_storable_scope(scope or session.repositories.checkouts.folder_scope(root))
    return root, scope, ignores


def _survey_removed_path(
    session: Session, path: config.PathLike, scope: str | Scope | None
) -> _Survey | None:
    """If a path in a repository is itself gone or ignored, find what was learned under it."""
    start = _resolve_path(session, path)
    nearest_folder = next(filter(os.path.isdir, (start, *start.parents)))
    root = workspace.repository_root(nearest_folder)
    if not root:
        return None
    if os.path.exists(start) and _find_ignores_above(root, start) is not None:  # noqa: PTH110
        return None
    scope = _repository_scope(session, root, scope)
    learned_hashes = learned_files(session, scope=scope)
    deleted = _filter_under(root, start, learned_hashes)
    if not deleted:
        return None
    return _Survey(
        root, scope, learned_hashes, changed=[], unchanged=0, deleted=deleted, remarks=[]
    )


def _repository_scope(session: Session, root: Path, scope: str | Scope | None) -> str:
    return parse_storable_scope(scope or session.repositories.scopes_at(root)[0])


def _find_ignores_above(root: Path, start: Path) -> IgnoreRules | None:
    """Return the ignore rules that apply at a path, or None if the path is itself ignored."""
    return source_files.find_inherited_ignores(root, start, workspace.find_exclude_files(root))


def _filter_under(root: Path, start: Path, paths: Iterable[str]) -> tuple[str, ...]:
    """Return, in order, those of the paths from `root` that are at or under `start`."""
    prefix = "" if start == root else f"{start.relative_to(root).as_posix()}/"
    return tuple(sorted(path for path in paths if f"{path}/".startswith(prefix)))


def _parse_files(
    files: list[SourceFile], remarks: list[Remark], progress: Progress
) -> Iterator[Outline]:
    """Yield each file's outline, and add to `remarks` where one is incomplete."""
    if not files:
        return
    # Slow to load: tree-sitter.
    from brainconnect.features.code.parsing.outline import build_outline

    for done, file in enumerate(files, 1):
        outline = build_outline(file.path, file.content, file.hash)
        if outline.error_line:
            message = "A syntax error, or syntax that the parser lacks; the rest was read."
            remarks.append(Remark(file.path, outline.error_line, message))
        if _json_size(outline) > _BATCH_BYTES:
            remarks.append(Remark(file.path, None, "Too many symbols; only its name was kept."))
            outline = Outline(path=file.path, hash=file.hash, language=outline.language)
        yield outline
        progress("Parsing", done, len(files))


def _send_changes(
    session: Session, scope: str, outlines: Iterable[Outline], deleted: tuple[str, ...]
) -> Parsed:
    """Send the changes in batches that each fit one request, and then have the map linked."""
    for first in range(0, len(deleted), _DELETED_PER_BATCH):
        add_outlines(session, [], deleted=deleted[first : first + _DELETED_PER_BATCH], scope=scope)
    batch: list[Outline] = []
    room = _BATCH_BYTES
    for outline in outlines:
        size = _json_size(outline)
        if batch and size > room:
            add_outlines(session, batch, scope=scope)
            batch = []
            room = _BATCH_BYTES
        batch.append(outline)
        room -= size
    if batch:
        add_outlines(session, batch, scope=scope)
    return link_outlines(session, scope=scope)


def _json_size(outline: Outline) -> int:
    return len(json.dumps(vars(outline)))
