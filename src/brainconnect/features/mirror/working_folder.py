"""Reads the working folder, and tells a person's changes from what only looks like them."""

from dataclasses import dataclass, field

from brainconnect.core.ledger.journal import Ledger
from brainconnect.features.exchange.records import LINKS_START
from brainconnect.features.mirror import edit_bases, fact_file
from brainconnect.features.mirror.catalog import FACT_FOLDERS
from brainconnect.features.mirror.checkout import INTERRUPTED_CHECKOUT
from brainconnect.features.mirror.git import (
    GitFailed,
    MirrorRepository,
    Tree,
    find_changed_paths,
    put_file,
)
from brainconnect.features.mirror.record_files import replace_records

OUR_FOLDERS = (*FACT_FOLDERS, "contradictions/", ".brainconnect/")
_DISK_BLOCK_BYTES = 512
_SENTENCE_ENDS = tuple(mark.encode() for mark in "\n.!?。")


@dataclass(kw_only=True)
class WorkingFolder:
    """The working folder, as a sync sees it."""

    # The git tree of the folder exactly as it was found.
    snapshot: str
    # The same without what a stopped sync left half done, and the versions that people's changes
    # started from.
    files: Tree
    bases: Tree
    # The entry that a base stands for, where the file does not say.
    uids: dict[str, str] = field(default_factory=dict)
    # The files that were cut short, and are written again.
    cut: list[str] = field(default_factory=list)


def read_folder(
    repository: MirrorRepository, ledger: Ledger, *, committed: Tree, synced: Tree
) -> WorkingFolder:
    """Read the folder. `committed` is the branch's tree, and `synced` the last one taken in."""
    snapshot = _take_snapshot(repository)
    folder = WorkingFolder(
        snapshot=snapshot, files=repository.read_tree(snapshot), bases=dict(synced)
    )
    _discount_interrupted_checkout(repository, folder, committed)
    folder.files = replace_records(committed, folder.files)
    _discount_cut_files(repository, folder)
    for path, base in edit_bases.load_left_alone(repository).items():
        if folder.files.get(path) in (base.blob, synced.get(path)):
            # The person has taken their change back.
            put_file(folder.files, path, synced.get(path))
        else:
            put_file(folder.bases, path, base.blob)
    for path, versions in edit_bases.load_taken_in(repository, ledger).items():
        # A file that is still as it was taken in is taken in again, which decides nothing twice.
        while versions and versions[-1].blob == folder.files.get(path):
            versions.pop()
        if versions:
            put_file(folder.bases, path, versions[-1].blob)
            if versions[-1].blob and versions[-1].uid:
                folder.uids[path] = versions[-1].uid
    return folder


def discard_damaged_index(repository: MirrorRepository) -> None:
    """Remove git's index if git cannot read it. It is only a cache, and is made again."""
    index = repository.folder / ".git" / "index"
    try:
        if index.exists():
            repository.run("ls-files", "README.md")
    except GitFailed:
        index.unlink()


def _take_snapshot(repository: MirrorRepository) -> str:
    """Store the folder as a git tree, and return its id."""
    if not (repository.folder / ".git" / "index").exists():
        repository.run("reset", "-q")
    repository.run("add", "--all")
    return repository.run("write-tree")


def _discount_interrupted_checkout(
    repository: MirrorRepository, folder: WorkingFolder, committed: Tree
) -> None:
    """Count as unchanged what git's own checkout left missing, empty, cut or already written."""
    commit = repository.resolve_commit(INTERRUPTED_CHECKOUT)
    if not commit or repository.contains(repository.resolve_commit("HEAD"), commit):
        return
    wanted, files = repository.read_tree(commit), folder.files
    paths = find_changed_paths(committed, wanted)
    paths = {path for path in paths if files.get(path) != committed.get(path)}
    contents = repository.read_blobs(
        tree[path] for path in paths for tree in (committed, wanted, files) if path in tree
    )

    def read(tree: Tree, path: str) -> bytes:
        return contents.get(tree[path], b"") if path in tree else b""

    for path in paths:
        current, intended = read(files, path), read(wanted, path)
        if intended.startswith(current.rstrip(b"\0")):
            put_file(files, path, committed.get(path))
            continue
        uid = fact_file.find_uid(current)
        if uid == fact_file.find_uid(intended) and uid != fact_file.find_uid(read(committed, path)):
            # A person has edited the file that the checkout wrote.
            put_file(folder.bases, path, wanted.get(path))


def _discount_cut_files(repository: MirrorRepository, folder: WorkingFolder) -> None:
    """Count as unchanged a file of ours that a failed write has emptied or cut short."""
    changed = {
        path: (folder.bases[path], blob)
        for path in find_changed_paths(folder.bases, folder.files)
        if path in folder.bases and path.startswith(OUR_FOLDERS)
        if (blob := folder.files.get(path)) and blob.is_file
    }
    contents = repository.read_blobs(blob for pair in changed.values() for blob in pair)
    for path, (base, current) in sorted(changed.items()):
        if _is_cut(contents[current], contents.get(base, b"")):
            folder.files[path] = base
            folder.cut.append(path)


def _is_cut(current: bytes, original: bytes) -> bool:
    """Return whether a file is the start of the original, and ends where no person would end it."""
    start = current.rstrip(b"\0")
    if not original.startswith(start) or current == original:
        return False
    if len(start) % _DISK_BLOCK_BYTES == 0 or not start.rstrip(b" ").endswith(_SENTENCE_ENDS):
        return True
    is_in_front_matter = not start.partition(b"\n---\n")[2].strip()
    return is_in_front_matter or LINKS_START.encode() in start
