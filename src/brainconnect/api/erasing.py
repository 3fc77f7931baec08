"""Erasing an entry from the ledger, and from the files that were made from it."""

from collections.abc import Iterator
from dataclasses import replace

from brainconnect.api.mirroring import Mirroring
from brainconnect.api.operation import operation
from brainconnect.domain import refs
from brainconnect.domain.errors import BrainError
from brainconnect.domain.reports import Erased
from brainconnect.ledger.erase import erase
from brainconnect.views import raw


class Erasing(Mirroring):
    @operation("administer", "upkeep")
    def erase(self, ref: refs.Ref) -> Erased:
        """Remove an entry's text from every table, index and log. This cannot be undone."""
        from brainconnect.ledger.backups import erasures
        from brainconnect.views import skills, wiki

        entry_id, home = refs.entry_id(ref), self._settings.home
        with self._ledger.store.read() as tx:
            text = tx.entry(entry_id).text
        erased = erase(self._ledger, self._actor, entry_id)
        with self._ledger.store.read() as tx:
            raw.remove(home, tx.documents("erased_documents"))
            changed_skills = skills.remove_erased(tx, home, entry_id)
            holding = erasures.holding(tx, home, entry_id)
        warnings = (
            *erased.warnings,
            *(f"{file} may still hold it; edit or delete that." for file in changed_skills),
            *wiki.after_erase(self._ledger, self._actor, home, entry_id, text),
            *self._erase_from_mirror(),
        )
        return replace(erased, backups=(*erased.backups, *holding), warnings=warnings)

    def _erase_from_mirror(self) -> Iterator[str]:
        if not self._has_mirror():
            return
        try:
            if error := self._sync().error:
                yield f"The remote may still have its file. {error}"
        except BrainError as refusal:
            yield f"The git mirror may still have its file; run `brainconnect sync`. {refusal}"
        yield (
            "If it was ever mirrored, the git history still has it, in the mirror, its remote and "
            "every clone. Rewrite that history, and replace any secret."
        )
