"""`.brainconnect/records/`: each entry's dossier and its file's place, a line for each.

They are spread over 256 files by uid, so that a change rewrites little.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.exchange import json_lines
from brainconnect.features.exchange.records import Dossier
from brainconnect.features.mirror.catalog import RECORDS, Item, needs_an_option
from brainconnect.features.mirror.git import Blob, Repository, Tree

_UID = re.compile(rb'\{"uid":"([0-9a-f]{1,32})",')
# By uid. A line that has none is its own key.
Lines = dict[str, bytes]


def path_of(uid: str) -> str:
    return f"{RECORDS}{uid[:2].ljust(2, '0')}.jsonl"


def line(dossier: Dossier, item: Item, known: bytes | None) -> bytes:
    """A restored ledger numbers events anew, so a `known` line that tells the same story stays."""
    values: dict[str, Any] = {"uid": dossier.uid} | json_lines.flattened(dossier)
    if known and _extent(theirs := _parsed(known)) == _extent(values):
        values = theirs
    values["file"] = {"path": item.path, "blob": item.blob}
    values["file"] |= {name: value for name in ("home", "extra") if (value := getattr(item, name))}
    if needs_an_option(dossier.entry):
        # So that a ledger without that option leaves the file where it is.
        values["file"]["on_request"] = True
    return json_lines.spelled(values).encode(errors="backslashreplace")


def read(repository: Repository, tree: Tree, paths: Iterable[str]) -> dict[str, Lines]:
    blobs: dict[str, Blob | None] = {path: tree.get(path) for path in paths}
    contents = repository.contents(filter(None, blobs.values()))
    return {
        path: dict(_lines(contents.get(blob, b"") if blob else b"")) for path, blob in blobs.items()
    }


def is_uid(key: str) -> bool:
    return not key.startswith("?")


def joined(lines: Lines) -> bytes:
    return b"".join(lines[uid] + b"\n" for uid in sorted(lines) if is_uid(uid))


def _lines(content: bytes) -> Iterator[tuple[str, bytes]]:
    for one in filter(None, map(bytes.strip, content.split(b"\n"))):
        found = _UID.match(one)
        yield (found[1].decode() if found else f"?{Blob.of(one).sha}"), one


def _parsed(known: bytes) -> dict[str, Any]:
    try:
        return json_lines.parsed(known)
    except InvalidRequest:
        return {}


def _summarize_event(event: dict[str, Any]) -> tuple[str, ...]:
    task = event.get("details", {}).get("task", "")
    return event["at"], event["actor"], event["action"], event.get("note", ""), task


def _extent(values: dict[str, Any]) -> object:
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
