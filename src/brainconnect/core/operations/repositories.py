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


class _FolderScopes(NamedTuple):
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
        self._by_folder: dict[Path, _FolderScopes] = {}
        self._roots: dict[Path, Path | None] = {}

    def scopes_at(self, folder: Path) -> tuple[str, ...]:
        """Return the default scopes in a folder, with the one to write to first."""
        found = self._look_up(folder)
        return tuple(dict.fromkeys(found.own + found.inherited))

    def names_at(self, folder: Path) -> tuple[str, ...]:
        """Return the scopes that stand for the repository around a folder, present and former."""
        return self._look_up(folder).own

    def root_at(self, folder: Path) -> Path | None:
        """Return the top folder of the checkout around a folder, or None outside one."""
        absolute = folder.absolute()
        root = self._roots.get(absolute)
        if root is None or not os.path.lexists(root / ".git"):
            root = self._roots[absolute] = workspace.repository_root(folder)
        return root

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

    def _look_up(self, folder: Path) -> _FolderScopes:
        """Return a folder's scopes, asking git only once.

        It is asked again when another process has noticed a change of name.
        """
        found = self._by_folder.get(folder)
        if found is None:
            found = self._find_scopes(folder)
        elif found.changed_at != _modified_time(found.watched):
            found = self._find_scopes(found.folder if found.folder.exists() else folder)
        self._by_folder[folder] = self._by_folder[found.folder] = found
        return found

    def _find_scopes(self, folder: Path) -> _FolderScopes:
        repository = workspace.read_repository(folder)
        if repository is None:
            here = Path(os.path.realpath(folder)) if folder.exists() else folder
            return _FolderScopes((GLOBAL,), (), here, here / ".git", _modified_time(here / ".git"))
        self._roots[folder.absolute()] = repository.root
        if repository.override:
            scopes = [repository.override]
            watched = repository.git_dir / "config"
        else:
            checkout = self.checkouts.recognise(repository)
            scopes = self._follow_renames(repository, checkout)
            watched = self.checkouts.file_of(checkout)
        parent = workspace.find_superproject(repository.root)
        inherited = self.scopes_at(parent) if parent else ()
        return _FolderScopes(
            tuple(scopes), inherited, repository.root, watched, _modified_time(watched)
        )

    def _follow_renames(self, repository: GitRepository, checkout: CheckoutRecord) -> list[str]:
        """Return the scope to write to, then any others that hold this checkout's memory."""
        ledger_key = sha256(ascii(self._location))[:16]
        if ledger_key in checkout.settled:
            return [checkout.scope]

        # Ask the ledger which of the checkout's names, present and former, hold anything.
        emptied = checkout.emptied.get(ledger_key, [])
        asked = [name for name in checkout.former_scopes if name not in emptied]
        asked = asked[: limits.LABELS - 1]
        in_use = self._ask_which_are_in_use([checkout.scope, *asked])
        current = [name for name in in_use.held if name.casefold() == checkout.scope.casefold()]
        former = [name for name in in_use.held if name not in current]

        # Memory under a former name alone means that the repository was renamed.
        if former and not current:
            is_refused = checkout.scope in in_use.out_of_reach
            if is_refused or not self._may_be_another_repository(former[0], checkout, repository):
                old = former.pop(0)
                # Until someone who may do so has moved it, it goes on under the old name.
                current = [checkout.scope if self._move_memory(old, checkout.scope) else old]
        scopes = [*(current or [checkout.scope]), *former]
        are_files_found = self._relocate_imported_files(checkout, scopes[0])

        # Note what need not be asked again.
        still_held = {name.casefold() for name in scopes}
        emptied = [*emptied, *(name for name in asked if name.casefold() not in still_held)]
        updated = replace(checkout, emptied=checkout.emptied | {ledger_key: emptied})
        if current == scopes == [checkout.scope] and are_files_found:
            updated = replace(updated, settled=[*checkout.settled, ledger_key])
        if updated != checkout:
            self.checkouts.save(updated)
        return scopes

    def _may_be_another_repository(
        self, old: str, checkout: CheckoutRecord, repository: GitRepository
    ) -> bool:
        """Return whether the old name may be another repository's now, as after a fork.

        Then its memory stays where it is, and nothing more is written there.
        """
        if old.casefold() in map(str.casefold, repository.other_remotes):
            return True
        old_owner, new_owner = (
            name.casefold().rpartition("/")[0] for name in (old, checkout.scope)
        )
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

    def _move_memory(self, old: str, new: str) -> bool:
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

    def _relocate_imported_files(self, checkout: CheckoutRecord, scope: str) -> bool:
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
                earlier = [path for path in earlier if not now.startswith(path)]
                earlier = [
                    path for path in earlier if scope_moves.list_imported_files(tx, scope, path)
                ]
            for prefix in earlier:
                with ledger.store.write() as tx:
                    scope_moves.relocate_files(tx, scope, prefix, now)
        except BackendError:
            return False
        return True


def _modified_time(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return None
