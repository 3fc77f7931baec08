"""`.brainconnect/records/`: each entry's dossier and its file's place, a line for each.

They are spread over 256 files by uid, so that a change rewrites little.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.exchange import json_lines
from brainconnect.features.exchange.records import ExportedEntry
from brainconnect.features.mirror.catalog import RECORDS, CatalogItem, needs_an_option
from brainconnect.features.mirror.git import Blob, MirrorRepository, Tree

_UID = re.compile(rb'\{"uid":"([0-9a-f]{1,32})",')
# By uid. A line that has none is its own key.
RecordLines = dict[str, bytes]
_LEFT_OUT_FOLDER = ".brainconnect/left-out/"


def record_file_path(uid: str) -> str:
    return f"{RECORDS}{uid[:2].ljust(2, '0')}.jsonl"


def make_record_line(exported: ExportedEntry, item: CatalogItem, known: bytes | None) -> bytes:
    """A restored ledger numbers events anew, so a `known` line that tells the same story stays."""
    values: dict[str, Any] = {"uid": exported.uid} | json_lines.flatten_entry(exported)
    if known and _summarize_record(theirs := _decode_or_empty(known)) == _summarize_record(values):
        values = theirs
    values["file"] = {"path": item.path, "blob": item.blob}
    values["file"] |= {name: value for name in ("home", "extra") if (value := getattr(item, name))}
    if needs_an_option(exported.entry):
        # So that a ledger without that option leaves the file where it is.
        values["file"]["on_request"] = True
    return json_lines.encode_line(values).encode(errors="backslashreplace")


def read_record_files(
    repository: MirrorRepository, tree: Tree, paths: Iterable[str]
) -> dict[str, RecordLines]:
    blobs: dict[str, Blob | None] = {path: tree.get(path) for path in paths}
    contents = repository.contents(filter(None, blobs.values()))
    return {
        path: dict(_split_lines(contents.get(blob, b"") if blob else b""))
        for path, blob in blobs.items()
    }


def _is_uid(key: str) -> bool:
    return not key.startswith("?")


def join_record_lines(lines: RecordLines) -> bytes:
    return b"".join(lines[uid] + b"\n" for uid in sorted(lines) if _is_uid(uid))


def _split_lines(content: bytes) -> Iterator[tuple[str, bytes]]:
    for one in filter(None, map(bytes.strip, content.split(b"\n"))):
        found = _UID.match(one)
        yield (found[1].decode() if found else f"?{Blob.of(one).sha}"), one


def _decode_or_empty(known: bytes) -> dict[str, Any]:
    try:
        return json_lines.decode_line(known)
    except InvalidRequest:
        return {}


def _summarize_event(event: dict[str, Any]) -> tuple[str, ...]:
    task = event.get("details", {}).get("task", "")
    return event["at"], event["actor"], event["action"], event.get("note", ""), task


def _summarize_record(values: dict[str, Any]) -> object:
    try:
        return (
            [values[name] for name in ("id", "text", "status", "scope", "trusted")],
            [
                sorted(_summarize_event(one) for one in told)
                for told in (
                    values["history"],
                    *(c["history"] for c in values.get("contradictions", ())),
                )
            ],
            sorted(
                (one["origin"], one.get("hash", ""), one.get("pointer", ""))
                for one in values["sources"]
            ),
        )
    except (KeyError, TypeError, AttributeError):
        return None


def make_left_out_list(uids: Iterable[str]) -> tuple[str, bytes]:
    """Return a new list's path and content. Each has its own name, so no two need merging."""
    return f"{_LEFT_OUT_FOLDER}{os.urandom(8).hex()}.txt", "".join(
        f"{uid}\n" for uid in uids
    ).encode()


def read_new_left_out_uids(repository: MirrorRepository, old: Tree, new: Tree) -> set[str]:
    added = [
        blob for path, blob in new.items() if path.startswith(_LEFT_OUT_FOLDER) and path not in old
    ]
    contents = repository.contents(added).values()
    return {uid for content in contents for uid in content.decode(errors="replace").split()}


def describe_left_out(entries: Iterable[Entry]) -> str:
    counts = Counter(map(_left_out_category, entries))
    listed = ", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items()))
    return (
        f"Taken out of the mirror, and still in the ledger ({listed}). Proposals and contacts are "
        "mirrored only after `sync init` with --with-proposals or --with-contacts. The git history "
        "keeps what was pushed before, in the remote and every clone; to be rid of it, run `sync "
        "init` with a new, empty remote and delete the old one."
    )


def _left_out_category(entry: Entry) -> str:
    if entry.kind == "contact":
        return "contacts"
    return "proposals" if entry.status == "pending" else "other entries"


def replace_records(source: Tree, tree: Tree) -> Tree:
    """A tree that was emptied stays so: that is no decision about every fact."""
    if not any(path.startswith(".brainconnect/") for path in tree):
        return tree
    files = {path: blob for path, blob in tree.items() if not path.startswith(RECORDS)}
    return files | {path: blob for path, blob in source.items() if path.startswith(RECORDS)}
