"""Checks that the history is unbroken, and that the ledger is what the history says it is."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from brainconnect.core.model.entry import CONTRADICTION_STATUSES, Entry
from brainconnect.core.model.event import hash_entry_text
from brainconnect.core.model.serialization import to_json
from brainconnect.core.store.transaction import Transaction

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
    for page in tx.entry_pages():
        salts: dict[int, str | None] = dict(
            tx.rows("entry_salts", ids=[entry.id for entry in page])
        )
        for entry in page:
            yield from _find_differences(entry, salts[entry.id], replayed_entries.pop(entry.id, {}))
    for missing_id in replayed_entries:
        yield f"entry {missing_id} is in the history but not in the ledger"
    stored = tx.contradictions("contradictions_by_status", statuses=CONTRADICTION_STATUSES)
    differing = {(pair.id, pair.status) for pair in stored} ^ set(replayed_statuses.items())
    for contradiction_id in sorted({contradiction_id for contradiction_id, _ in differing}):
        yield f"contradiction {contradiction_id} differs from its history"


def _find_differences(entry: Entry, salt: str | None, replayed: dict[str, Any]) -> Iterator[str]:
    """Yield each way in which a stored entry differs from the state that its events add up to."""
    if "digest" not in replayed:
        yield f"entry {entry.id} has no history"
        return
    digest = replayed.pop("digest")
    if entry.status == "erased":
        replayed.pop("tags", None)
    elif hash_entry_text(salt or "", entry.text) != digest:
        yield f"the text of entry {entry.id} differs from its history"
    for name, value in (_INITIAL_STATE | replayed).items():
        if to_json(getattr(entry, name)) != value:
            yield f"the {name} of entry {entry.id} differs from its history"
