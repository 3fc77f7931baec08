"""Which erased entries a backup still has."""

import json
from contextlib import suppress
from pathlib import Path

from brainconnect.domain.event import text_digest
from brainconnect.ledger.backups.making import folder_in
from brainconnect.store import backup_file
from brainconnect.store.base import Damaged
from brainconnect.store.transaction import Transaction


def erased_in(tx: Transaction) -> set[tuple[int, str]]:
    """The id and text digest of each erased entry."""
    births = ((entry_id, json.loads(detail)) for entry_id, detail in tx.rows("births_of_erased"))
    return {(entry_id, details["digest"]) for entry_id, details in births if "digest" in details}


def has_text(tx: Transaction, entry_id: int, digest: str) -> bool:
    found = tx.rows("text_in_backup", id=entry_id)
    return any(text_digest(salt or "", text) == digest for salt, text in found)


def holding(tx: Transaction, home: Path, entry_id: int) -> list[str]:
    """The home's backups that have an erased entry's text or its source, or cannot be checked."""
    digest = dict(erased_in(tx)).get(entry_id, "")
    documents = tx.rows("documents_cited_by", id=entry_id)
    found = []
    for path in sorted(folder_in(home).glob("*")):
        if path.name.startswith(".") or not path.is_file():
            continue
        with suppress(Damaged), backup_file.reading(path) as backup:
            cited = (backup.rows("document_in_backup", file_hash=one) for (one,) in documents)
            if not (has_text(backup, entry_id, digest) or any(cited)):
                continue
        found.append(str(path))
    return found
