"""`sync init`: makes the repository, and checks the remote before anything is restored."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from brainconnect.domain.actor import Actor
from brainconnect.domain.errors import BackendError, InvalidRequest
from brainconnect.domain.mirror import Synced
from brainconnect.domain.scope import parse_scope
from brainconnect.ledger.journal import Ledger
from brainconnect.views.mirror import catalog as catalogs
from brainconnect.views.mirror import git
from brainconnect.views.mirror.catalog import Catalog, Choice
from brainconnect.views.mirror.git import GitFailed, Repository
from brainconnect.views.mirror.incoming import settings_in
from brainconnect.views.mirror.syncing import Sync, fetch, is_of_ledger

# scheme://..., or scp's host:path. A one-letter host is a Windows drive.
_ADDRESS = re.compile(r"[^/\\:]{2,}:")
_LITTER = ".DS_Store\nThumbs.db\n.obsidian/\n.idea/\n.vscode/\n.trash/\n*.sw?\n*~\n.#*\n\\#*#\n"


def start(
    ledger: Ledger, actor: Actor, home: Path, remote: str | None, asked: dict[str, Any]
) -> Synced:
    """`asked` has the options that were given. The others stay as they were."""
    folder = catalogs.folder(home)
    is_new = not (folder / ".git").is_dir()
    if is_new and folder.exists() and any(folder.iterdir()):
        raise InvalidRequest(f"{folder} holds files and is no git repository; move it away.")
    remote = remote and _address(remote)
    branch = remote and _default_branch(home, remote)
    folder.mkdir(mode=0o700, exist_ok=True)
    repository = Repository(folder)
    earlier = None if is_new else repository.ask("config", "remote.origin.url")
    try:
        if is_new:
            repository("init", "-q")
        (folder / ".git" / "brainconnect").mkdir(exist_ok=True)
        branch = branch or repository("symbolic-ref", "--short", "HEAD")
        theirs = _connect(repository, remote, branch)
        inherited = settings_in(repository, repository.tree(theirs or repository.commit_at("HEAD")))
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        else:
            _point_at(repository, earlier)
        raise
    _settle_in(repository, branch)
    catalog = _earlier_catalog(home)
    usual = catalog.choice if catalog else _inherited(ledger, inherited, "scopes" in asked)
    choice = replace(usual, **asked)
    if not (catalog and is_of_ledger(catalog, ledger)):
        fresh = Catalog(choice=choice, branch=branch)
        return Sync(ledger, actor, home, fresh, is_restore=True, is_new_choice=True).run()
    if not all(map(usual.covers, choice.scopes)) or (usual.scopes and not choice.scopes):
        # The records of the scopes that were left out have yet to be read.
        catalog.base = None
    catalog.choice, catalog.branch = choice, branch
    catalog.remote_tip = catalog.remote_tip if remote == earlier else None
    return Sync(
        ledger, actor, home, catalog, is_restore=remote != earlier, is_new_choice=True
    ).run()


def _address(remote: str) -> str:
    if remote.startswith("-") or not remote.isprintable():
        raise InvalidRequest("The remote must be a git URL or a folder's path; check it.")
    return remote if _ADDRESS.match(remote) else os.path.abspath(Path(remote).expanduser())  # noqa: PTH100


def _default_branch(home: Path, remote: str) -> str:
    try:
        listed = git.over_network(
            home, "ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*"
        )
        branches = re.findall(r"(?m)^\w+\trefs/heads/(.+)$", listed)
        if named := re.search(r"(?m)^ref: refs/heads/(.+)\tHEAD$", listed):
            return named[1]
        if branches:
            return branches[0] if len(branches) == 1 else "main"
        # Only a clone is told the branch that an empty repository expects.
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            git.over_network(Path(scratch), "clone", "-q", "--", remote, ".")
            return Repository(Path(scratch))("symbolic-ref", "--short", "HEAD")
    except GitFailed as error:
        raise InvalidRequest(
            f"The remote is unreachable ({error}); create the repository, check its address, and "
            "make sure that git can reach it without asking for a password."
        ) from None


def _connect(repository: Repository, remote: str | None, branch: str) -> str | None:
    _point_at(repository, remote)
    if not remote:
        return None
    try:
        theirs = fetch(repository, branch)
        probe = theirs or repository.commit(repository.write_tree({}), (), "probe\n")
        spec = f"{probe}:refs/heads/{branch}"
        git.over_network(repository.folder, "push", "-q", "--dry-run", "origin", spec)
    except GitFailed as error:
        raise InvalidRequest(
            f"The remote does not take a push ({error}); give this machine's key write access. "
            "To restore without it, clone the remote as mirror/ in the home and use --no-remote."
        ) from None
    return theirs


def _point_at(repository: Repository, remote: str | None) -> None:
    repository.ask("remote", "remove", "origin")
    if remote:
        repository("remote", "add", "--", "origin", remote)


def _settle_in(repository: Repository, branch: str) -> None:
    if repository("symbolic-ref", "--short", "HEAD") != branch:
        repository("branch", "-M", branch)
    if repository.ask("config", "remote.origin.url"):
        repository("config", f"branch.{branch}.remote", "origin")
        repository("config", f"branch.{branch}.merge", f"refs/heads/{branch}")
    about = repository.folder / ".git" / "info"
    about.mkdir(exist_ok=True)
    for name, content in (("exclude", _LITTER), ("attributes", "* -text -filter -ident\n")):
        with (about / name).open("a+", encoding="utf-8") as file:
            file.seek(0)
            if content not in file.read():
                file.write(content)


def _earlier_catalog(home: Path) -> Catalog | None:
    with suppress(BackendError):
        return catalogs.load(home) if catalogs.is_set_up(home) else None
    return None


def _inherited(ledger: Ledger, theirs: dict[str, Any], has_scopes: bool) -> Choice:
    """A restore goes on with the mirror's own options.

    Whoever wrote those must not draw private entries out of a ledger that has some.
    """
    with ledger.store.read() as tx:
        is_empty = not tx.value("last_event")
    listed = theirs.get("scopes")
    scopes = tuple(map(parse_scope, listed if isinstance(listed, list) else ()))
    shared = tuple(filter(Choice().covers, scopes))
    if scopes and not (has_scopes or shared or is_empty):
        raise InvalidRequest(
            "This mirror holds only user: scopes; name with --scope the ones that it may have."
        )
    return Choice(
        scopes=scopes if is_empty else shared,
        episodes=is_empty and theirs.get("episodes") is True,
        review_edits=theirs.get("review_edits") is True,
    )
