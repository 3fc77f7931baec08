"""Works out the scopes of a call that names none, and lets memory follow its repository."""

import os
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from brainconnect.core.ledger import access
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError
from brainconnect.core.model.reports import ScopesInUse
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.text import sha256
from brainconnect.core.operations import workspace
from brainconnect.core.operations.checkouts import CheckoutRecord, CheckoutRegistry
from brainconnect.core.operations.workspace import GitRepository
from brainconnect.core.system.files import path_to_text

if TYPE_CHECKING:
    from brainconnect.core.operations.remote import Remote


class _Found(NamedTuple):
    """A folder's scopes, which hold until the watched file changes."""

    own: tuple[str, ...]
    # A submodule's parents'.
    inherited: tuple[str, ...]
    folder: Path
    watched: Path
    changed_at: int | None


class Repositories:
    """Finds the scopes of the repository around a folder, and remembers them for one session."""

    def __init__(self, home: Path, actor: Actor, backend: "Ledger | Remote", location: str) -> None:
        self.checkouts = CheckoutRegistry(home)
        self._actor = actor
        self._backend = backend
        self._location = location
        self._found: dict[Path, _Found] = {}

    def scopes_at(self, folder: Path) -> tuple[str, ...]:
        """Return the default scopes in a folder, with the one to write to first."""
        found = self._look_up(folder)
        return tuple(dict.fromkeys(found.own + found.inherited))

    def names_at(self, folder: Path) -> tuple[str, ...]:
        """The scopes that stand for the repository around a folder, present and former."""
        return self._look_up(folder).own

    def advise_on_former_name(self, folder: Path) -> str | None:
        """Say how to join this repository's memory, if some of it is under a former name."""
        now = self.checkouts.scope_of(folder)
        for scope in self.names_at(folder):
            if scope != now:
                return (
                    f"This checkout is {now}, and also recalls {scope}. If that is its old name, "
                    f"`brainconnect scope move {shlex.quote(scope)} {shlex.quote(now)}` gives its "
                    "other clones the same memory."
                )
        return None

    def _look_up(self, folder: Path) -> _Found:
        # Git is asked once, and again only when another process has noticed a change of name.
        found = self._found.get(folder)
        if found is None:
            found = self._find_scopes(folder)
        elif found.changed_at != _changed_at(found.watched):
            found = self._find_scopes(found.folder if found.folder.exists() else folder)
        self._found[folder] = found
        return found

    def _find_scopes(self, folder: Path) -> _Found:
        repository = workspace.read_repository(folder)
        if repository is None:
            here = Path(os.path.realpath(folder)) if folder.exists() else folder
            return _Found((GLOBAL,), (), here, here / ".git", _changed_at(here / ".git"))
        if repository.override:
            scopes, watched = [repository.override], repository.git_dir / "config"
        else:
            checkout = self.checkouts.recognise(repository)
            scopes, watched = self._follow(repository, checkout), self.checkouts.file_of(checkout)
        parent = workspace.find_superproject(repository.root)
        inherited = self.scopes_at(parent) if parent else ()
        return _Found(tuple(scopes), inherited, repository.root, watched, _changed_at(watched))

    def _follow(self, repository: GitRepository, checkout: CheckoutRecord) -> list[str]:
        """Return the scope to write to, then any others that hold this checkout's memory."""
        ledger = sha256(ascii(self._location))[:16]
        if ledger in checkout.settled:
            return [checkout.scope]
        emptied = checkout.emptied.get(ledger, [])
        asked = [one for one in checkout.former_scopes if one not in emptied][: limits.LABELS - 1]
        found = self._ask_which_are_in_use([checkout.scope, *asked])
        current = [one for one in found.held if one.casefold() == checkout.scope.casefold()]
        former = [one for one in found.held if one not in current]
        if former and not current:
            is_refused = checkout.scope in found.out_of_reach
            if is_refused or not self._lives_on(former[0], checkout, repository):
                old = former.pop(0)
                # Until someone who may do so has moved it, it goes on under the old name.
                current = [checkout.scope if self._rename(old, checkout.scope) else old]
        scopes = [*(current or [checkout.scope]), *former]
        are_files_found = self._follow_files(checkout, scopes[0])
        still_held = {one.casefold() for one in scopes}
        emptied = [*emptied, *(one for one in asked if one.casefold() not in still_held)]
        updated = replace(checkout, emptied=checkout.emptied | {ledger: emptied})
        if current == scopes == [checkout.scope] and are_files_found:
            updated = replace(updated, settled=[*checkout.settled, ledger])
        if updated != checkout:
            self.checkouts.save(updated)
        return scopes

    def _lives_on(self, old: str, checkout: CheckoutRecord, repository: GitRepository) -> bool:
        """Whether the old name may be another repository's now, as after a fork.

        Then its memory stays where it is, and nothing more is written there.
        """
        if old.casefold() in map(str.casefold, repository.other_remotes):
            return True
        old_owner, new_owner = (one.casefold().rpartition("/")[0] for one in (old, checkout.scope))
        if old_owner and old_owner != new_owner:
            return True
        # Nobody here knows what a server's other clones go by.
        is_shared = not isinstance(self._backend, Ledger) and checkout.named_by == "origin"
        return is_shared or self.checkouts.is_in_use(old)

    def _ask_which_are_in_use(self, scopes: list[str]) -> ScopesInUse:
        if isinstance(self._backend, Ledger):
            return access.find_scopes_in_use(self._backend.store, self._actor, scopes)
        return self._backend.ask_scopes_in_use(scopes)

    def _ledger_to_update(self) -> Ledger | None:
        """Return the ledger, if this caller may follow a rename in it.

        A server cannot tell a rename from a claim to be one, and a hook has no time to write.
        """
        may_write = self._actor.via != "hook" and self._actor.may("propose")
        return self._backend if may_write and isinstance(self._backend, Ledger) else None

    def _rename(self, old: str, new: str) -> bool:
        """Move a repository's memory to its new scope. Returns whether it is there now."""
        if not (ledger := self._ledger_to_update()):
            return False
        from brainconnect.core.ledger import scope_moves  # Rare, and slow to load.

        # A ledger that cannot be written now is still read under the old name.
        with suppress(BackendError), ledger.writing(self._actor) as journal:
            held = access.match_scopes_in_use(journal.tx, self._actor, [old, new])
            # Another process may have been quicker.
            if held == [old]:
                scope_moves.rename_scope(journal, old, new)
        return new in self._ask_which_are_in_use([new]).held

    def _follow_files(self, checkout: CheckoutRecord, scope: str) -> bool:
        """Tell the ledger where a moved checkout's imported files are. False if that must wait."""
        if not isinstance(self._backend, Ledger) or not checkout.former_paths:
            return True
        if not (ledger := self._ledger_to_update()):
            return False
        from brainconnect.core.ledger import scope_moves  # Rare, and slow to load.

        now, *earlier = (
            path_to_text(workspace.repository_folder(Path(path))) + "/"
            for path in (checkout.path, *checkout.former_paths)
        )
        try:
            with ledger.store.read() as tx:
                # A checkout that moved into its own old folder has its new paths under that too.
                earlier = [one for one in earlier if not now.startswith(one)]
                earlier = [
                    one for one in earlier if scope_moves.list_imported_files(tx, scope, one)
                ]
            for prefix in earlier:
                with ledger.store.write() as tx:
                    scope_moves.relocate_files(tx, scope, prefix, now)
        except BackendError:
            return False
        return True


def _changed_at(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return None
