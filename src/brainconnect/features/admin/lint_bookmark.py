"""Where the last `lint` of a large ledger stopped, so that the next compares only what is new.

The file is `run/lint.json` in the home, and holds no text. Without it, every fact is compared.
"""

import json
from contextlib import suppress
from pathlib import Path

from brainconnect.core.store.transaction import Transaction
from brainconnect.core.system.files import write_atomically
from brainconnect.features.wiki.cache import checksum_code

# Up to this many entries, all are compared every time.
_ALWAYS_COMPARED = 2_000


def find_ids_to_compare(tx: Transaction, home: Path) -> set[int] | None:
    """Return the entries that have changed or that clashed last time; or None for all of them."""
    if tx.value("next_entry_id") - 1 <= _ALWAYS_COMPARED:
        return None
    try:
        program, seq, head, clashing_ids = json.loads(_locate(home).read_bytes())
    except (OSError, ValueError):
        return None
    # Another version has other rules, and a restored ledger other entries.
    if program != checksum_code() or tx.value("event_hash", seq=seq) != head:
        return None
    return {*clashing_ids, *(entry_id for entry_id, _ in tx.rows("touched_since", seq=seq))}


def save_bookmark(home: Path, seq: int, head: str, clashing_ids: set[int]) -> None:
    """Record that up to this event, only these entries clash with any of their nearest."""
    content = json.dumps([checksum_code(), seq, head, sorted(clashing_ids)])
    with suppress(OSError):
        _locate(home).parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(_locate(home), content.encode())


def _locate(home: Path) -> Path:
    return home / "run" / "lint.json"
