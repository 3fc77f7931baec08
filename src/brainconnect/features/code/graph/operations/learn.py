"""Parsing a checkout into the ledger. The parser runs where the files are."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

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
from brainconnect.features.code.graph.records import Learned, Parsed, Pruned
from brainconnect.features.code.parsing.records import Outline

if TYPE_CHECKING:
    from brainconnect.core.system.git import IgnoreRules
    from brainconnect.features.code.graph.parsed_code import MapKey
    from brainconnect.features.code.parsing.source_files import SourceFile

# Half of a request, which leaves room for escapes and for the names of deleted files.
_BATCH_BYTES = limits.REQUEST_BYTES // 2
_DELETED_A_BATCH = 1_000


class _Survey(NamedTuple):
    root: Path
    scope: str
    known: dict[str, str]
    changed: list["SourceFile"]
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
    found = _survey(session, path, scope)
    caps = [limits.MCP_LEARNED_FILES] * (session.actor.via == "mcp")
    caps += [require_count(max_files, "file cap", None)] if max_files is not None else []
    if caps and len(found.changed) > min(caps):
        raise InvalidRequest(
            f"{len(found.changed):,} files are new or changed, over the limit of "
            f"{min(caps):,}; name a subfolder, or have a person run `brainconnect learn`."
        )
    totals = None
    if not dry_run:
        outlines = _outlines(found.changed, found.remarks, progress or ignore_progress)
        totals = _send(session, found.scope, outlines, found.deleted)
    paths = [file.path for file in found.changed]
    is_empty = not (paths or found.unchanged or found.deleted)
    advice = "No Python, JavaScript, TypeScript, Go, Rust or Java file is there to read."
    return Learned(
        scope=found.scope,
        root=os.fsencode(found.root).decode(errors="replace"),
        new=tuple(one for one in paths if one not in found.known),
        modified=tuple(one for one in paths if one in found.known),
        deleted=found.deleted,
        unchanged=found.unchanged,
        totals=totals,
        remarks=tuple(found.remarks),
        warnings=(advice,) * is_empty,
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
    found = _left_behind(session, path, scope) or _survey(session, path, scope)
    if not dry_run:
        _send(session, found.scope, (), found.deleted)
    return Pruned(scope=found.scope, deleted=found.deleted, dry_run=dry_run)


@operation("propose", "upkeep")
def unlearn(session: Session, *, scope: str | Scope | None = None, dry_run: bool = False) -> Pruned:
    """Drop all that you parsed into a scope. No entry is touched."""
    from brainconnect.features.code.graph import parsed_code

    where = _own_map(session, scope)
    with session.ledger.store.write() as tx:
        deleted = tuple(sorted(parsed_code.read_file_hashes(tx, where)))
        if not dry_run:
            parsed_code.delete_map(tx, where)
    return Pruned(scope=where.scope, deleted=deleted, dry_run=dry_run)


@operation("propose", "reads")
def learned_files(session: Session, *, scope: str | Scope | None = None) -> dict[str, str]:
    """The hash of each file that `learn` need not send again."""
    from brainconnect.features.code.graph import parsed_code

    with session.ledger.store.read() as tx:
        return parsed_code.read_file_hashes(tx, _own_map(session, scope))


@operation("propose", "upkeep")
def add_outlines(
    session: Session,
    outlines: Many[Outline],
    *,
    deleted: Many[str] | None = None,
    scope: str | Scope | None = None,
) -> None:
    """Store parsed files, as `learn` does. A server shares only a reviewer's with others."""
    from brainconnect.features.code.graph import parsed_code
    from brainconnect.features.code.parsing import source_files

    gone = [path for path in as_list(deleted) if source_files.is_valid_source_path(path)]
    if (given := as_list(outlines)) or gone:
        parsed_code.store_files(session.ledger.store, _own_map(session, scope), given, gone)


@operation("propose", "upkeep")
def link_outlines(session: Session, *, scope: str | Scope | None = None) -> Parsed:
    """Resolve the imports and calls between stored files, as `learn` does last."""
    from brainconnect.features.code.graph import parsed_code

    return parsed_code.link(session.ledger.store, _own_map(session, scope))


def _own_map(session: Session, scope: str | Scope | None) -> "MapKey":
    from brainconnect.features.code.graph import parsed_code

    named = session.actor.require_scope(parse_storable_scope(scope or session.default_scope))
    where = parsed_code.map_written_by(session.actor, named)
    if not (where.owner or session.actor.may_change(named)):
        raise Forbidden(f"This token does not govern {named}; name one of its own scopes.")
    return where


def _survey(session: Session, path: config.PathLike, scope: str | Scope | None) -> _Survey:
    from brainconnect.features.code.parsing import source_files

    start = reachable_path(session, path)
    folder = start if start.is_dir() else start.parent
    root = workspace.repository_root(folder)
    if root and (ignores := _ignores_above(root, start)) is not None:
        target = parse_storable_scope(scope or session.repositories.scopes_at(root)[0])
    elif session.actor.via == "mcp":
        # An agent adds to its project's map, and makes no other.
        is_repository, root = bool(root), _project_folder(session)
        ignores = None if is_repository else source_files.find_inherited_ignores(root, start)
        if ignores is None:
            raise InvalidRequest("That is hidden, installed or ignored; give no path.")
        target = parse_storable_scope(scope or session.repositories.checkouts.folder_scope(root))
    else:
        # What a repository ignores, such as an installed package, is no part of it.
        root, ignores = folder, []
        target = parse_storable_scope(scope or session.repositories.checkouts.folder_scope(folder))
    known = learned_files(session, scope=target)
    changed, seen, remarks = [], set(), []
    for one in source_files.walk_source_files(root, start, ignores):
        if isinstance(one, Remark):
            remarks.append(one)
            continue
        seen.add(one.path)
        if known.get(one.path) != one.hash:
            changed.append(one)
        if len(seen) > limits.CODE_FILES:
            raise InvalidRequest(
                f"There are over {limits.CODE_FILES:,} source files, the limit for a scope; "
                "name a subfolder, or list what to leave out in .brainconnectignore."
            )
    deleted = _under(root, start, known.keys() - seen)
    return _Survey(root, target, known, changed, len(seen) - len(changed), deleted, remarks)


def _left_behind(
    session: Session, path: config.PathLike, scope: str | Scope | None
) -> _Survey | None:
    """What a repository's map still has of a path that is itself gone or ignored."""
    start = _located(session, path)
    root = workspace.repository_root(next(filter(os.path.isdir, (start, *start.parents))))
    if not root or (os.path.exists(start) and _ignores_above(root, start) is not None):  # noqa: PTH110
        return None
    target = parse_storable_scope(scope or session.repositories.scopes_at(root)[0])
    known = learned_files(session, scope=target)
    deleted = _under(root, start, known)
    return _Survey(root, target, known, [], 0, deleted, []) if deleted else None


def reachable_path(session: Session, path: config.PathLike) -> Path:
    if not os.path.exists(start := _located(session, path)):  # noqa: PTH110
        raise InvalidRequest(f"There is no file or folder {os.fspath(path)!r}; check the path.")
    return start


def _located(session: Session, path: config.PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path) or path == "":
        raise InvalidRequest("The path is empty or is not text; name a folder or a file.")
    if session.actor.via != "mcp":
        return Path(os.path.realpath(Path(session.working_folder or ".", path)))
    project = _project_folder(session)
    start = Path(os.path.realpath(project / path))
    # Said before whether it exists, which is none of the agent's business.
    if not start.is_relative_to(project):
        raise Forbidden(f"Over MCP, only {project} is learned; name a path inside it.")
    return start


def _project_folder(session: Session) -> Path:
    """Where the client started us. One with no project starts us at the root, or at home."""
    started = Path(session.working_folder or os.environ.get("CLAUDE_PROJECT_DIR") or ".").resolve()
    project = workspace.repository_root(started) or started
    if Path.home().resolve().is_relative_to(project):
        raise Forbidden("This client has no project; have a person run `brainconnect learn`.")
    return project


def _send(
    session: Session, scope: str, outlines: Iterable[Outline], deleted: tuple[str, ...]
) -> Parsed:
    for first in range(0, len(deleted), _DELETED_A_BATCH):
        add_outlines(session, [], deleted=deleted[first : first + _DELETED_A_BATCH], scope=scope)
    batch: list[Outline] = []
    room = _BATCH_BYTES
    for outline in outlines:
        size = _size(outline)
        if batch and size > room:
            add_outlines(session, batch, scope=scope)
            batch, room = [], _BATCH_BYTES
        batch.append(outline)
        room -= size
    if batch:
        add_outlines(session, batch, scope=scope)
    return link_outlines(session, scope=scope)


def _ignores_above(root: Path, start: Path) -> "IgnoreRules | None":
    from brainconnect.features.code.parsing import source_files

    return source_files.find_inherited_ignores(root, start, workspace.find_exclude_files(root))


def _under(root: Path, start: Path, paths: Iterable[str]) -> tuple[str, ...]:
    prefix = "" if start == root else f"{start.relative_to(root).as_posix()}/"
    return tuple(sorted(one for one in paths if f"{one}/".startswith(prefix)))


def _outlines(
    files: list["SourceFile"], remarks: list[Remark], progress: Progress
) -> Iterator[Outline]:
    for done, file in enumerate(files, 1):
        from brainconnect.features.code.parsing.outline import build_outline

        parsed = build_outline(file.path, file.content, file.hash)
        if line := parsed.error_line:
            told = "A syntax error, or syntax that the parser lacks; the rest was read."
            remarks.append(Remark(file.path, line, told))
        if _size(parsed) > _BATCH_BYTES:
            remarks.append(Remark(file.path, None, "Too many symbols; only its name was kept."))
            parsed = Outline(path=file.path, hash=file.hash, language=parsed.language)
        yield parsed
        progress("Parsing", done, len(files))


def _size(outline: Outline) -> int:
    return len(json.dumps(vars(outline)))
