"""Works out the scopes of a call that names none, and lets memory follow its repository."""

import os
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.ledger import other_scopes
from brainconnect.core.model import limits
from brainconnect.core.model.errors import BackendError
from brainconnect.core.model.scope import GLOBAL, parse_scope
from brainconnect.core.model.scope_reports import ScopesInUse
from brainconnect.core.model.text import sha256
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import Scopes, count, several
from brainconnect.core.operations.checkouts import Checkout, Checkouts
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, per_session
from brainconnect.core.operations.workspace import Repository


class _Found(NamedTuple):
    """A folder's scopes, which hold until the watched file changes."""

    own: tuple[str, ...]
    # A submodule's parents'.
    inherited: tuple[str, ...]
    folder: Path
    watched: Path
    changed_at: int | None


@operation("connect", "reads")
def scopes_in_use(session: Session, names: Scopes = None) -> ScopesInUse:
    """Say which of these scopes hold anything, in any letter case.

    A client asks this to find its repository's memory after a change of name.
    """
    wanted = [parse_scope(one) for one in several(names)]
    count(len(wanted) or 1, "number of scopes", limits.LABELS)
    with session.ledger.store.read() as tx:
        held = other_scopes.in_use(tx, session.actor, wanted)
    refused = (one for one in wanted if not session.actor.sees(one))
    return ScopesInUse(held=tuple(held), out_of_reach=tuple(refused))


@per_session
def known_checkouts(session: Session) -> Checkouts:
    return Checkouts(session.settings.home)


@per_session
def _found(session: Session) -> dict[Path, _Found]:
    return {}


def scopes_at(session: Session, folder: Path) -> tuple[str, ...]:
    found = _look_up(session, folder)
    return tuple(dict.fromkeys(found.own + found.inherited))


def repository_names_at(session: Session, folder: Path) -> tuple[str, ...]:
    """The scopes that stand for the repository around a folder, present and former."""
    return _look_up(session, folder).own


def advice_on_names(session: Session) -> str | None:
    """Say how to join this repository's memory, if some of it is under a former name."""
    if session.given_scopes:
        return None
    now = known_checkouts(session).scope_of(session.default_folder)
    for scope in repository_names_at(session, session.default_folder):
        if scope != now:
            return (
                f"This checkout is {now}, and also recalls {scope}. If that is its old name, "
                f"`brainconnect scope move {shlex.quote(scope)} {shlex.quote(now)}` gives its "
                "other clones the same memory."
            )
    return None


def _look_up(session: Session, folder: Path) -> _Found:
    # Git is asked once, and again only when another process has noticed a change of name.
    found = _found(session).get(folder)
    if found is None:
        found = _find_scopes(session, folder)
    elif found.changed_at != _changed_at(found.watched):
        found = _find_scopes(session, found.folder if found.folder.exists() else folder)
    _found(session)[folder] = found
    return found


def _find_scopes(session: Session, folder: Path) -> _Found:
    repository = workspace.describe(folder)
    if repository is None:
        here = Path(os.path.realpath(folder)) if folder.exists() else folder
        return _Found((GLOBAL,), (), here, here / ".git", _changed_at(here / ".git"))
    if repository.override:
        scopes, watched = [repository.override], repository.git_dir / "config"
    else:
        checkout = known_checkouts(session).recognise(repository)
        scopes, watched = (
            _follow(session, repository, checkout),
            known_checkouts(session).file_of(checkout),
        )
    parent = workspace.superproject(repository.root)
    inherited = scopes_at(session, parent) if parent else ()
    return _Found(tuple(scopes), inherited, repository.root, watched, _changed_at(watched))


def _follow(session: Session, repository: Repository, checkout: Checkout) -> list[str]:
    """Return the scope to write to, then any others that hold this checkout's memory."""
    ledger = sha256(ascii(session.location))[:16]
    if ledger in checkout.settled:
        return [checkout.scope]
    emptied = checkout.emptied.get(ledger, [])
    asked = [one for one in checkout.former_scopes if one not in emptied][: limits.LABELS - 1]
    found = scopes_in_use(session, [checkout.scope, *asked])
    current = [one for one in found.held if one.casefold() == checkout.scope.casefold()]
    former = [one for one in found.held if one not in current]
    if former and not current:
        is_refused = checkout.scope in found.out_of_reach
        if is_refused or not _lives_on(session, former[0], checkout, repository):
            old = former.pop(0)
            # Until someone who may do so has moved it, it goes on under the old name.
            current = [checkout.scope if _rename(session, old, checkout.scope) else old]
    scopes = [*(current or [checkout.scope]), *former]
    are_files_found = _follow_files(session, checkout, scopes[0])
    still_held = {one.casefold() for one in scopes}
    emptied = [*emptied, *(one for one in asked if one.casefold() not in still_held)]
    updated = replace(checkout, emptied=checkout.emptied | {ledger: emptied})
    if current == scopes == [checkout.scope] and are_files_found:
        updated = replace(updated, settled=[*checkout.settled, ledger])
    if updated != checkout:
        known_checkouts(session).save(updated)
    return scopes


def _lives_on(session: Session, old: str, checkout: Checkout, repository: Repository) -> bool:
    """Whether the old name may be another repository's now, as after a fork.

    Then its memory stays where it is, and nothing more is written there.
    """
    if old.casefold() in map(str.casefold, repository.other_remotes):
        return True
    old_owner, new_owner = (one.casefold().rpartition("/")[0] for one in (old, checkout.scope))
    if old_owner and old_owner != new_owner:
        return True
    # Nobody here knows what a server's other clones go by.
    is_shared = bool(session.remote) and checkout.named_by == "origin"
    return is_shared or known_checkouts(session).is_in_use(old)


def _may_follow(session: Session) -> bool:
    """A server cannot tell a rename from a claim to be one, and a hook has no time to write."""
    return not session.remote and session.actor.via != "hook" and session.actor.may("propose")


def _rename(session: Session, old: str, new: str) -> bool:
    """Move a repository's memory to its new scope. Returns whether it is there now."""
    if not _may_follow(session):
        return False
    from brainconnect.core.ledger import scope_moves

    # A ledger that cannot be written now is still read under the old name.
    with suppress(BackendError), session.ledger.writing(session.actor) as journal:
        held = other_scopes.in_use(journal.tx, session.actor, [old, new])
        # Another process may have been quicker.
        if held == [old]:
            scope_moves.rename(journal, old, new)
    return new in scopes_in_use(session, [new]).held


def _follow_files(session: Session, checkout: Checkout, scope: str) -> bool:
    """Tell the ledger where a moved checkout's imported files are. False if that must wait."""
    if session.remote or not checkout.former_paths:
        return True
    if not _may_follow(session):
        return False
    from brainconnect.core.ledger import scope_moves
    from brainconnect.core.system.files import storable_path

    now, *earlier = (
        storable_path(workspace.folder_of(Path(path))) + "/"
        for path in (checkout.path, *checkout.former_paths)
    )
    try:
        with session.ledger.store.read() as tx:
            # A checkout that moved into its own old folder has its new paths under that too.
            earlier = [one for one in earlier if not now.startswith(one)]
            earlier = [one for one in earlier if scope_moves.files_under(tx, scope, one)]
        for prefix in earlier:
            with session.ledger.store.write() as tx:
                scope_moves.relocate_files(tx, scope, prefix, now)
    except BackendError:
        return False
    return True


def _changed_at(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return None
