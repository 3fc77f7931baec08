"""`.brainconnect/left-out/`: the uids of entries that left the mirror only because of its options.

Another ledger takes a record that vanishes for an erased or rejected fact, and asks for a re-check.
These lists tell it that nobody decided anything.
"""

import os
from collections import Counter
from collections.abc import Iterable

from brainconnect.core.model.entry import Entry
from brainconnect.features.mirror.git import Repository, Tree

_FOLDER = ".brainconnect/left-out/"


def make_list(uids: Iterable[str]) -> tuple[str, bytes]:
    """Return a new list's path and content. Each has its own name, so no two need merging."""
    return f"{_FOLDER}{os.urandom(8).hex()}.txt", "".join(f"{uid}\n" for uid in uids).encode()


def read_new_lists(repository: Repository, old: Tree, new: Tree) -> set[str]:
    added = [blob for path, blob in new.items() if path.startswith(_FOLDER) and path not in old]
    contents = repository.contents(added).values()
    return {uid for content in contents for uid in content.decode(errors="replace").split()}


def describe(entries: Iterable[Entry]) -> str:
    counts = Counter(map(_category, entries))
    listed = ", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items()))
    return (
        f"Taken out of the mirror, and still in the ledger ({listed}). Proposals and contacts are "
        "mirrored only after `sync init` with --with-proposals or --with-contacts. The git history "
        "keeps what was pushed before, in the remote and every clone; to be rid of it, run `sync "
        "init` with a new, empty remote and delete the old one."
    )


def _category(entry: Entry) -> str:
    if entry.kind == "contact":
        return "contacts"
    return "proposals" if entry.status == "pending" else "other entries"
