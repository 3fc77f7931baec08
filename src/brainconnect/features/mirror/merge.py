"""Combines git trees: ours with the remote's, and a person's files with a ledger's records."""

from brainconnect.core.safety.screen import masked
from brainconnect.features.mirror import record_files
from brainconnect.features.mirror.catalog import FOLDERS, INDEX, RECORDS, SETTINGS
from brainconnect.features.mirror.git import Tree
from brainconnect.features.mirror.incoming import Intake, Side


def overlay(intake: Intake, tree: Tree, there: Side) -> dict[str, record_files.Lines]:
    """Put the remote's changes on top of ours. Returns record files that both sides changed."""
    catalog = intake.catalog
    made = {item.path for item in catalog.items.values()} | {INDEX, SETTINGS}
    both = [p for p in there.paths if tree.get(p) not in (there.old.get(p), there.new.get(p))]
    shards = [path for path in both if path.startswith(RECORDS)]
    ours, old, new = (
        record_files.read(intake.repository, one, shards) for one in (tree, there.old, there.new)
    )
    for path in set(both) - made - {*shards, *catalog.contradictions}:
        if path in tree and not path.startswith(FOLDERS):
            copy = f"{path}.{tree[path].sha[:8]}.local"
            tree[copy] = tree[path]
            intake.warnings.append(masked(f"{path} changed on both sides; ours is {copy}."))
    for path in there.paths:
        if path in there.new:
            tree[path] = there.new[path]
        else:
            tree.pop(path, None)
    return {
        path: {
            uid: line
            for uid, line in ours[path].items()
            if uid in new[path] or uid not in old[path]
        }
        | {uid: line for uid, line in new[path].items() if line != old[path].get(uid)}
        for path in shards
    }


def with_records_of(source: Tree, tree: Tree) -> Tree:
    """A tree that was emptied stays so: that is no decision about every fact."""
    if not any(path.startswith(".brainconnect/") for path in tree):
        return tree
    files = {path: blob for path, blob in tree.items() if not path.startswith(RECORDS)}
    return files | {path: blob for path, blob in source.items() if path.startswith(RECORDS)}
