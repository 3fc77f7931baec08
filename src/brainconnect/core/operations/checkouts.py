"""Remembers each checkout's scope in the home, so that a change of name can be noticed.

A checkout is known by when git created it. That survives a move, and is not cloned: so a fork, a
namesake and a repository made again in the same place are all new ones. Nothing is written into
the checkout, and nothing that a repository can commit is believed.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.text import sha256
from brainconnect.core.operations import workspace
from brainconnect.core.operations.workspace import GitRepository
from brainconnect.core.system.files import write_atomically

# Stands for the creation time of a folder that is in no repository.
_PLAIN_FOLDER = "folder"


@dataclass(frozen=True)
class CheckoutRecord:
    """What was last seen of one checkout. Its worktrees share it."""

    # Its `.git` folder.
    path: str
    created: str
    scope: str
    named_by: Literal["origin", "commit", "path"]
    # Its origin's host, and the scope that the origin spells. Both are empty if it has none.
    host: str = ""
    origin: str = ""
    cloned: str = ""
    # Both have the latest first.
    former_scopes: list[str] = field(default_factory=list)
    former_paths: list[str] = field(default_factory=list)
    # For each ledger, the former scopes that it was found to hold nothing of.
    emptied: dict[str, list[str]] = field(default_factory=dict)
    # The ledgers that have all of its memory under `scope`, and so need not be asked again.
    settled: list[str] = field(default_factory=list)

    @property
    def exists(self) -> bool:
        if self.created == _PLAIN_FOLDER:
            return os.path.isdir(self.path)  # noqa: PTH112 (never raises)
        return workspace.creation_stamp(Path(self.path)) == self.created


class CheckoutRegistry:
    """A file for each checkout, so that the usual call reads one, and writers never meet."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "checkouts"

    def recognise(self, repository: GitRepository) -> CheckoutRecord:
        """Return the checkout's record, brought up to date."""
        path, created = str(repository.git_dir), workspace.creation_stamp(repository.git_dir)
        known = _read(self._file(path, created))
        if known and known.origin == repository.origin and known.named_by != "path":
            return known
        others = [one for one in self.all() if one != known]
        cloned = workspace.clone_fingerprint(repository)
        before = known or _moved_from(others, created)
        if before and cloned and before.cloned != cloned:
            before = None
        others = [one for one in others if one != before]
        now = CheckoutRecord(
            path, created, *_name(repository, before, others), repository.host, repository.origin
        )
        if before:
            now = _continuing(before, now)
            if before.scope != now.scope and _was_anothers(before, repository, others):
                kept = [one for one in now.former_scopes if one != before.scope]
                now = replace(now, former_scopes=kept)
        else:
            now = replace(now, cloned=cloned)
            now = replace(now, former_scopes=_guesses(repository, now, others))
        if now != known:
            self.save(now)
        if before and before.path != path:
            with suppress(OSError):
                self.file_of(before).unlink()
        return now

    def scope_of(self, folder: Path) -> str:
        """The scope of the repository around a folder, without asking any ledger."""
        if (repository := workspace.read_repository(folder)) is None:
            return GLOBAL
        return repository.override or self.recognise(repository).scope

    def folder_scope(self, folder: Path) -> str:
        """The scope for code that is in no repository: its folder's name, unless that is taken."""
        if known := _read(self._file(str(folder), _PLAIN_FOLDER)):
            return known.scope
        scope = workspace.folder_scope(folder)
        for other in self.all():
            if other.scope == scope and not other.exists:
                # Most likely this is that folder, moved.
                self.file_of(other).unlink(missing_ok=True)
            elif other.scope == scope:
                scope = f"{scope}-{_digest(str(folder))[:8]}"
                break
        self.save(CheckoutRecord(str(folder), _PLAIN_FOLDER, scope, "path"))
        return scope

    def is_in_use(self, scope: str) -> bool:
        """Whether a checkout that is still on this machine goes by this scope."""
        return any(one.scope.casefold() == scope.casefold() and one.exists for one in self.all())

    def forget_ledgers(self) -> None:
        """Have each checkout look for its former scopes again, at its next use."""
        for checkout in self.all():
            self.save(replace(checkout, emptied={}, settled=[]))

    def all(self) -> list[CheckoutRecord]:
        return [one for one in map(_read, sorted(self._folder.glob("*.json"))) if one]

    def save(self, checkout: CheckoutRecord) -> None:
        # A sandbox may forbid it. The next command that can write will note the same things.
        with suppress(OSError):
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_atomically(self.file_of(checkout), json.dumps(asdict(checkout)).encode())

    def file_of(self, checkout: CheckoutRecord) -> Path:
        return self._file(checkout.path, checkout.created)

    def _file(self, path: str, created: str) -> Path:
        return self._folder / f"{_digest(f'{created} {path}')[:24]}.json"


def _read(file: Path) -> CheckoutRecord | None:
    try:
        return CheckoutRecord(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _digest(text: str) -> str:
    return sha256(ascii(text))


def _moved_from(others: list[CheckoutRecord], created: str) -> CheckoutRecord | None:
    """The record of this checkout at its old place. While that still exists, this is a copy."""
    return next((one for one in others if one.created == created and not one.exists), None)


def _name(
    repository: GitRepository, before: CheckoutRecord | None, others: list[CheckoutRecord]
) -> tuple[str, Literal["origin", "commit", "path"]]:
    """Choose the checkout's scope, and say what it was taken from."""
    if before and before.named_by == "origin" and repository.origin in ("", before.origin):
        # An origin that was removed, or renamed to upstream, still is the best name.
        return before.scope, "origin"
    if repository.origin:
        return _name_by_origin(repository, others), "origin"
    if before and before.named_by == "commit" and _folder(before).name == repository.folder.name:
        # Amending the first commit, or switching to an orphan branch, makes no new repository.
        return before.scope, "commit"
    if root := workspace.root_commit(repository.root):
        return repository.scope_with(root), "commit"
    if before and before.path == str(repository.git_dir):
        return before.scope, "path"
    scope = repository.scope_by_path
    if any(scope in (one.scope, *one.former_scopes) for one in others):
        scope = repository.scope_with(_digest(workspace.creation_stamp(repository.git_dir)))
    return scope, "path"


def _name_by_origin(repository: GitRepository, others: list[CheckoutRecord]) -> str:
    """The origin's path, with its host too if an unrelated repository elsewhere has that path."""
    namesakes = [one for one in others if one.origin.casefold() == repository.origin.casefold()]
    with_host = f"repo:{repository.host}/{repository.origin.removeprefix('repo:')}"
    if same_host := [one.scope for one in namesakes if one.host == repository.host]:
        return with_host if with_host in same_host else repository.origin
    for other in namesakes:
        is_holder = other.scope == other.origin and other.exists
        if is_holder and workspace.are_unrelated(repository.git_dir, Path(other.path)):
            return with_host
    return repository.origin


def _continuing(before: CheckoutRecord, now: CheckoutRecord) -> CheckoutRecord:
    """Carry a checkout's past over to what it is called now."""
    if (before.scope, before.path) == (now.scope, now.path):
        return replace(before, named_by=now.named_by, host=now.host, origin=now.origin)
    former_scopes = [before.scope, *before.former_scopes]
    was_left = any(now.scope in scopes for scopes in before.emptied.values())
    if now.scope in former_scopes and not was_left:
        # It is back at a name whose memory stayed there, so the names between were a detour.
        former_scopes = former_scopes[former_scopes.index(now.scope) :]
    return replace(
        now,
        cloned=before.cloned,
        former_scopes=[one for one in dict.fromkeys(former_scopes) if one != now.scope],
        former_paths=[
            one for one in dict.fromkeys([before.path, *before.former_paths]) if one != now.path
        ],
        emptied={
            ledger: [one for one in scopes if one not in (before.scope, now.scope)]
            for ledger, scopes in before.emptied.items()
        },
    )


def _was_anothers(
    before: CheckoutRecord, repository: GitRepository, others: list[CheckoutRecord]
) -> bool:
    """Whether the name that a checkout is leaving belongs to an unrelated repository."""
    return any(
        one.scope.casefold() == before.scope.casefold()
        and one.exists
        and workspace.are_unrelated(repository.git_dir, Path(one.path))
        for one in others
    )


def _guesses(
    repository: GitRepository, now: CheckoutRecord, others: list[CheckoutRecord]
) -> list[str]:
    """The names that a checkout seen for the first time had before its origin and first commit.

    A clone had neither: the repository that it was cloned from did.
    """
    if now.named_by == "path" or now.cloned:
        return []
    root = workspace.root_commit(repository.root)
    names = [repository.scope_with(root)] if root else []
    taken = {scope for one in others for scope in (one.scope, *one.former_scopes)}
    return [one for one in (*names, repository.scope_by_path) if one not in {now.scope, *taken}]


def _folder(checkout: CheckoutRecord) -> Path:
    return workspace.repository_folder(Path(checkout.path))
