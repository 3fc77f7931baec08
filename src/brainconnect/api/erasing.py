"""Erasing an entry from the ledger, and from the files that were made from it."""

from brainconnect.api.operation import Session, operation
from brainconnect.domain import refs
from brainconnect.domain.reports import Erased
from brainconnect.ledger.erase import erase
from brainconnect.views import raw


class Erasing(Session):
    @operation("administer", "upkeep")
    def erase(self, ref: refs.Ref) -> Erased:
        """Remove an entry's text from every table, index and log. This cannot be undone."""
        erased = erase(self._ledger, self._actor, refs.entry_id(ref))
        with self._ledger.store.read() as tx:
            raw.remove(self._settings.home, tx.documents("erased_documents"))
        return erased
