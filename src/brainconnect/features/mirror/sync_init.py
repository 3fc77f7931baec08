"""`sync init`: makes the repository, and checks the remote before anything is restored.

Its arguments are saved before anything else changes, so that a plain `sync` can finish it.
"""

import json
import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError, Forbidden, InvalidRequest
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.system.files import write_atomically
from brainconnect.features.mirror import git
from brainconnect.features.mirror.catalog import (
    MirrorCatalog,
    MirrorOptions,
    init_request_file,
    is_set_up,
    load_catalog,
    mirror_folder,
    save_catalog,
)
from brainconnect.features.mirror.changes import read_mirror_settings
from brainconnect.features.mirror.git import GitFailed, MirrorRepository
from brainconnect.features.mirror.records import Deletions, Synced
from brainconnect.features.mirror.recovery import is_catalog_of_ledger, recover_from_stop
from brainconnect.features.mirror.sync import SyncRun, fetch_branch

# scheme://..., or scp's host:path. A one-letter host is a Windows drive.
_ADDRESS = re.compile(r"[^/\\:]{2,}:")
_REMOTE_URL = "remote.origin.url"
_OPTIONS = ("episodes", "with_proposals", "with_contacts")
_IGNORED_FILES = (
    ".DS_Store\nThumbs.db\n.obsidian/\n.idea/\n.vscode/\n.trash/\n*.sw?\n*~\n.#*\n\\#*#\n"
)


@dataclass(frozen=True, kw_only=True)
class _InitRequest:
    """The arguments of a `sync init`. They are saved as JSON."""

    remote: str | None
    # The remote that the mirror had before, and the branch that the new one expects.
    earlier_remote: str | None
    branch: str | None
    # The options that were given. The others stay as they were.
    asked: dict[str, Any]


def initialise_mirror(
    ledger: Ledger, actor: Actor, home: Path, remote: str | None, asked: dict[str, Any]
) -> Synced:
    """Set the mirror up, or change its remote or the options in `asked`; then sync."""
    folder = mirror_folder(home)
    is_new = not (folder / ".git").is_dir()
    if is_new and folder.exists() and any(folder.iterdir()):
        raise InvalidRequest(f"{folder} holds files and is no git repository; move it away.")
    branch = None
    if remote:
        remote = _normalize_remote(remote)
        branch = _find_default_branch(home, remote)
    repository = MirrorRepository(folder)
    earlier_remote = None
    if not is_new:
        recover_from_stop(home)
        stopped = _load_request(home)
        if stopped:
            earlier_remote = stopped.earlier_remote
        else:
            earlier_remote = repository.run_or_none("config", _REMOTE_URL)
    request = _InitRequest(remote=remote, earlier_remote=earlier_remote, branch=branch, asked=asked)
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        repository.state_folder.mkdir(parents=True, exist_ok=True)
        content = json.dumps(asdict(request)).encode()
        write_atomically(init_request_file(home), content, durable=True)
        catalog = _carry_out_request(ledger, home, request)
    except (InvalidRequest, KeyboardInterrupt):
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        else:
            _set_remote(repository, earlier_remote)
            init_request_file(home).unlink(missing_ok=True)
        raise
    synced = SyncRun(ledger, actor, home, catalog, local_author=actor.name).run()
    return replace(synced, warnings=(*synced.warnings, *_describe_foreign(catalog)))


def resume_and_sync(
    ledger: Ledger,
    actor: Actor,
    home: Path,
    caller: Actor | None,
    local_author: str,
    deletions: Deletions | None,
) -> Synced:
    """Finish any stopped work and sync, unless the mirror holds more than the `caller` may see."""
    recover_from_stop(home)
    if request := _load_request(home):
        _carry_out_request(ledger, home, request)
    catalog = load_catalog(home, with_items=False)
    if caller and not catalog.choice.is_visible_to(caller):
        raise Forbidden(
            "This mirror holds other people's user: scopes or conversations; sync as an "
            "admin, or POST /wake."
        )
    return SyncRun(ledger, actor, home, catalog, local_author, deletions, has_items=False).run()


def _load_request(home: Path) -> _InitRequest | None:
    try:
        return _InitRequest(**json.loads(init_request_file(home).read_bytes()))
    except FileNotFoundError:
        return None


def _carry_out_request(ledger: Ledger, home: Path, request: _InitRequest) -> MirrorCatalog:
    """Make the repository and the catalog that a request asks for. It is safe to do again."""
    repository = MirrorRepository(mirror_folder(home))
    repository.run("init", "-q")
    branch = request.branch or repository.run("symbolic-ref", "--short", "HEAD")
    remote_tip = _connect(repository, request.remote, branch)
    head = repository.resolve_commit("HEAD")
    saved_settings = read_mirror_settings(repository, repository.read_tree(remote_tip or head))
    asked = dict(request.asked)
    if "scopes" in asked:
        asked["scopes"] = tuple(asked["scopes"])
    catalog = _load_earlier_catalog(home)
    defaults = (
        catalog.choice if catalog else _inherit_options(ledger, saved_settings, "scopes" in asked)
    )
    options = replace(defaults, **asked)
    _configure_repository(repository, branch)
    if catalog and is_catalog_of_ledger(catalog, ledger):
        _change_options(catalog, options)
        if request.remote != request.earlier_remote:
            catalog.remote_tip = None
            catalog.is_restore = True
    else:
        # Nothing is known of the options under which these commits were made.
        catalog = MirrorCatalog(
            choice=options, branch=branch, is_restore=True, private_history=head or remote_tip
        )
    catalog.branch = branch
    catalog.is_new_choice = True
    catalog.switched_off = [name for name in _OPTIONS if asked.get(name) is False]
    save_catalog(home, catalog)
    init_request_file(home).unlink()
    return catalog


def _change_options(catalog: MirrorCatalog, new: MirrorOptions) -> None:
    """Set new options, and mark what the next sync has to read again or keep from the remote."""
    old = catalog.choice
    catalog.choice = new
    gains_scopes = not all(map(old.covers, new.scopes)) or (old.scopes and not new.scopes)
    gains_option = any(getattr(new, name) and not getattr(old, name) for name in _OPTIONS)
    if gains_scopes or (gains_option and catalog.foreign):
        # The records and the edits of what was left out have yet to be read.
        catalog.base = None
    loses_proposals = old.with_proposals and not new.with_proposals
    loses_episodes = old.episodes and not new.episodes
    if loses_proposals or loses_episodes:
        # Unreviewed notes and quotes then leave the records, even if no entry does.
        catalog.private_history = "HEAD"


def _describe_foreign(catalog: MirrorCatalog) -> list[str]:
    """Return a warning if the remote holds entries that only another ledger mirrors."""
    count = len(catalog.foreign)
    if not count:
        return []
    return [
        f"The remote holds entries that this ledger's options leave out ({count:,}). They are in "
        "the ledger, and their files stay as they are. To mirror such entries from here too, add "
        "--with-proposals or --with-contacts; to remove them, --without-proposals or "
        "--without-contacts."
    ]


def _normalize_remote(remote: str) -> str:
    """Return a URL as it is, and a folder's path as an absolute one."""
    if remote.startswith("-") or not remote.isprintable():
        raise InvalidRequest("The remote must be a git URL or a folder's path; check it.")
    return remote if _ADDRESS.match(remote) else os.path.abspath(Path(remote).expanduser())  # noqa: PTH100


def _find_default_branch(home: Path, remote: str) -> str:
    """Ask the remote which branch to use. This also shows whether it can be reached."""
    try:
        refs = git.run_over_network(
            home, "ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*"
        )
        branches = re.findall(r"(?m)^\w+\trefs/heads/(.+)$", refs)
        if default := re.search(r"(?m)^ref: refs/heads/(.+)\tHEAD$", refs):
            return default[1]
        if branches:
            return branches[0] if len(branches) == 1 else "main"
        # Only a clone is told the branch that an empty repository expects.
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            git.run_over_network(Path(scratch), "clone", "-q", "--", remote, ".")
            return MirrorRepository(Path(scratch)).run("symbolic-ref", "--short", "HEAD")
    except GitFailed as error:
        raise InvalidRequest(
            f"The remote is unreachable ({error}); create the repository, check its address, and "
            "make sure that git can reach it without asking for a password."
        ) from None


def _connect(repository: MirrorRepository, remote: str | None, branch: str) -> str | None:
    """Set the remote, fetch its branch and check that we may push. Return its last commit.

    The check is a dry run, so a hook on the remote can still refuse the real push.
    """
    _set_remote(repository, remote)
    if not remote:
        return None
    try:
        remote_tip = fetch_branch(repository, branch)
        probe = remote_tip or repository.create_commit(repository.run("mktree"), (), "probe\n")
        spec = f"{probe}:refs/heads/{branch}"
        git.run_over_network(repository.folder, "push", "-q", "--dry-run", "origin", spec)
    except GitFailed as error:
        if error.is_local:
            raise
        raise InvalidRequest(
            f"The remote does not take a push ({error}); give this machine's key write access. "
            "To restore without it, clone the remote as mirror/ in the home and use --no-remote."
        ) from None
    return remote_tip


def _set_remote(repository: MirrorRepository, remote: str | None) -> None:
    if repository.run_or_none("config", _REMOTE_URL) == remote:
        return
    if "origin" in repository.run("remote").split("\n"):
        repository.run("remote", "remove", "origin")
    if remote:
        repository.run("remote", "add", "--", "origin", remote)


def _configure_repository(repository: MirrorRepository, branch: str) -> None:
    """Name the branch, track the remote, ignore editors' files, and turn off git's filters."""
    if repository.run("symbolic-ref", "--short", "HEAD") != branch:
        repository.run("branch", "-M", branch)
    if repository.run_or_none("config", _REMOTE_URL):
        repository.run("config", f"branch.{branch}.remote", "origin")
        repository.run("config", f"branch.{branch}.merge", f"refs/heads/{branch}")
    info_folder = repository.folder / ".git" / "info"
    info_folder.mkdir(exist_ok=True)
    for name, content in (("exclude", _IGNORED_FILES), ("attributes", "* -text -filter -ident\n")):
        file = info_folder / name
        earlier = file.read_bytes() if file.exists() else b""
        if content.encode() not in earlier:
            write_atomically(file, earlier + content.encode())


def _load_earlier_catalog(home: Path) -> MirrorCatalog | None:
    """Return the saved catalog, unless it is missing or damaged."""
    with suppress(BackendError):
        return load_catalog(home) if is_set_up(home) else None
    return None


def _inherit_options(ledger: Ledger, settings: dict[str, Any], has_scopes: bool) -> MirrorOptions:
    """Return the options for a restore, from the settings that are saved in the mirror.

    Whoever wrote those must not be able to draw private entries out of a ledger that has some.
    Proposals and contacts are mirrored only by a ledger that was itself asked to.
    """
    with ledger.store.read() as tx:
        is_empty = not tx.value("last_event")
    saved_scopes = settings.get("scopes")
    scopes = tuple(map(parse_scope, saved_scopes if isinstance(saved_scopes, list) else ()))
    shared_scopes = tuple(filter(MirrorOptions().covers, scopes))
    if scopes and not (has_scopes or shared_scopes or is_empty):
        raise InvalidRequest(
            "This mirror holds only user: scopes; name with --scope the ones that it may have."
        )
    return MirrorOptions(
        scopes=scopes if is_empty else shared_scopes,
        episodes=is_empty and settings.get("episodes") is True,
        review_edits=settings.get("review_edits") is True,
    )
