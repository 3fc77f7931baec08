"""Checks that the history is unbroken, and that the ledger is what the history says it is."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from brainconnect.core.model.entry import CONTRADICTION_STATUSES, Entry
from brainconnect.core.model.event import hash_entry_text
from brainconnect.core.model.serialization import to_json
from brainconnect.core.store.transaction import Transaction

# What an entry starts with where its first event says nothing.
_BLANK = {
    "valid_from": None,
    "valid_until": None,
    "quarantined": False,
    "overridden": False,
    "superseded_by": None,
    "verified_seq": 0,
    "tier": "warm",
}


def find_history_problems(tx: Transaction) -> Iterator[str]:
    entries: dict[int, dict[str, Any]] = defaultdict(dict)
    contradictions: dict[int, str] = {}
    previous = ""
    for event in tx.all_events():
        if event.compute_hash(previous) != event.hash:
            yield f"the hash chain breaks at event {event.seq}"
            return
        previous, details = event.hash, event.details
        if event.contradiction_id:
            contradictions[event.contradiction_id] = details["after"]["status"]
        elif event.entry_id:
            entries[event.entry_id] |= details.get("after", {})
            if "digest" in details:
                entries[event.entry_id]["digest"] = details["digest"]
    for page in tx.entry_pages():
        salts: dict[int, str | None] = dict(
            tx.rows("entry_salts", ids=[entry.id for entry in page])
        )
        for entry in page:
            yield from _differences(entry, salts[entry.id], entries.pop(entry.id, {}))
    yield from (f"entry {missing} is in the history but not in the ledger" for missing in entries)
    stored = tx.contradictions("contradictions_by_status", statuses=CONTRADICTION_STATUSES)
    differing = {(one.id, one.status) for one in stored} ^ set(contradictions.items())
    for number in sorted({number for number, _ in differing}):
        yield f"contradiction {number} differs from its history"


def _differences(entry: Entry, salt: str | None, told: dict[str, Any]) -> Iterator[str]:
    if "digest" not in told:
        yield f"entry {entry.id} has no history"
        return
    digest = told.pop("digest")
    if entry.status == "erased":
        told.pop("tags", None)
    elif hash_entry_text(salt or "", entry.text) != digest:
        yield f"the text of entry {entry.id} differs from its history"
    for name, value in (_BLANK | told).items():
        if to_json(getattr(entry, name)) != value:
            yield f"the {name} of entry {entry.id} differs from its history"
