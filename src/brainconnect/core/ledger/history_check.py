"""Checks that the history is unbroken, and that the ledger is what the history says it is."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from brainconnect.core.model.entry import CONTRADICTION_STATUSES
from brainconnect.core.model.event import hash_entry_text
from brainconnect.core.store.statements import ENTRY_COLUMNS, LIST_COLUMNS, MAPPING_COLUMNS
from brainconnect.core.store.transaction import Transaction

_COLUMNS = (*ENTRY_COLUMNS, "salt")
_JSON_COLUMNS = (*LIST_COLUMNS, *MAPPING_COLUMNS)
_PAGE_SIZE = 2_000
# What an entry starts with where its first event says nothing.
_INITIAL_STATE = {
    "valid_from": None,
    "valid_until": None,
    "quarantined": False,
    "overridden": False,
    "superseded_by": None,
    "verified_seq": 0,
    "tier": "warm",
}


def find_history_problems(tx: Transaction) -> Iterator[str]:
    """Replay every event, and yield a description of each way in which the ledger differs.

    It stops at a break in the hash chain, since nothing after that can be relied on.
    """
    replayed_entries: dict[int, dict[str, Any]] = defaultdict(dict)
    replayed_statuses: dict[int, str] = {}
    previous_hash = ""
    for event in tx.all_events():
        if event.compute_hash(previous_hash) != event.hash:
            yield f"the hash chain breaks at event {event.seq}"
            return
        previous_hash = event.hash
        details = event.details
        if event.contradiction_id:
            replayed_statuses[event.contradiction_id] = details["after"]["status"]
        elif event.entry_id:
            replayed_entries[event.entry_id] |= details.get("after", {})
            if "digest" in details:
                replayed_entries[event.entry_id]["digest"] = details["digest"]
    # Most tags and scopes recur.
    parse_json = lru_cache(maxsize=1_024)(json.loads)
    for stored in _read_entries(tx):
        yield from _find_differences(stored, replayed_entries.pop(stored["id"], {}), parse_json)
    for missing_id in replayed_entries:
        yield f"entry {missing_id} is in the history but not in the ledger"
    pairs = tx.contradictions("contradictions_by_status", statuses=CONTRADICTION_STATUSES)
    differing = {(pair.id, pair.status) for pair in pairs} ^ set(replayed_statuses.items())
    for contradiction_id in sorted({contradiction_id for contradiction_id, _ in differing}):
        yield f"contradiction {contradiction_id} differs from its history"


def _read_entries(tx: Transaction) -> Iterator[dict[str, Any]]:
    """Yield each entry's columns by name, which is much faster than making an `Entry`."""
    after = 0
    while rows := tx.rows("salted_entries_after", after=after, limit=_PAGE_SIZE):
        for row in rows:
            stored = dict(zip(_COLUMNS, row, strict=True))
            yield stored
        after = stored["id"]


def _find_differences(
    stored: dict[str, Any], replayed: dict[str, Any], parse_json: Callable[[str], Any]
) -> Iterator[str]:
    """Yield each way in which a stored entry differs from the state that its events add up to."""
    entry_id = stored["id"]
    if "digest" not in replayed:
        yield f"entry {entry_id} has no history"
        return
    for name in _JSON_COLUMNS:
        try:
            stored[name] = parse_json(stored[name])
        except ValueError:
            yield f"the {name} of entry {entry_id} cannot be read"
            return
    digest = replayed.pop("digest")
    if stored["status"] == "erased":
        replayed.pop("tags", None)
    elif hash_entry_text(stored["salt"] or "", stored["text"]) != digest:
        yield f"the text of entry {entry_id} differs from its history"
    for name, value in (_INITIAL_STATE | replayed).items():
        if stored[name] != value:
            yield f"the {name} of entry {entry_id} differs from its history"
