"""Reads and writes the files under `.brainconnect/` from which a ledger can be restored.

`records/` has a line for each entry: its exported form, and the path of its Markdown file. The
lines are spread over 256 files by uid, so that a change rewrites little. A local path is kept only
as a hash, by which `import` recognises the file again. People's changes to these files are ignored.

`left-out/` lists the entries that left the mirror only because of its options. Another ledger takes
a record that vanishes for an erased or rejected fact, and asks for a re-check. These lists tell it
that nobody decided anything.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.exchange import json_lines
from brainconnect.features.exchange.records import ExportedEntry
from brainconnect.features.mirror.catalog import RECORDS, CatalogItem, needs_an_option
from brainconnect.features.mirror.git import Blob, MirrorRepository, Tree

_UID = re.compile(rb'\{"uid":"([0-9a-f]{1,32})",')
_LEFT_OUT_FOLDER = ".brainconnect/left-out/"
# One record file's lines, by uid. A damaged line that has no uid has "?" and its hash instead.
RecordLines = dict[str, bytes]


def record_file_path(uid: str) -> str:
    """Return the path of the record file that holds this entry's line."""
    return f"{RECORDS}{uid[:2].ljust(2, '0')}.jsonl"


def make_record_line(exported: ExportedEntry, item: CatalogItem, old_line: bytes | None) -> bytes:
    """Return an entry's line, keeping the values of `old_line` if they say the same.

    Each ledger numbers events in its own way, so two would otherwise rewrite each other's lines.
    """
    values: dict[str, Any] = {"uid": exported.uid} | json_lines.flatten_entry(exported)
    if old_line:
        old_values = _decode_or_empty(old_line)
        if _summarize_record(old_values) == _summarize_record(values):
            values = old_values
    file: dict[str, Any] = {"path": item.path, "blob": item.blob}
    if item.home:
        file["home"] = item.home
    if item.extra:
        file["extra"] = item.extra
    if needs_an_option(exported.entry):
        # So that a ledger without that option leaves the file where it is.
        file["on_request"] = True
    values["file"] = file
    return json_lines.encode_line(values).encode(errors="backslashreplace")


def read_record_files(
    repository: MirrorRepository, tree: Tree, paths: Iterable[str]
) -> dict[str, RecordLines]:
    """Return the lines of these record files, by path. A missing file has none."""
    files: dict[str, RecordLines] = {path: {} for path in paths}
    blobs = {path: tree[path] for path in files if path in tree}
    contents = repository.read_blobs(blobs.values())
    for path, blob in blobs.items():
        files[path] = _split_lines(contents.get(blob, b""))
    return files


def join_record_lines(lines: RecordLines) -> bytes:
    """Return a record file's content, in order of uid and without the lines that have none."""
    return b"".join(lines[uid] + b"\n" for uid in sorted(lines) if not uid.startswith("?"))


def merge_record_lines(base: RecordLines, ours: RecordLines, theirs: RecordLines) -> RecordLines:
    """Return our lines, with those that the other side removed, added or changed since `base`."""
    kept = {uid: line for uid, line in ours.items() if uid in theirs or uid not in base}
    changed = {uid: line for uid, line in theirs.items() if line != base.get(uid)}
    return kept | changed


def replace_records(source: Tree, tree: Tree) -> Tree:
    """Return `tree` with the record files of `source`.

    A tree without `.brainconnect/` is returned as it is. It was wiped, and with records put back it
    would look like a decision to archive every fact.
    """
    if source == tree or not any(path.startswith(".brainconnect/") for path in tree):
        return tree
    files = {path: blob for path, blob in tree.items() if not path.startswith(RECORDS)}
    return files | {path: blob for path, blob in source.items() if path.startswith(RECORDS)}


def make_left_out_list(uids: Iterable[str]) -> tuple[str, bytes]:
    """Return a new list's path and content. Each has its own name, so no two need merging."""
    path = f"{_LEFT_OUT_FOLDER}{os.urandom(8).hex()}.txt"
    return path, "".join(f"{uid}\n" for uid in uids).encode()


def read_new_left_out_uids(repository: MirrorRepository, old: Tree, new: Tree) -> set[str]:
    """Return the uids in the left-out lists that were added between two trees."""
    added = [
        blob for path, blob in new.items() if path.startswith(_LEFT_OUT_FOLDER) and path not in old
    ]
    contents = repository.read_blobs(added).values()
    return {uid for content in contents for uid in content.decode(errors="replace").split()}


def describe_left_out(entries: Iterable[Entry]) -> str:
    """Return the warning that these entries left the mirror, and that git history keeps them."""
    counts = Counter(map(_left_out_category, entries))
    listed = ", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items()))
    return (
        f"Taken out of the mirror, and still in the ledger ({listed}). Proposals and contacts are "
        "mirrored only after `sync init` with --with-proposals or --with-contacts. The git history "
        "keeps what was pushed before, in the remote and every clone; to be rid of it, run `sync "
        "init` with a new, empty remote and delete the old one."
    )


def _split_lines(content: bytes) -> RecordLines:
    lines = {}
    for line in filter(None, map(bytes.strip, content.split(b"\n"))):
        match = _UID.match(line)
        key = match[1].decode() if match else f"?{Blob.from_content(line).sha}"
        lines[key] = line
    return lines


def _decode_or_empty(line: bytes) -> dict[str, Any]:
    try:
        return json_lines.decode_line(line)
    except InvalidRequest:
        return {}


def _summarize_event(event: dict[str, Any]) -> tuple[str, ...]:
    task = event.get("details", {}).get("task", "")
    return event["at"], event["actor"], event["action"], event.get("note", ""), task


def _summarize_record(values: dict[str, Any]) -> object:
    """Return what a record says, without its event and source numbers. A damaged one gives None."""
    try:
        histories = [values["history"]]
        histories += [
            contradiction["history"] for contradiction in values.get("contradictions", ())
        ]
        sources = [
            (source["origin"], source.get("hash", ""), source.get("pointer", ""))
            for source in values["sources"]
        ]
        return (
            [values[name] for name in ("id", "text", "status", "scope", "trusted")],
            [sorted(map(_summarize_event, history)) for history in histories],
            sorted(sources),
        )
    except (KeyError, TypeError, AttributeError):
        return None


def _left_out_category(entry: Entry) -> str:
    if entry.kind == "contact":
        return "contacts"
    return "proposals" if entry.status == "pending" else "other entries"
