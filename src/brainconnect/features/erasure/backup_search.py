"""Making a backup: one file from one snapshot of either database, made while others write."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from brainconnect.core.model.event import hash_entry_text
from brainconnect.core.store import backup_file
from brainconnect.core.store.base import DamagedDatabase
from brainconnect.core.store.scratch import clear_abandoned, find_scratch_folders, is_abandoned
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.erasure import erasure_log, places
from brainconnect.features.erasure.erasure_log import Erasure


def backups_folder(home: Path) -> Path:
    return home / "backups"


def find_leftovers(home: Path) -> list[Path]:
    """The copies that killed backups and restores left."""
    return [
        folder
        for folder in find_scratch_folders(home, backups_folder(home))
        if is_abandoned(folder)
    ]


def clear_leftovers(home: Path) -> list[Path]:
    """Delete the copies that killed backups and restores left. Returns those that remain."""
    return clear_abandoned(find_scratch_folders(home, backups_folder(home)), home)


def has_entry_text(tx: Transaction, erasure: Erasure) -> bool:
    found = tx.rows("text_in_backup", id=erasure.entry_id)
    return any(hash_entry_text(salt or "", text) == erasure.digest for salt, text in found)


def find_backups_holding(home: Path, erasure: Erasure) -> list[str]:
    """The home's backups that have anything that an erasure removed, or cannot be checked."""
    found = []
    for path in sorted(backups_folder(home).glob("*")):
        if path.name.startswith(".") or not path.is_file():
            continue
        with suppress(DamagedDatabase), backup_file.read_backup(path) as backup:
            if not (
                has_entry_text(backup, erasure) or find_remaining_places(backup, erasure.removed)
            ):
                continue
        found.append(str(path))
    return found


def find_remaining_places(tx: Transaction, wanted: erasure_log.Places) -> list[places.Place]:
    if not wanted:
        return []
    return [
        replace(place, text="")
        for place in places.read_places(tx)
        if place.key in wanted and place.still_holds(wanted[place.key])
    ]
