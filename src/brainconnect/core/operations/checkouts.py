"""Remembers each checkout's scope in the home, so that a change of name can be noticed.

A checkout is known by when git created it. That survives a move, and is not cloned: so a fork, a
namesake and a repository made again in the same place are all new ones. Nothing is written into
the checkout, and nothing that a repository can commit is believed.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, field, replace
from pathlib import Path
from typing import Literal

from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import positional_record
from brainconnect.core.model.text import sha256
from brainconnect.core.operations import workspace
from brainconnect.core.operations.workspace import GitRepository
from brainconnect.core.system.files import write_atomically

# Stands for the creation time of a folder that is in no repository.
_PLAIN_FOLDER = "folder"


@positional_record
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
        """Whether the checkout is still at its path."""
        if self.created == _PLAIN_FOLDER:
            return os.path.isdir(self.path)  # noqa: PTH112 (never raises)
        return workspace.creation_stamp(Path(self.path)) == self.created


class CheckoutRegistry:
    """The records in the home: a file for each, so that a call reads one and writers never meet."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "checkouts"

    def recognise(self, repository: GitRepository) -> CheckoutRecord:
        """Return the checkout's record, brought up to date."""
        path = str(repository.git_dir)
        created = workspace.creation_stamp(repository.git_dir)
        known = _read_record(self._file(path, created))
        if known and known.origin == repository.origin and known.named_by != "path":
            return known
        others = [record for record in self.all() if record != known]
        cloned = workspace.clone_fingerprint(repository)
        before = known or _find_record_before_move(others, created)
        if before and cloned and before.cloned != cloned:
            before = None
        others = [record for record in others if record != before]
        scope, named_by = _choose_scope(repository, before, others)
        now = CheckoutRecord(path, created, scope, named_by, repository.host, repository.origin)
        if before:
            now = _carry_history_over(before, now)
            if before.scope != now.scope and _belongs_to_another(before, repository, others):
                kept = [name for name in now.former_scopes if name != before.scope]
                now = replace(now, former_scopes=kept)
        else:
            now = replace(now, cloned=cloned)
            now = replace(now, former_scopes=_guess_former_scopes(repository, now, others))
        if now != known:
            self.save(now)
        if before and before.path != path:
            with suppress(OSError):
                self.file_of(before).unlink()
        return now

    def scope_of(self, folder: Path) -> str:
        """Return the scope of the repository around a folder, without asking any ledger."""
        if (repository := workspace.read_repository(folder)) is None:
            return GLOBAL
        return repository.override or self.recognise(repository).scope

    def folder_scope(self, folder: Path) -> str:
        """Return the scope for code in no repository: its folder's name, unless that is taken."""
        if known := _read_record(self._file(str(folder), _PLAIN_FOLDER)):
            return known.scope
        scope = workspace.folder_scope(folder)
        for other in self.all():
            if other.scope == scope and not other.exists:
                # Most likely this is that folder, moved.
                self.file_of(other).unlink(missing_ok=True)
            elif other.scope == scope:
                scope = f"{scope}-{_hash_text(str(folder))[:8]}"
                break
        self.save(CheckoutRecord(str(folder), _PLAIN_FOLDER, scope, "path"))
        return scope

    def is_in_use(self, scope: str) -> bool:
        """Return whether a checkout that is still on this machine goes by this scope."""
        return any(
            record.scope.casefold() == scope.casefold() and record.exists for record in self.all()
        )

    def forget_ledgers(self) -> None:
        """Have each checkout look for its former scopes again, at its next use."""
        for checkout in self.all():
            self.save(replace(checkout, emptied={}, settled=[]))

    def all(self) -> list[CheckoutRecord]:
        """Return every record that can be read."""
        return [
            record for record in map(_read_record, sorted(self._folder.glob("*.json"))) if record
        ]

    def save(self, checkout: CheckoutRecord) -> None:
        """Write a record, if the home can be written."""
        # A sandbox may forbid it. The next command that can write will note the same things.
        with suppress(OSError):
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_atomically(self.file_of(checkout), json.dumps(asdict(checkout)).encode())

    def file_of(self, checkout: CheckoutRecord) -> Path:
        """Return the file that holds a record."""
        return self._file(checkout.path, checkout.created)

    def _file(self, path: str, created: str) -> Path:
        return self._folder / f"{_hash_text(f'{created} {path}')[:24]}.json"


def _read_record(file: Path) -> CheckoutRecord | None:
    try:
        return CheckoutRecord(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _hash_text(text: str) -> str:
    return sha256(ascii(text))


def _find_record_before_move(others: list[CheckoutRecord], created: str) -> CheckoutRecord | None:
    """Return this checkout's record at its old place. If that still exists, this is a copy."""
    return next(
        (record for record in others if record.created == created and not record.exists), None
    )


def _choose_scope(
    repository: GitRepository, before: CheckoutRecord | None, others: list[CheckoutRecord]
) -> tuple[str, Literal["origin", "commit", "path"]]:
    """Choose the checkout's scope, and say what it was taken from."""
    if before and before.named_by == "origin" and repository.origin in ("", before.origin):
        # An origin that was removed, or renamed to upstream, still is the best name.
        return before.scope, "origin"
    if repository.origin:
        return _choose_scope_by_origin(repository, others), "origin"
    if (
        before
        and before.named_by == "commit"
        and _checkout_folder(before).name == repository.folder.name
    ):
        # Amending the first commit, or switching to an orphan branch, makes no new repository.
        return before.scope, "commit"
    if root := workspace.root_commit(repository.root):
        return repository.scope_with(root), "commit"
    if before and before.path == str(repository.git_dir):
        return before.scope, "path"
    scope = repository.scope_by_path
    if any(scope in (record.scope, *record.former_scopes) for record in others):
        scope = repository.scope_with(_hash_text(workspace.creation_stamp(repository.git_dir)))
    return scope, "path"


def _choose_scope_by_origin(repository: GitRepository, others: list[CheckoutRecord]) -> str:
    """Return the origin's path, with its host if an unrelated repository has the same path."""
    namesakes = [
        record for record in others if record.origin.casefold() == repository.origin.casefold()
    ]
    with_host = f"repo:{repository.host}/{repository.origin.removeprefix('repo:')}"
    if same_host := [record.scope for record in namesakes if record.host == repository.host]:
        return with_host if with_host in same_host else repository.origin
    for other in namesakes:
        is_holder = other.scope == other.origin and other.exists
        if is_holder and workspace.are_unrelated(repository.git_dir, Path(other.path)):
            return with_host
    return repository.origin


def _carry_history_over(before: CheckoutRecord, now: CheckoutRecord) -> CheckoutRecord:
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
        former_scopes=[name for name in dict.fromkeys(former_scopes) if name != now.scope],
        former_paths=[
            name for name in dict.fromkeys([before.path, *before.former_paths]) if name != now.path
        ],
        emptied={
            ledger: [name for name in scopes if name not in (before.scope, now.scope)]
            for ledger, scopes in before.emptied.items()
        },
    )


def _belongs_to_another(
    before: CheckoutRecord, repository: GitRepository, others: list[CheckoutRecord]
) -> bool:
    """Return whether the name that a checkout is leaving belongs to an unrelated repository."""
    return any(
        record.scope.casefold() == before.scope.casefold()
        and record.exists
        and workspace.are_unrelated(repository.git_dir, Path(record.path))
        for record in others
    )


def _guess_former_scopes(
    repository: GitRepository, now: CheckoutRecord, others: list[CheckoutRecord]
) -> list[str]:
    """Return the names that a newly seen checkout had before its origin and its first commit.

    A clone had none: the repository that it was cloned from did.
    """
    if now.named_by == "path" or now.cloned:
        return []
    root = workspace.root_commit(repository.root)
    names = [repository.scope_with(root)] if root else []
    taken = {scope for other in others for scope in (other.scope, *other.former_scopes)}
    return [name for name in (*names, repository.scope_by_path) if name not in {now.scope, *taken}]


def _checkout_folder(checkout: CheckoutRecord) -> Path:
    return workspace.repository_folder(Path(checkout.path))
