"""Tells that a sync has nothing to do, without reading the catalog's items or the mirror's tree."""

from brainconnect.core.ledger.journal import Ledger, read_chain_head
from brainconnect.core.ledger.rivals import read_open_suspicions
from brainconnect.core.model import times
from brainconnect.features.mirror import edit_bases, layout
from brainconnect.features.mirror.catalog import MirrorCatalog
from brainconnect.features.mirror.git import MirrorRepository


def is_idle(ledger: Ledger, repository: MirrorRepository, catalog: MirrorCatalog) -> bool:
    """Return whether the last sync left no work, and the ledger and the folder are as it left them.

    The caller checks the remote.
    """
    if catalog.is_restore or catalog.is_new_choice or catalog.held or catalog.broken:
        return False
    return _is_ledger_unchanged(ledger, catalog) and _is_folder_unchanged(repository, catalog)


def _is_ledger_unchanged(ledger: Ledger, catalog: MirrorCatalog) -> bool:
    """Compare the last event, and what changes without one: validity, citations and verdicts."""
    with ledger.store.read() as tx:
        return (
            read_chain_head(tx) == (catalog.seq, catalog.head)
            and len(tx.rows("promoted_with_later_end", now=times.now())) == catalog.unexpired
            and not tx.rows("citing_files_since", seq=catalog.seq)
            and {each[:2] for each in read_open_suspicions(tx, None)}
            == set(map(tuple, catalog.rivals))
            and layout.find_objections(tx, catalog.choice) == catalog.objections
        )


def _is_folder_unchanged(repository: MirrorRepository, catalog: MirrorCatalog) -> bool:
    # These options override a person's own settings, which could hide a change.
    everything = ("--untracked-files=all", "--ignore-submodules=none")
    return (
        not edit_bases.load_left_alone(repository)
        and not repository.run("status", "--porcelain", "--no-renames", *everything)
        and repository.resolve_commit("HEAD") == catalog.base
    )
