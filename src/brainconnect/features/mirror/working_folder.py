"""Reads the working folder, and tells a person's changes from what only looks like them."""

from dataclasses import dataclass, field

from brainconnect.core.ledger.journal import Ledger
from brainconnect.features.exchange.records import LINKS_START
from brainconnect.features.mirror import edit_bases, fact_file
from brainconnect.features.mirror.catalog import FACT_FOLDERS
from brainconnect.features.mirror.checkout import INTERRUPTED_CHECKOUT
from brainconnect.features.mirror.git import Blob, GitFailed, MirrorRepository, Tree
from brainconnect.features.mirror.record_files import replace_records

OUR_FOLDERS = (*FACT_FOLDERS, "contradictions/", ".brainconnect/")
_DISK_BLOCK_BYTES = 512
_ENDINGS = tuple(mark.encode() for mark in "\n.!?。")


@dataclass(kw_only=True)
class WorkingFolder:
    # The git tree of the folder exactly as it was found.
    snapshot: str
    # The same without our unfinished work, and what a person's changes to it started from.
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
    folder = WorkingFolder(snapshot=snapshot, files=repository.tree(snapshot), bases=dict(synced))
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


def put_file(tree: Tree, path: str, blob: Blob | None) -> None:
    """Set a path in a tree, or with None remove it."""
    if blob:
        tree[path] = blob
    else:
        tree.pop(path, None)


def discard_damaged_index(repository: MirrorRepository) -> None:
    """Remove git's index if git cannot read it. It is only a cache, and is made again."""
    index = repository.folder / ".git" / "index"
    try:
        if index.exists():
            repository("ls-files", "README.md")
    except GitFailed:
        index.unlink()


def _take_snapshot(repository: MirrorRepository) -> str:
    """Store the folder as a git tree, and return its id."""
    if not (repository.folder / ".git" / "index").exists():
        repository("reset", "-q")
    repository("add", "--all")
    return repository("write-tree")


def _discount_interrupted_checkout(
    repository: MirrorRepository, folder: WorkingFolder, committed: Tree
) -> None:
    """Count as unchanged what git's own checkout left missing, empty, cut or already written."""
    commit = repository.commit_at(INTERRUPTED_CHECKOUT)
    if not commit or repository.contains(repository.commit_at("HEAD"), commit):
        return
    wanted, files = repository.tree(commit), folder.files
    paths = {path for path, _ in committed.items() ^ wanted.items()}
    paths = {path for path in paths if files.get(path) != committed.get(path)}
    contents = repository.contents(
        tree[path] for path in paths for tree in (committed, wanted, files) if path in tree
    )
    for path in paths:
        before, found, whole = (
            contents.get(tree[path], b"") if path in tree else b""
            for tree in (committed, files, wanted)
        )
        if whole.startswith(found.rstrip(b"\0")):
            put_file(files, path, committed.get(path))
        elif fact_file.find_uid(found) == fact_file.find_uid(whole) != fact_file.find_uid(before):
            # A person has edited the file that the checkout wrote.
            put_file(folder.bases, path, wanted.get(path))


def _discount_cut_files(repository: MirrorRepository, folder: WorkingFolder) -> None:
    """Count as unchanged a file of ours that a failed write has emptied or cut short."""
    changed = {
        path: (folder.bases[path], blob)
        for path, blob in folder.files.items() - folder.bases.items()
        if path in folder.bases and path.startswith(OUR_FOLDERS) and blob.is_file
    }
    contents = repository.contents(blob for pair in changed.values() for blob in pair)
    for path, (whole, found) in sorted(changed.items()):
        if _is_cut(contents[found], contents.get(whole, b"")):
            folder.files[path] = whole
            folder.cut.append(path)


def _is_cut(found: bytes, whole: bytes) -> bool:
    """Whether a file is only the start of what it was, and ends where no person would end it."""
    start = found.rstrip(b"\0")
    if not whole.startswith(start) or found == whole:
        return False
    if len(start) % _DISK_BLOCK_BYTES == 0 or not start.rstrip(b" ").endswith(_ENDINGS):
        return True
    is_in_front_matter = not start.partition(b"\n---\n")[2].strip()
    return is_in_front_matter or LINKS_START.encode() in start
