"""One sync: pull, take in, write out, push.

Git never merges a file. The ledger takes in both sides' changes, and the next commit is made from
the ledger. That commit is built apart from the working folder, so a crash leaves nothing half
written that could pass for a person's edit.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from brainconnect.domain.actor import Actor
from brainconnect.domain.errors import StateConflict
from brainconnect.domain.mirror import History, Synced
from brainconnect.domain.reports import Remark
from brainconnect.ledger.journal import Ledger
from brainconnect.safety.screen import masked
from brainconnect.views.mirror import catalog as catalogs
from brainconnect.views.mirror import git, merging, records
from brainconnect.views.mirror.catalog import RECORDS, SETTINGS, Catalog
from brainconnect.views.mirror.git import GitFailed, Repository, Tree
from brainconnect.views.mirror.incoming import Intake, Side, take_records
from brainconnect.views.mirror.outgoing import Projection
from brainconnect.views.mirror.people import take_files

_PUSH_ATTEMPTS = 3
_BEFORE_REWRITE = "refs/brainconnect/before-rewrite"
_CHECKING_OUT = "refs/brainconnect/checking-out"
_HALF_DONE = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def is_of_ledger(catalog: Catalog, ledger: Ledger) -> bool:
    with ledger.store.read() as tx:
        return bool((tx.value("event_hash", seq=catalog.seq) or "") == catalog.head)


def fetch(repository: Repository, branch: str) -> str | None:
    """Returns the remote branch's last commit, if it has one."""
    everything = "+refs/heads/*:refs/remotes/origin/*"
    git.over_network(repository.folder, "fetch", "-q", "--prune", "--no-tags", "origin", everything)
    return repository.commit_at(f"refs/remotes/origin/{branch}")


@dataclass
class Sync:
    ledger: Ledger
    actor: Actor
    home: Path
    catalog: Catalog
    # Under `sync init`: other ledgers' decisions stand, and the choice is written to the mirror.
    is_restore: bool = False
    is_new_choice: bool = False
    _history: History = "up to date"
    _error: str | None = None
    _pushed: bool = False
    _written: set[str] = field(default_factory=set)
    _removed: set[str] = field(default_factory=set)

    def run(self) -> Synced:
        catalog = self.catalog
        self._git = repository = Repository(catalogs.folder(self.home))
        self._require_quiet()
        self._intake = intake = Intake(
            ledger=self.ledger, actor=self.actor, repository=repository, catalog=catalog
        )
        remote = repository.ask("config", "remote.origin.url")
        if not remote:
            self._history = "no remote"
            self._round(None)
        for _ in range(_PUSH_ATTEMPTS if remote else 0):
            if self._exchange():
                break
        broken = (
            Remark(masked(path), None, why) for path, (_, why) in sorted(catalog.broken.items())
        )
        problems = (*intake.problems, *broken)
        return Synced(
            ok=not (self._error or problems),
            folder=str(repository.folder),
            remote=remote and git.without_credentials(remote),
            branch=catalog.branch,
            **vars(catalog.choice),
            history=self._history,
            restored=intake.restored,
            edits=tuple(dict.fromkeys(intake.edits)),
            written=len(self._written),
            removed=len(self._removed),
            commit=catalog.base or "",
            pushed=self._pushed,
            problems=problems,
            warnings=tuple(dict.fromkeys(intake.warnings)),
            error=self._error,
        )

    def _require_quiet(self) -> None:
        folder, branch = self._git.folder, self.catalog.branch
        if not is_of_ledger(self.catalog, self.ledger):
            raise StateConflict(
                "The mirror was made from another ledger, or this one has been restored since; "
                "check BRAINCONNECT_DB, or run `brainconnect sync init` again to merge the two."
            )
        if self._git.ask("symbolic-ref", "-q", "HEAD") != f"refs/heads/{branch}" or any(
            (folder / ".git" / name).exists() for name in _HALF_DONE
        ):
            raise StateConflict(
                f"{folder} is in a merge or rebase, or is not on {branch}; finish there first."
            )

    def _exchange(self) -> bool:
        """Returns false if somebody pushed first, which calls for another round."""
        catalog, kept = self.catalog, "Every change is kept here, and goes with the next sync."
        try:
            theirs = fetch(self._git, catalog.branch)
        except GitFailed as error:
            self._history = "unreachable"
            self._error = f"The remote is unreachable ({error}). {kept}"
            self._round(None)
            return True
        if self._error and theirs == catalog.remote_tip:
            return True
        self._round(theirs)
        self._error = None
        if catalog.base != theirs:
            try:
                spec = f"{catalog.base}:refs/heads/{catalog.branch}"
                git.over_network(self._git.folder, "push", "-q", "origin", spec)
            except GitFailed as error:
                self._error = f"The remote refused the push ({error}). {kept}"
                return False
            self._pushed, catalog.remote_tip = True, catalog.base
            catalogs.save(self.home, catalog)
        return True

    def _round(self, theirs: str | None) -> None:
        repository, catalog, intake = self._git, self.catalog, self._intake
        head, base = repository.commit_at("HEAD"), repository.commit_at(catalog.base)
        repository("add", "--all")
        found = repository("write-tree")
        tree_of = cache(self._tree_at)
        committed, on_disk = tree_of(head), repository.tree(found)
        if not repository.commit_at(_CHECKING_OUT):
            on_disk = merging.with_records_of(committed, on_disk)
        unsaved = {path for path, _ in committed.items() ^ on_disk.items()}
        # A person may have pulled in the folder, or gone back: what we took in there is no news.
        start = repository.common_ancestor(base, head)
        here = Side(old=tree_of(start), new=on_disk, author_of=self._authors(start, head, unsaved))
        sides, tree, shards = [here], dict(committed), dict[str, records.Lines]()
        shared = repository.common_ancestor(head, theirs)
        parents = self._parents(head, theirs, shared)
        if theirs and shared != theirs:
            there = Side(
                old=tree_of(shared), new=tree_of(theirs), author_of=self._authors(shared, theirs)
            )
            shards = merging.overlay(intake, tree, there)
            sides.insert(0, there)
        catalog.broken = {
            path: (sha, why)
            for path, (sha, why) in catalog.broken.items()
            if (blob := (on_disk if path in unsaved else tree).get(path)) and blob.sha == sha
        }
        for side in sides:
            take_records(intake, side, trusted=self.is_restore or not catalog.choice.review_edits)
            take_files(intake, side)
        before = dict(tree)
        self._project(tree, shards, is_afresh=start != base)
        self._written |= {path for path, blob in tree.items() if before.get(path) != blob}
        self._removed |= before.keys() - tree.keys()
        written = repository.write_tree(tree)
        commit = self._commit(written, parents)
        # What a person has not committed and we could not take in stays in the folder as it is.
        kept = (unsaved & on_disk.keys()) - here.taken - merging.left_by_a_crash(here)
        untaken = {path: on_disk[path] for path in kept}
        shown = repository.write_tree(tree | untaken) if untaken else written
        repository("update-ref", _CHECKING_OUT, commit)
        try:
            repository("read-tree", "-m", "-u", found, shown)
        except GitFailed as error:
            raise StateConflict(
                f"A file in {repository.folder} changed during the sync ({error}); sync again."
            ) from None
        repository("update-ref", "HEAD", commit)
        repository("update-ref", "-d", _CHECKING_OUT)
        if untaken:
            repository("reset", "-q")
        catalog.base, catalog.remote_tip = commit, theirs or catalog.remote_tip
        catalogs.save(self.home, catalog)
        self.is_new_choice = False

    def _tree_at(self, commit: str | None) -> Tree:
        """With the records as a ledger left them. A person's revert speaks through the files."""
        tree, ours = self._git.tree(commit), self._git.last_by_a_ledger(commit)
        is_by_hand = ours and ours != commit
        return merging.with_records_of(self._git.tree(ours, RECORDS), tree) if is_by_hand else tree

    def _project(self, tree: Tree, shards: dict[str, records.Lines], *, is_afresh: bool) -> None:
        catalog, intake = self.catalog, self._intake
        if intake.is_wiped:
            intake.warnings.append("The mirror's records were deleted, so it is all written again.")
        if self.is_new_choice:
            tree.pop(SETTINGS, None)
        if self.is_new_choice or intake.is_wiped or is_afresh:
            catalog.seq = 0
        with self.ledger.store.read() as tx:
            projection = Projection(tx, self._git, catalog, tree, shards)
            projection.update(intake.dirty, spent=intake.spent, withdrawn=intake.withdrawn)
        intake.dirty, intake.spent, intake.is_wiped = set(), set(), False

    def _parents(self, head: str | None, theirs: str | None, shared: str | None) -> list[str]:
        seen = self._git.commit_at(self.catalog.remote_tip)
        if theirs and seen and self._git.common_ancestor(seen, theirs) != seen:
            # Somebody may have purged a secret, and a merge would bring it back.
            self._git("update-ref", _BEFORE_REWRITE, head or seen)
            self._history = "rewritten"
            self._intake.warnings.append(
                "The remote's history was rewritten, so it has diverged from ours. Every fact was "
                f"written on top of it; the old commits are kept here as {_BEFORE_REWRITE}."
            )
            return [theirs]
        if not theirs or shared == theirs:
            return [head] if head else []
        if head in (None, shared):
            self._history = "pulled"
            return [theirs]
        self._history = "diverged"
        return [head, theirs] if head else [theirs]

    def _commit(self, tree: str, parents: list[str]) -> str:
        if len(parents) == 1 and self._git("rev-parse", f"{parents[0]}^{{tree}}") == tree:
            return parents[0]
        # No fact's words: a message cannot be erased.
        told = f"Sync: {len(self._written):,} written, {len(self._removed):,} removed"
        by = sorted({edit.author for edit in self._intake.edits if edit.outcome != "ignored"})
        return self._git.commit(
            tree, parents, told + (f"\n\nWith edits by {', '.join(by)}." if by else "") + "\n"
        )

    def _authors(
        self, since: str | None, tip: str | None, unsaved: frozenset[str] | set[str] = frozenset()
    ) -> Callable[[str], str]:
        @cache
        def authors() -> dict[str, str]:
            return self._git.authors(since, tip) if tip else {}

        return lambda path: self.actor.name if path in unsaved else authors().get(path) or "unknown"
