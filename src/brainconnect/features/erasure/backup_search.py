"""Finds the copies of the ledger that may still hold erased text.

They are the backups in the home, and the scratch folders that a killed backup or restore left.
"""

from pathlib import Path

from brainconnect.core.model.event import hash_entry_text
from brainconnect.core.store import backup_file
from brainconnect.core.store.base import DamagedDatabase
from brainconnect.core.store.scratch import clear_abandoned, find_scratch_folders, is_abandoned
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.erasure.erasure_log import Erasure, SpansByPlace
from brainconnect.features.erasure.places import Place, read_places


def backups_folder(home: Path) -> Path:
    """Return the folder where backups go by default."""
    return home / "backups"


def find_leftovers(home: Path) -> list[Path]:
    """Return the scratch folders that killed backups and restores left."""
    folders = find_scratch_folders(home, backups_folder(home))
    return [folder for folder in folders if is_abandoned(folder)]


def clear_leftovers(home: Path) -> list[Path]:
    """Delete the scratch folders that killed backups and restores left. Return those that stay."""
    return clear_abandoned(find_scratch_folders(home, backups_folder(home)), home)


def find_backups_holding(home: Path, erasure: Erasure) -> list[str]:
    """Return the home's backups that have anything that an erasure removed, or cannot be read."""
    return [
        str(path)
        for path in sorted(backups_folder(home).glob("*"))
        if not path.name.startswith(".") and path.is_file() and _may_hold(path, erasure)
    ]


def has_entry_text(tx: Transaction, erasure: Erasure) -> bool:
    """Return whether this copy of the ledger still has the erased entry's text."""
    rows = tx.rows("text_in_backup", id=erasure.entry_id)
    return any(hash_entry_text(salt or "", text) == erasure.digest for salt, text in rows)


def find_remaining_places(tx: Transaction, removed: SpansByPlace) -> list[Place]:
    """Return the places in this copy of the ledger that still hold what was removed elsewhere."""
    if not removed:
        return []
    return [
        place.without_text()
        for place in read_places(tx)
        if place.key in removed and place.still_holds(removed[place.key])
    ]


def _may_hold(backup: Path, erasure: Erasure) -> bool:
    try:
        with backup_file.read_backup(backup) as tx:
            return has_entry_text(tx, erasure) or bool(find_remaining_places(tx, erasure.removed))
    except DamagedDatabase:
        return True
