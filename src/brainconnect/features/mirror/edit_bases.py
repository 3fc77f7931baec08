"""Remembers which version of a file a person's edit started from, where git cannot tell.

Usually it is the version in the last sync's commit. It is another if a sync left the file alone
because a person had changed it, or took the change in and was stopped before it could commit.
"""

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from brainconnect.core.ledger.journal import Ledger, read_chain_head
from brainconnect.core.store.transaction import Transaction
from brainconnect.core.system.files import write_atomically
from brainconnect.features.mirror.git import Blob, MirrorRepository

_LEFT_ALONE = "left-alone.json"
_TAKEN_IN = "taken-in.jsonl"


class EditBase(NamedTuple):
    """The version of a file that a person's edit started from."""

    # None if there was no such file.
    blob: Blob | None
    # The entry that it stands for, where the file itself does not say.
    uid: str | None = None


def save_left_alone(repository: MirrorRepository, versions: Mapping[str, str | None]) -> None:
    """Record the blob that each file left alone started from, and forget all earlier notes."""
    write_atomically(
        repository.state_folder / _LEFT_ALONE, json.dumps(versions).encode(), durable=True
    )
    (repository.state_folder / _TAKEN_IN).unlink(missing_ok=True)


def load_left_alone(repository: MirrorRepository) -> dict[str, EditBase]:
    """Return the base of each file that the last sync left alone, by path."""
    try:
        versions = json.loads((repository.state_folder / _LEFT_ALONE).read_bytes())
    except FileNotFoundError:
        return {}
    return {path: EditBase(Blob(sha) if sha else None) for path, sha in versions.items()}


def record_taken_in(
    repository: MirrorRepository, tx: Transaction, path: str, base: EditBase
) -> None:
    """Record that `tx` takes in this version of a file. Call it last, before `tx` commits.

    The note names the ledger's newest event, so it counts only if the transaction did commit.
    """
    sha = base.blob.sha if base.blob else None
    line = json.dumps([path, sha, base.uid, *read_chain_head(tx)])
    with (repository.state_folder / _TAKEN_IN).open("ab") as file:
        # The line break comes first, since a full disk may have cut the note before this one.
        file.write(os.fsencode(f"\n{line}"))


def load_taken_in(repository: MirrorRepository, ledger: Ledger) -> dict[str, list[EditBase]]:
    """Return the versions of each file that stopped syncs took in, oldest first."""
    versions = defaultdict(list)
    with suppress(FileNotFoundError), ledger.store.read() as tx:
        for line in (repository.state_folder / _TAKEN_IN).read_bytes().splitlines():
            with suppress(ValueError):
                path, sha, uid, seq, event_hash = json.loads(line)
                if tx.value("event_hash", seq=seq) == event_hash:
                    versions[path].append(EditBase(Blob(sha) if sha else None, uid))
    return versions
