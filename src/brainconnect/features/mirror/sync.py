"""One sync: pull, take in, write out, push.

Git never merges a file. The ledger takes in both sides' changes, and the next commit is made from
the ledger. That commit is built apart from the working folder, which `checkout` then updates in a
way that the next sync can finish.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.model.reports import Remark
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import PARTIAL_PREFIX
from brainconnect.features.mirror import catalog as mirror_catalog
from brainconnect.features.mirror import changes, checkout, deletions, git, locks, record_files
from brainconnect.features.mirror.catalog import CURATED, RECORDS, SETTINGS, MirrorCatalog
from brainconnect.features.mirror.changes import ChangeSet, SyncState, take_in_records
from brainconnect.features.mirror.git import GitFailed, MirrorRepository, Tree
from brainconnect.features.mirror.human_edits import take_in_files
from brainconnect.features.mirror.record_files import describe_left_out, replace_records
from brainconnect.features.mirror.records import Deletions, HistoryRelation, Synced
from brainconnect.features.mirror.tree_writer import TreeWriter
from brainconnect.features.mirror.working_folder import (
    OUR_FOLDERS,
    WorkingFolder,
    discard_damaged_index,
    put_file,
    read_folder,
)

_PUSH_ATTEMPTS = 3
_BEFORE_REWRITE = "refs/brainconnect/before-rewrite"
_BEFORE_SQUASH = "refs/brainconnect/before-squash"
_PUSHING = "pushing"
_WAS_CUT = (
    "was empty or cut short, so it is written again. To shorten a fact, keep the links below it; "
    "to archive it, delete its file."
)
_WAS_SKIPPED = "changed during the sync or cannot be written, and is left for the next."


def is_catalog_of_ledger(catalog: MirrorCatalog, ledger: Ledger) -> bool:
    with ledger.store.read() as tx:
        return bool((tx.value("event_hash", seq=catalog.seq) or "") == catalog.head)


def recover_from_stop(home: Path) -> None:
    """Clear what a stopped sync left and finish its checkout, which replaces the catalog."""
    repository = MirrorRepository(mirror_catalog.mirror_folder(home))
    locks.clear_stale_locks(repository.folder)
    for partial in repository.own_folder.glob(f"{PARTIAL_PREFIX}*"):
        partial.unlink()
    if (repository.own_folder / _PUSHING).exists():
        # With a folder for a remote, the git that was killed in there was ours too.
        remote = Path(repository.ask("config", "remote.origin.url") or "")
        if remote.is_absolute() and remote.is_dir():
            locks.clear_stale_locks(remote)
        (repository.own_folder / _PUSHING).unlink()
    discard_damaged_index(repository)
    checkout.finish_stopped_checkout(repository)


def fetch_branch(repository: MirrorRepository, branch: str) -> str | None:
    """Returns the remote branch's last commit, if it has one."""
    everything = "+refs/heads/*:refs/remotes/origin/*"
    git.run_over_network(
        repository.folder, "fetch", "-q", "--prune", "--no-tags", "origin", everything
    )
    return repository.commit_at(f"refs/remotes/origin/{branch}")


@dataclass
class SyncRun:
    ledger: Ledger
    actor: Actor
    home: Path
    catalog: MirrorCatalog
    # Whose the uncommitted changes in the folder are.
    local_author: str
    deletions: Deletions | None = None
    _history: HistoryRelation = "up to date"
    _error: str | None = None
    _pushed: bool = False
    _written: set[str] = field(default_factory=set)
    _removed: set[str] = field(default_factory=set)

    def run(self) -> Synced:
        catalog = self.catalog
        self._git = repository = MirrorRepository(mirror_catalog.mirror_folder(self.home))
        self._require_quiet()
        self._intake = intake = SyncState(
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
            Remark(mask_secrets(path), None, why)
            for path, (_, why) in sorted(catalog.broken.items())
        )
        problems = [*intake.problems, *broken]
        if catalog.held and intake.has_held_deletions:
            problems.append(Remark(CURATED, None, deletions.describe_held(len(catalog.held))))
        elif catalog.held:
            intake.warnings.append(deletions.describe_held(len(catalog.held)))
        return Synced(
            ok=not (self._error or problems),
            folder=str(repository.folder),
            remote=remote and git.strip_credentials(remote),
            branch=catalog.branch,
            **vars(catalog.choice),
            history=self._history,
            restored=intake.restored,
            edits=tuple(dict.fromkeys(intake.edits)),
            held_deletions=deletions.list_held(intake),
            written=len(self._written),
            removed=len(self._removed),
            commit=catalog.base or "",
            pushed=self._pushed,
            problems=tuple(problems),
            warnings=tuple(dict.fromkeys(intake.warnings)),
            error=self._error,
        )

    def _require_quiet(self) -> None:
        if not is_catalog_of_ledger(self.catalog, self.ledger):
            raise StateConflict(
                "The mirror was made from another ledger, or this one has been restored since; "
                "check BRAINCONNECT_DB, or run `brainconnect sync init` again to merge the two."
            )
        self._git.require_at_rest(self.catalog.branch)

    def _exchange(self) -> bool:
        """Returns false if somebody pushed first, which calls for another round."""
        catalog, kept = self.catalog, "Every change is kept here, and goes with the next sync."
        try:
            theirs = fetch_branch(self._git, catalog.branch)
        except GitFailed as error:
            if error.is_local:
                raise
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
                self._push()
            except GitFailed as error:
                self._error = f"The remote refused the push ({error}). {kept}"
                return False
            self._pushed, catalog.remote_tip = True, catalog.base
            mirror_catalog.save_catalog(self.home, catalog)
        return True

    def _push(self) -> None:
        (marker := self._git.own_folder / _PUSHING).touch()
        spec = f"{self.catalog.base}:refs/heads/{self.catalog.branch}"
        try:
            git.run_over_network(self._git.folder, "push", "-q", "origin", spec)
        except GitFailed as failure:
            if not failure.was_killed:
                marker.unlink()
            raise
        marker.unlink()

    def _round(self, theirs: str | None) -> None:
        """Take in the folder's and the remote's changes, commit the ledger, and check it out."""
        repository, catalog, intake = self._git, self.catalog, self._intake
        head, base = repository.commit_at("HEAD"), repository.commit_at(catalog.base)
        # A person may have pulled in the folder, or gone back: what we took in there is no news.
        start = repository.common_ancestor(base, head)
        tree_of = cache(self._tree_at)
        tree, synced = dict(tree_of(head)), tree_of(start)
        folder = read_folder(repository, self.ledger, committed=tree, synced=synced)
        intake.warnings += (mask_secrets(f"{path} {_WAS_CUT}") for path in folder.cut)
        for path in {path for path, _ in tree.items() ^ synced.items()}:
            # A commit of a half-updated folder holds files that have been put right since.
            if path.startswith(OUR_FOLDERS) and folder.files.get(path) == synced.get(path):
                put_file(tree, path, synced.get(path))
        unsaved = {path for path, _ in tree.items() ^ folder.files.items()}
        here = ChangeSet(
            old=folder.bases,
            new=folder.files,
            author_of=self._authors(start, head, unsaved),
            is_local=True,
            uids=folder.uids,
        )
        sides, shards = [here], dict[str, record_files.RecordLines]()
        shared = repository.common_ancestor(head, theirs)
        parents = self._parents(head, theirs, shared)
        if theirs and shared != theirs:
            there = ChangeSet(
                old=tree_of(shared), new=tree_of(theirs), author_of=self._authors(shared, theirs)
            )
            shards = changes.overlay_remote_changes(intake, tree, there)
            sides.insert(0, there)
        catalog.broken = {
            path: (sha, why)
            for path, (sha, why) in catalog.broken.items()
            if (blob := (folder.files if path in unsaved else tree).get(path)) and blob.sha == sha
        }
        self._take_in(sides)
        if len(parents) != 1 or repository.last_by_a_ledger(parents[0]) != parents[0]:
            catalog.index = ""
        has_removed = self._project(tree, shards, is_afresh=start != base)
        if has_removed or here.private - unsaved:
            catalog.private_history = head or theirs
        parents = self._without_private_history(parents, head, theirs)
        # What a person has not committed and we could not take in stays in the folder as it is.
        untaken = (unsaved & folder.files.keys()) - here.taken
        catalog.remote_tip = theirs or catalog.remote_tip
        self._commit_and_check_out(tree, parents, head, folder, untaken)

    def _take_in(self, sides: list[ChangeSet]) -> None:
        catalog, intake = self.catalog, self._intake
        for side in sides:
            take_in_records(
                intake, side, trusted=catalog.is_restore or not catalog.choice.review_edits
            )
            take_in_files(intake, side)
        deletions.settle_held(intake, self.deletions)

    def _commit_and_check_out(
        self,
        tree: Tree,
        parents: list[str],
        head: str | None,
        folder: WorkingFolder,
        untaken: set[str],
    ) -> None:
        repository, catalog = self._git, self.catalog
        written = repository.write_tree(tree)
        kept = {path: folder.files[path] for path in untaken}
        shown = repository.write_tree(tree | kept) if kept else written
        started_from = {path: folder.bases.get(path) for path in untaken}
        plan = checkout.CheckoutPlan(
            branch=catalog.branch,
            head=head,
            commit=self._commit(written, parents),
            steps=checkout.list_steps(repository, folder.snapshot, shown),
            left_alone={
                path: blob.sha if blob else None
                for path, blob in started_from.items()
                if blob != tree.get(path)
            },
        )
        catalog.base, catalog.is_new_choice, catalog.switched_off = plan.commit, False, []
        catalog.is_restore = catalog.is_restore and self._history == "unreachable"
        for path in checkout.check_out(repository, plan, catalog):
            self._intake.warnings.append(mask_secrets(f"{path} {_WAS_SKIPPED}"))

    def _without_private_history(
        self, parents: list[str], head: str | None, theirs: str | None
    ) -> list[str]:
        """Leave our unpushed commits out, if they hold text that is no longer to be pushed."""
        catalog = self.catalog
        private = catalog.private_history = self._git.commit_at(catalog.private_history)
        if not private or self._history in ("no remote", "unreachable"):
            return parents
        if self._git.contains(theirs, private):
            return parents
        # Nothing is known of the remote's own history, so another remote is not given that either.
        catalog.private_history = theirs
        if head and head in parents and not self._git.contains(theirs, head):
            self._git("update-ref", _BEFORE_SQUASH, head)
            self._intake.warnings.append(
                "Earlier commits may hold text that is not to be mirrored, so they are pushed as "
                f"one, without it. They are kept here as {_BEFORE_SQUASH}."
            )
        return [theirs] if theirs else []

    def _tree_at(self, commit: str | None) -> Tree:
        """With the records as a ledger left them. A person's revert speaks through the files."""
        tree, ours = self._git.tree(commit), self._git.last_by_a_ledger(commit)
        is_by_hand = ours and ours != commit
        return replace_records(self._git.tree(ours, RECORDS), tree) if is_by_hand else tree

    def _project(
        self, tree: Tree, shards: dict[str, record_files.RecordLines], *, is_afresh: bool
    ) -> bool:
        """Bring the tree in line with the ledger. Returns whether any entry left the mirror."""
        catalog, intake, before = self.catalog, self._intake, dict(tree)
        if intake.is_wiped:
            intake.warnings.append("The mirror's records were deleted, so it is all written again.")
        if catalog.is_new_choice:
            tree.pop(SETTINGS, None)
        if catalog.is_new_choice or intake.is_wiped or is_afresh:
            catalog.seq = 0
        with self.ledger.store.read() as tx:
            projection = TreeWriter(tx, self._git, catalog, tree, shards)
            projection.update(intake.dirty, spent=intake.spent)
        intake.dirty, intake.spent, intake.is_wiped = set(), set(), False
        if projection.left_out:
            intake.warnings.append(describe_left_out(projection.left_out.values()))
        self._written |= {path for path, blob in tree.items() if before.get(path) != blob}
        self._removed |= before.keys() - tree.keys()
        return bool(projection.removed)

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

        return lambda path: (
            self.local_author if path in unsaved else authors().get(path) or "unknown"
        )
