"""One sync: pull, take in, write out, push.

Git never merges a file. The ledger takes in both sides' changes, and the next commit is made from
the ledger. That commit is built apart from the working folder, which `checkout` then updates in a
way that the next sync can finish.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.model.reports import Remark
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.mirror import changes, checkout, deletions, git, record_files
from brainconnect.features.mirror.catalog import (
    CURATED,
    RECORDS,
    SETTINGS,
    MirrorCatalog,
    load_catalog,
    mirror_folder,
    save_catalog,
    serialize_catalog,
    serialize_items,
)
from brainconnect.features.mirror.changes import (
    ChangeSet,
    SyncState,
    make_author_lookup,
    take_in_records,
)
from brainconnect.features.mirror.git import (
    GitFailed,
    MirrorRepository,
    Tree,
    find_changed_paths,
    put_file,
)
from brainconnect.features.mirror.human_edits import take_in_files
from brainconnect.features.mirror.idle import is_idle
from brainconnect.features.mirror.record_files import describe_left_out, replace_records
from brainconnect.features.mirror.records import Deletions, HistoryRelation, Synced
from brainconnect.features.mirror.recovery import PUSH_MARKER, is_catalog_of_ledger
from brainconnect.features.mirror.tree_writer import TreeWriter
from brainconnect.features.mirror.working_folder import (
    OUR_FOLDERS,
    WorkingFolder,
    read_folder,
)

_PUSH_ATTEMPTS = 3
# These refs keep the commits that a sync leaves out of the branch.
_BEFORE_REWRITE = "refs/brainconnect/before-rewrite"
_BEFORE_SQUASH = "refs/brainconnect/before-squash"
_WAS_CUT = (
    "was empty or cut short, so it is written again. To shorten a fact, keep the links below it; "
    "to archive it, delete its file."
)
_NOTHING_LOST = "Every change is kept here, and goes with the next sync."
_WAS_SKIPPED = "changed during the sync or cannot be written, and is left for the next."


def fetch_branch(repository: MirrorRepository, branch: str) -> str | None:
    """Fetch from the remote, and return its branch's last commit if it has one."""
    all_branches = "+refs/heads/*:refs/remotes/origin/*"
    git.run_over_network(
        repository.folder, "fetch", "-q", "--prune", "--no-tags", "origin", all_branches
    )
    return repository.resolve_commit(f"refs/remotes/origin/{branch}")


@dataclass
class SyncRun:
    """One sync. The caller holds the sync lock."""

    ledger: Ledger
    actor: Actor
    home: Path
    catalog: MirrorCatalog
    # Who is credited with the uncommitted changes in the working folder.
    local_author: str
    deletions: Deletions | None = None
    # If the catalog comes without its items, they are read once there is work to do.
    has_items: bool = True
    _history: HistoryRelation = "up to date"
    _error: str | None = None
    _pushed: bool = False
    _saved_items: bytes | None = None
    _written: set[str] = field(default_factory=set)
    _removed: set[str] = field(default_factory=set)

    def run(self) -> Synced:
        """Sync, and return the report."""
        self._repository = MirrorRepository(mirror_folder(self.home))
        self._require_ready()
        self._state = SyncState(
            ledger=self.ledger, actor=self.actor, repository=self._repository, catalog=self.catalog
        )
        remote = self._repository.run_or_none("config", "remote.origin.url")
        if remote:
            for _ in range(_PUSH_ATTEMPTS):
                if self._pull_and_push():
                    break
        else:
            self._history = "no remote"
            self._run_round(None)
        return self._make_report(remote)

    def _make_report(self, remote: str | None) -> Synced:
        catalog, state = self.catalog, self._state
        problems = list(state.problems)
        for path, (_, reason) in sorted(catalog.broken.items()):
            problems.append(Remark(mask_secrets(path), None, reason))
        if catalog.held and state.has_held_deletions:
            problems.append(Remark(CURATED, None, deletions.describe_held(len(catalog.held))))
        elif catalog.held:
            state.warnings.append(deletions.describe_held(len(catalog.held)))
        return Synced(
            ok=not (self._error or problems),
            folder=str(self._repository.folder),
            remote=git.strip_credentials(remote) if remote else remote,
            branch=catalog.branch,
            **vars(catalog.choice),
            history=self._history,
            restored=state.restored,
            edits=tuple(dict.fromkeys(state.edits)),
            held_deletions=deletions.list_held(state),
            written=len(self._written),
            removed=len(self._removed),
            commit=catalog.base or "",
            pushed=self._pushed,
            problems=tuple(problems),
            warnings=tuple(dict.fromkeys(state.warnings)),
            error=self._error,
        )

    def _require_ready(self) -> None:
        if not is_catalog_of_ledger(self.catalog, self.ledger):
            raise StateConflict(
                "The mirror was made from another ledger, or this one has been restored since; "
                "check BRAINCONNECT_DB, or run `brainconnect sync init` again to merge the two."
            )
        self._repository.require_at_rest(self.catalog.branch)

    def _pull_and_push(self) -> bool:
        """Fetch, run a round and push. Return false if the push was refused, to try again."""
        catalog = self.catalog
        try:
            remote_tip = fetch_branch(self._repository, catalog.branch)
        except GitFailed as error:
            if error.is_local:
                raise
            self._history = "unreachable"
            self._error = f"The remote is unreachable ({error}). {_NOTHING_LOST}"
            self._run_round(None)
            return True
        if self._error and remote_tip == catalog.remote_tip:
            # Nobody else pushed, so the remote would refuse again.
            return True
        self._run_round(remote_tip)
        self._error = None
        if catalog.base != remote_tip:
            try:
                self._push()
            except GitFailed as error:
                self._error = f"The remote refused the push ({error}). {_NOTHING_LOST}"
                return False
            self._pushed = True
            catalog.remote_tip = catalog.base
            save_catalog(self.home, catalog, self._saved_items)
        return True

    def _push(self) -> None:
        marker = self._repository.state_folder / PUSH_MARKER
        marker.touch()
        spec = f"{self.catalog.base}:refs/heads/{self.catalog.branch}"
        try:
            git.run_over_network(self._repository.folder, "push", "-q", "origin", spec)
        except GitFailed as failure:
            if not failure.was_killed:
                marker.unlink()
            raise
        marker.unlink()

    def _run_round(self, remote_tip: str | None) -> None:
        """Take in the folder's and the remote's changes, commit the ledger, and check it out."""
        repository, catalog, state = self._repository, self.catalog, self._state
        if not self.has_items:
            is_offline = self._history in ("no remote", "unreachable")
            is_level = is_offline or remote_tip == catalog.base == catalog.remote_tip
            if is_level and is_idle(self.ledger, repository, catalog):
                return
            catalog.items, self.has_items = load_catalog(self.home).items, True
        head = repository.resolve_commit("HEAD")
        base = repository.resolve_commit(catalog.base)
        # A person may have pulled in the folder, or gone back. Only what follows this is new.
        last_synced = repository.common_ancestor(base, head)
        read_tree = cache(self._read_tree)
        # This becomes the next commit.
        tree = dict(read_tree(head))
        folder = self._read_working_folder(tree, read_tree(last_synced))
        uncommitted = find_changed_paths(tree, folder.files)
        local_authors = dict.fromkeys(uncommitted, self.local_author)
        local = ChangeSet(
            old=folder.bases,
            new=folder.files,
            author_of=make_author_lookup(repository, last_synced, head, local_authors),
            is_local=True,
            uids=folder.uids,
        )

        change_sets = [local]
        record_lines: dict[str, record_files.RecordLines] = {}
        merge_base = repository.common_ancestor(head, remote_tip)
        parents = self._choose_parents(head, remote_tip, merge_base)
        if remote_tip and merge_base != remote_tip:
            remote = ChangeSet(
                old=read_tree(merge_base),
                new=read_tree(remote_tip),
                author_of=make_author_lookup(repository, merge_base, remote_tip, {}),
            )
            record_lines = changes.overlay_remote_changes(state, tree, remote)
            change_sets = [remote, local]

        # A broken file that has changed since gets another try.
        for path, (sha, _) in list(catalog.broken.items()):
            blob = folder.files.get(path) if path in uncommitted else tree.get(path)
            if not blob or blob.sha != sha:
                del catalog.broken[path]
        self._take_in(change_sets)

        if len(parents) != 1 or repository.last_ledger_commit(parents[0]) != parents[0]:
            # A person or a merge may have changed the index, so it is written again.
            catalog.index = ""
        has_taken_in = any(change_set.paths for change_set in change_sets)
        has_removed = self._render_ledger(
            tree, record_lines, has_taken_in=has_taken_in, from_scratch=last_synced != base
        )
        if has_removed or local.private_paths - uncommitted:
            catalog.private_history = head or remote_tip
        parents = self._without_private_history(parents, head, remote_tip)
        # What a person has not committed and we could not take in stays in the folder as it is.
        untaken = (uncommitted & folder.files.keys()) - local.taken_paths
        catalog.remote_tip = remote_tip or catalog.remote_tip
        self._commit_and_check_out(tree, parents, head, folder, untaken)

    def _read_working_folder(self, tree: Tree, synced: Tree) -> WorkingFolder:
        """Read the folder, and undo in `tree` what a commit of a half-updated folder put there."""
        folder = read_folder(self._repository, self.ledger, committed=tree, synced=synced)
        self._state.warnings += (mask_secrets(f"{path} {_WAS_CUT}") for path in folder.cut)
        for path in find_changed_paths(tree, synced):
            if path.startswith(OUR_FOLDERS) and folder.files.get(path) == synced.get(path):
                put_file(tree, path, synced.get(path))
        return folder

    def _take_in(self, change_sets: list[ChangeSet]) -> None:
        catalog, state = self.catalog, self._state
        for change_set in change_sets:
            take_in_records(
                state, change_set, trusted=catalog.is_restore or not catalog.choice.review_edits
            )
            take_in_files(state, change_set)
        deletions.settle_held(state, self.deletions)

    def _commit_and_check_out(
        self,
        tree: Tree,
        parents: list[str],
        head: str | None,
        folder: WorkingFolder,
        untaken: set[str],
    ) -> None:
        """Commit the tree and update the working folder, leaving the `untaken` paths alone."""
        repository, catalog = self._repository, self.catalog
        commit_tree = repository.write_tree(tree, like=folder.snapshot)
        kept = {path: folder.files[path] for path in untaken}
        folder_tree = repository.write_tree(tree | kept, like=commit_tree) if kept else commit_tree
        started_from = {path: folder.bases.get(path) for path in untaken}
        plan = checkout.CheckoutPlan(
            branch=catalog.branch,
            head=head,
            commit=self._commit(commit_tree, parents),
            steps=checkout.list_steps(repository, folder.snapshot, folder_tree),
            left_alone={
                path: blob.sha if blob else None
                for path, blob in started_from.items()
                if blob != tree.get(path)
            },
        )
        catalog.base = plan.commit
        catalog.is_new_choice = False
        catalog.switched_off = []
        # A restore is not over until the remote has been read.
        catalog.is_restore = catalog.is_restore and self._history == "unreachable"
        items = self._saved_items = serialize_items(catalog)
        for path in checkout.check_out(repository, plan, serialize_catalog(catalog, items)):
            self._state.warnings.append(mask_secrets(f"{path} {_WAS_SKIPPED}"))

    def _without_private_history(
        self, parents: list[str], head: str | None, remote_tip: str | None
    ) -> list[str]:
        """Leave our unpushed commits out, if they hold text that is no longer to be pushed."""
        catalog = self.catalog
        private = catalog.private_history = self._repository.resolve_commit(catalog.private_history)
        if not private or self._history in ("no remote", "unreachable"):
            return parents
        if self._repository.contains(remote_tip, private):
            return parents
        # The remote's own history may hold private text too, so it is not pushed to another.
        catalog.private_history = remote_tip
        if head and head in parents and not self._repository.contains(remote_tip, head):
            self._repository.run("update-ref", _BEFORE_SQUASH, head)
            self._state.warnings.append(
                "Earlier commits may hold text that is not to be mirrored, so they are pushed as "
                f"one, without it. They are kept here as {_BEFORE_SQUASH}."
            )
        return [remote_tip] if remote_tip else []

    def _read_tree(self, commit: str | None) -> Tree:
        """Return a commit's files, but with the record files as a ledger last wrote them.

        So a person's `git revert` counts only as a change to the facts' files.
        """
        tree = self._repository.read_tree(commit)
        ledger_commit = self._repository.last_ledger_commit(commit)
        if ledger_commit and ledger_commit != commit:
            return replace_records(self._repository.read_tree(ledger_commit, RECORDS), tree)
        return tree

    def _render_ledger(
        self,
        tree: Tree,
        record_lines: dict[str, record_files.RecordLines],
        *,
        has_taken_in: bool,
        from_scratch: bool,
    ) -> bool:
        """Bring the tree in line with the ledger. Return whether any entry left the mirror."""
        catalog, state = self.catalog, self._state
        before = dict(tree)
        if state.is_wiped:
            state.warnings.append("The mirror's records were deleted, so it is all written again.")
        if catalog.is_new_choice:
            tree.pop(SETTINGS, None)
        if catalog.is_new_choice or state.is_wiped or from_scratch:
            catalog.seq = 0
        with self.ledger.store.read() as tx:
            writer = TreeWriter(tx, self._repository, catalog, tree, record_lines)
            writer.update(state.dirty_ids, state.stale_paths, check_all=has_taken_in)
        state.dirty_ids = set()
        state.stale_paths = set()
        state.is_wiped = False
        if writer.left_out:
            state.warnings.append(describe_left_out(writer.left_out.values()))
        for path in find_changed_paths(before, tree):
            (self._written if path in tree else self._removed).add(path)
        return bool(writer.removed)

    def _choose_parents(
        self, head: str | None, remote_tip: str | None, merge_base: str | None
    ) -> list[str]:
        """Return the next commit's parents, and note how the remote's history relates to ours.

        If the remote's history was rewritten, every fact is written on top of it.
        """
        last_seen = self._repository.resolve_commit(self.catalog.remote_tip)
        if (
            remote_tip
            and last_seen
            and self._repository.common_ancestor(last_seen, remote_tip) != last_seen
        ):
            # Somebody may have purged a secret, and a merge would bring it back.
            self._repository.run("update-ref", _BEFORE_REWRITE, head or last_seen)
            self._history = "rewritten"
            self._state.warnings.append(
                "The remote's history was rewritten, so it has diverged from ours. Every fact was "
                f"written on top of it; the old commits are kept here as {_BEFORE_REWRITE}."
            )
            return [remote_tip]
        if not remote_tip or merge_base == remote_tip:
            return [head] if head else []
        if head in (None, merge_base):
            self._history = "pulled"
            return [remote_tip]
        self._history = "diverged"
        return [head, remote_tip] if head else [remote_tip]

    def _commit(self, tree: str, parents: list[str]) -> str:
        """Return a new commit of a tree, or the only parent if that has the same tree."""
        if (
            len(parents) == 1
            and self._repository.run("rev-parse", f"{parents[0]}^{{tree}}") == tree
        ):
            return parents[0]
        # The message quotes no fact, because it could never be erased.
        message = f"Sync: {len(self._written):,} written, {len(self._removed):,} removed\n"
        authors = sorted({edit.author for edit in self._state.edits if edit.outcome != "ignored"})
        if authors:
            message += f"\nWith edits by {', '.join(authors)}.\n"
        return self._repository.create_commit(tree, parents, message)
