"""Erasing an entry from the ledger, and from the files that were made from it."""

from dataclasses import replace

from brainconnect.api.operation import Session, operation
from brainconnect.domain import refs
from brainconnect.domain.reports import Erased
from brainconnect.ledger.erase import erase
from brainconnect.views import raw


class Erasing(Session):
    @operation("administer", "upkeep")
    def erase(self, ref: refs.Ref) -> Erased:
        """Remove an entry's text from every table, index and log. This cannot be undone."""
        from brainconnect.ledger import backups
        from brainconnect.views import skills

        entry_id, home = refs.entry_id(ref), self._settings.home
        erased = erase(self._ledger, self._actor, entry_id)
        with self._ledger.store.read() as tx:
            raw.remove(home, tx.documents("erased_documents"))
            left = skills.remove_erased(tx, home, entry_id)
            holding = backups.holding(tx, home, entry_id)
        told = [f"{file} could not be cleaned and may still hold it; delete it." for file in left]
        return replace(
            erased, backups=(*erased.backups, *holding), warnings=(*erased.warnings, *told)
        )
