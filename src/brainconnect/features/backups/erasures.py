"""Keeps erasures in force across a restore, and finds the backups that still have erased text."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.event import text_digest
from brainconnect.core.store import backup_file
from brainconnect.core.store.base import Damaged
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.backups import erasure_records
from brainconnect.features.backups.create import folder_in
from brainconnect.features.backups.erasure_records import Erasure
from brainconnect.features.erasure import cited, places
from brainconnect.features.erasure.erase import blank_entry, remove_copies

# In `meta`: ids and digests of erased entries that a restore left behind, with no other record.
_ERASED_BEFORE_RESTORE = "erased_before_restore"
# In the home: a copy of the records, one a line, for when the ledger is lost or damaged.
COPY = "erasures.jsonl"


def read_erasures(tx: Transaction) -> list[Erasure]:
    """Every erasure that a ledger knows of. One with no record took what its entry cites."""
    recorded = erasure_records.read_all(tx)
    names = {erasure.name for erasure in recorded}
    earlier = json.loads(tx.value("get_meta", name=_ERASED_BEFORE_RESTORE) or "[]")
    unrecorded = [Erasure(entry_id, digest, is_finished=True) for entry_id, digest in earlier]
    for entry_id, detail in tx.rows("births_of_erased"):
        erasure = Erasure(entry_id, json.loads(detail).get("digest", ""), is_finished=True)
        if erasure.name not in names:
            sources = [one for one in cited.find_blanked(tx, entry_id) if not one.is_capture]
            unrecorded.append(replace(erasure, removed={one.whole.key: [] for one in sources}))
    return erasure_records.merge([*recorded, *unrecorded])


def append_to_copy(home: Path, erasures: Iterable[Erasure]) -> None:
    """Note erasures beside the ledger, so that a restore without the ledger knows of them."""
    lines = [
        erasure_records.serialise(replace(one, is_finished=True, pages=[])) for one in erasures
    ]
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home / COPY).open("a", encoding="utf-8") as file:
        # A full disk may have cut the last line short.
        file.write("".join(f"\n{line}" for line in lines))


def read_copy(home: Path) -> list[Erasure]:
    found = []
    with suppress(FileNotFoundError):
        for line in (home / COPY).read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                found.append(erasure_records.parse(line.decode()))
    return found


@dataclass
class Repeated:
    # The entries that the backup still had.
    entry_ids: list[int] = field(default_factory=list)
    has_removed: bool = False
    warnings: list[str] = field(default_factory=list)


def repeat_erasures(journal: Journal, erasures: Iterable[Erasure]) -> Repeated:
    """Remove from a backup's copy what these erasures removed, and keep their records in it."""
    tx, repeated = journal.tx, Repeated()
    known = erasure_records.merge([*read_erasures(tx), *erasures])
    for erasure in known:
        erasure_records.save(tx, erasure)
        if has_text(tx, erasure):
            repeated.entry_ids.append(erasure.entry_id)
            repeated.warnings += _erase_entry(journal, erasure)
    # The backup may be older than the entry, and have the document that it was drawn from.
    repeated.has_removed = bool(repeated.entry_ids)
    removed = erasure_records.join_places(erasure.removed for erasure in known)
    # A cut in a skill changes its key, to the one under which a later erasure knew it.
    while found := _find_places(tx, removed):
        places.remove(tx, [(place, removed.pop(place.key)) for place in found], None)
        repeated.has_removed = True
    return repeated


def _erase_entry(journal: Journal, erasure: Erasure) -> list[str]:
    """Returns a warning for each place that quotes it, if the erasure did not list those."""
    entry = journal.tx.entry(erasure.entry_id)
    search = erasure.everywhere or not erasure.was_searched
    outcome = remove_copies(journal, entry, everywhere=erasure.everywhere, search=search)
    blank_entry(journal, entry)
    erasure_records.save(journal.tx, outcome.erasure)
    return [
        f"Entry {entry.id} is erased, but {label} quotes it; "
        f"`brainconnect erase {entry.id} --everywhere` removes that."
        for label in dict.fromkeys(outcome.listed)
    ]


def has_text(tx: Transaction, erasure: Erasure) -> bool:
    found = tx.rows("text_in_backup", id=erasure.entry_id)
    return any(text_digest(salt or "", text) == erasure.digest for salt, text in found)


def find_backups_holding(home: Path, erasure: Erasure) -> list[str]:
    """The home's backups that have anything that an erasure removed, or cannot be checked."""
    found = []
    for path in sorted(folder_in(home).glob("*")):
        if path.name.startswith(".") or not path.is_file():
            continue
        with suppress(Damaged), backup_file.reading(path) as backup:
            if not (has_text(backup, erasure) or _find_places(backup, erasure.removed)):
                continue
        found.append(str(path))
    return found


def _find_places(tx: Transaction, wanted: erasure_records.Places) -> list[places.Place]:
    if not wanted:
        return []
    return [
        replace(place, text="")
        for place in places.read_places(tx)
        if place.key in wanted and place.still_holds(wanted[place.key])
    ]
