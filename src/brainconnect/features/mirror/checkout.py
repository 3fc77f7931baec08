"""Updates the working folder so that a stop at any point can be finished exactly.

Git's own checkout writes files in place, so a full disk or a kill leaves cut and missing files that
look like a person's edits. This one works in three stages:

1. Every new file, the new catalog and lastly a plan are written inside `.git`. Until the plan is
   there, nothing has happened.
2. The branch moves to the new commit.
3. Each file is renamed into place, or renamed away if it goes. So the folder only ever holds whole
   files, and what is left in `.git` says which steps are done, whatever a person does afterwards.

A file that a person changed before its step is left alone, and the next sync takes it in.
"""

import errno
import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.system.files import flush_to_disk, write_atomically
from brainconnect.features.mirror import edit_bases
from brainconnect.features.mirror.git import Blob, MirrorRepository

# Points at the commit that git's own checkout was writing, in a mirror that an older sync left.
INTERRUPTED_CHECKOUT = "refs/brainconnect/checking-out"

# With more files than this, one `sync` of the disk replaces a flush of each.
_MOST_FLUSHED_SINGLY = 200
# This file system cannot hold a file of that name. Trying again would not help.
_UNUSABLE_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EINVAL)


class CheckoutStep(NamedTuple):
    """One file's change, from one blob to another. None stands for no file."""

    path: str
    old: str | None
    new: str | None


@dataclass(frozen=True, kw_only=True)
class CheckoutPlan:
    """Everything that is needed to finish a checkout. It is saved as JSON."""

    branch: str
    # The branch's commit before and after.
    head: str | None
    commit: str
    steps: list[CheckoutStep]
    # The files that keep a person's change, each with the blob that the change started from.
    left_alone: dict[str, str | None]


def list_steps(
    repository: MirrorRepository, current_tree: str, wanted_tree: str
) -> list[CheckoutStep]:
    """Return the steps from one tree to another.

    Removals come first, since a new name may differ from an old one only in case. Both trees were
    written from an index, so git has already refused paths such as `.git/config`.
    """
    steps = []
    for path, old, new in repository.diff_trees(current_tree, wanted_tree):
        step = CheckoutStep(path, old.sha if old else None, new.sha if new else None)
        is_submodule = any(blob and blob.mode == "160000" for blob in (old, new))
        if not is_submodule and step.old != step.new:
            steps.append(step)
    return sorted(steps, key=lambda step: step.new is not None)


def check_out(repository: MirrorRepository, plan: CheckoutPlan, catalog: bytes) -> list[str]:
    """Carry out a plan and save the serialized catalog. Return the files that were left alone."""
    staging = _staging_folder(repository)
    staging.mkdir()
    try:
        _stage_files(repository, plan.steps)
        write_atomically(staging / "catalog.json", catalog, durable=True)
    except OSError:
        # The disk may be full, and the ledger needs the room more.
        shutil.rmtree(staging, ignore_errors=True)
        raise
    write_atomically(staging / "plan.json", json.dumps(asdict(plan)).encode(), durable=True)
    repository.run("update-ref", "HEAD", plan.commit, plan.head or "")
    return _update_folder(repository, plan)


def finish_stopped_checkout(repository: MirrorRepository) -> None:
    """Finish the plan that a stopped sync left, if there is one."""
    staging = _staging_folder(repository)
    if (staging / "plan.json").exists():
        values = json.loads((staging / "plan.json").read_bytes())
        plan = CheckoutPlan(**values | {"steps": [CheckoutStep(*step) for step in values["steps"]]})
        repository.require_at_rest(plan.branch)
        head = repository.resolve_commit("HEAD")
        has_begun = any(
            _is_done(staging / str(number), step) for number, step in enumerate(plan.steps)
        )
        if head == plan.head and not has_begun:
            repository.run("update-ref", "HEAD", plan.commit, head or "")
            head = plan.commit
        # Otherwise a person has since put the branch elsewhere, and the plan is void.
        if repository.contains(head, plan.commit):
            _update_folder(repository, plan)
    _discard(staging)


def _staging_folder(repository: MirrorRepository) -> Path:
    return repository.state_folder / "checkout"


def _stage_files(repository: MirrorRepository, steps: list[CheckoutStep]) -> None:
    """Write each step's new file under the step's number, and flush it against a power cut."""
    staging = _staging_folder(repository)
    contents = repository.read_blobs(Blob(step.new) for step in steps if step.new)
    flushes_each = len(steps) <= _MOST_FLUSHED_SINGLY or not hasattr(os, "sync")
    for number, step in enumerate(steps):
        if step.new:
            with (staging / str(number)).open("wb") as file:
                file.write(contents[Blob(step.new)])
                if flushes_each:
                    flush_to_disk(file)
    if not flushes_each:
        os.sync()


def _update_folder(repository: MirrorRepository, plan: CheckoutPlan) -> list[str]:
    """Apply the steps that are not done yet, and return the files that were left as they are."""
    staging = _staging_folder(repository)
    # Update the index first. Then a person's `git checkout .` after a stop gives the new files.
    repository.run("reset", "-q")
    skipped = {
        step.path: step.old
        for number, step in enumerate(plan.steps)
        if not _apply_step(repository.folder, staging / str(number), step)
    }
    edit_bases.save_left_alone(repository, plan.left_alone | skipped)
    if repository.resolve_commit(INTERRUPTED_CHECKOUT):
        repository.run("update-ref", "-d", INTERRUPTED_CHECKOUT)
    with suppress(FileNotFoundError):
        (staging / "catalog.json").replace(repository.state_folder / "catalog.json")
    _discard(staging)
    return sorted(skipped)


def _is_done(staged: Path, step: CheckoutStep) -> bool:
    """Return whether a new file has left the staging folder, or a removed one is in it."""
    return os.path.lexists(staged) == (step.new is None)


def _apply_step(folder: Path, staged: Path, step: CheckoutStep) -> bool:
    """Make one file's change. Return false if the file had to be left as it is."""
    if _is_done(staged, step):
        return True
    target = folder / step.path
    parents = [folder / parent for parent in Path(step.path).parents[:-1]]
    try:
        if any(parent.is_symlink() for parent in parents):
            return False
        current = _hash_file(target)
        if current != step.old:
            return current == step.new
        if step.new:
            target.parent.mkdir(parents=True, exist_ok=True)
            staged.replace(target)
            return True
        target.replace(staged)
    except OSError as error:
        if error.errno not in _UNUSABLE_NAME:
            raise
        return False
    # As in git, a folder goes with its last file.
    with suppress(OSError):
        for parent in parents:
            parent.rmdir()
    return True


def _hash_file(path: Path) -> str | None:
    try:
        content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
    except FileNotFoundError:
        return None
    return Blob.from_content(content).sha


def _discard(staging: Path) -> None:
    """Remove the staging folder, plan first: without its files a plan would look half done."""
    (staging / "plan.json").unlink(missing_ok=True)
    if staging.exists():
        shutil.rmtree(staging)
