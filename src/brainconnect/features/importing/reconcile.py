"""Compares each row or record of a file with its last import, and adds, updates or retires entries.

What to retire is worked out from the entries' state on every run, and never remembered as done,
because a person may have undone it since.
"""

from dataclasses import dataclass

from brainconnect.core.ledger import conflicts, feedback, review, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import propose
from brainconnect.core.model.entry import Entry
from brainconnect.features.importing.documents import GONE
from brainconnect.features.importing.members import has_other_support
from brainconnect.features.importing.passage_writer import PassageWriter
from brainconnect.features.importing.plan import ImportStep, RowKey

# Ends the remembered version of a passage that its product did not vouch for.
_HELD_SUFFIX = ".held"


@dataclass(frozen=True)
class Reconciler:
    """Writes the rows of one file."""

    writer: PassageWriter

    def reconcile(self, journal: Journal, step: ImportStep) -> None:
        """Bring the ledger in line with one passage."""
        earlier_key = step.reworded_from or step.row_key
        version, earlier = self._find_imported(journal, earlier_key)
        if earlier is None:
            self._propose(journal, step, None)
        elif step.passage.retired and earlier.verified_seq and not earlier.retired:
            # The file now marks it as no longer true, so its entry becomes history.
            self.writer.tally.unchanged += 1
            entry = self._find_entry_to_retire(journal, earlier, earlier_key)
            self._retire(journal, entry, step, "is marked superseded")
            self._remember(journal, step, earlier)
        elif version.removesuffix(_HELD_SUFFIX) == step.version:
            self.writer.tally.unchanged += 1
            self.writer.cite_and_promote(journal, step, earlier)
            if version.endswith(_HELD_SUFFIX) != bool(step.passage.hold_reason):
                self._recheck_if_held(journal, step, earlier)
                self._remember(journal, step, earlier)
        elif version != GONE and step.repeats_body_of(earlier) and _was_overruled(journal, earlier):
            # Only its heading or other fields changed, so the person's decision stands.
            self.writer.tally.unchanged += 1
            self._remember(journal, step, earlier)
        else:
            self._propose(journal, step, self._find_entry_to_retire(journal, earlier, earlier_key))

    def find_entry(self, journal: Journal, step: ImportStep) -> Entry | None:
        """Return the live version of the entry that a passage became, or else that entry."""
        _, entry = self._find_imported(journal, step.row_key)
        if entry is None:
            return None
        return versions.find_live_version(journal.tx, entry) or entry

    def retire_removed(self, journal: Journal, row_key: RowKey) -> None:
        """Retire the entry of a passage that the file no longer has."""
        _, imported = self._find_imported(journal, row_key)
        if imported:
            entry = self._find_entry_to_retire(journal, imported, row_key)
            self._retire(journal, entry, None, "is not in the file now")
            self._save_import_row(journal, row_key, GONE, imported)

    def _propose(self, journal: Journal, step: ImportStep, outdated: Entry | None) -> None:
        """Propose a passage, as the successor of `outdated` if the file changed that entry."""
        if outdated and outdated.status == "pending":
            self._retire(journal, outdated, step, "has changed in the file")
            outdated = versions.find_live_version(journal.tx, journal.tx.entry(outdated.id))
        elif outdated:
            self.writer.tally.outdated += 1
        old_id = outdated.id if outdated else None
        entry, is_new = propose(
            journal, step.draft, replaces=old_id, besides=[old_id], retired=step.passage.retired
        )
        if outdated and entry.status != "rejected" and (entry.retired or not is_new):
            # Nothing new will take over from the old version, so it has to end by itself.
            self.writer.tally.outdated -= 1
            self._retire(journal, outdated, step, "has changed in the file")
        # A version that a person turned down does not take over the old one's place.
        remembered = outdated if outdated and entry.status == "rejected" else entry
        self._remember(journal, step, remembered)
        self.writer.count_proposal(step, entry, is_new)
        self.writer.cite_and_promote(journal, step, entry)
        if is_new and not self.writer.should_promote(step):
            conflicts.record_challenges(journal, entry)

    def _recheck_if_held(self, journal: Journal, step: ImportStep, imported: Entry) -> None:
        """Ask for a re-check of a trusted entry that its product no longer vouches for.

        A contradiction or a draft status is no verdict, so a person decides, even with --promote.
        """
        if not step.passage.hold_reason:
            return
        entry = self._find_entry_to_retire(journal, imported, step.reworded_from or step.row_key)
        if entry and entry.status == "promoted":
            self._request_recheck(journal, entry, step, "is no longer vouched for by its product")

    def _retire(
        self, journal: Journal, entry: Entry | None, step: ImportStep | None, reason: str
    ) -> None:
        """Take an entry out of use, as far as this run may."""
        if entry is None:
            return
        self.writer.tally.outdated += 1
        with journal.deciding(entry.id):
            if entry.status == "pending":
                review.archive(journal, entry)
            elif self.writer.promote and journal.actor.may_change(entry.scope):
                end = step.passage.valid_until if step else None
                review.end_validity(journal, entry, at=end, successor=None)
                self.writer.add_note(step, f"{entry.ref} is now history: its passage {reason}.")
            else:
                # Without --promote nothing trusted may change, so ask a person.
                self._request_recheck(journal, entry, step, reason)

    def _request_recheck(
        self, journal: Journal, entry: Entry, step: ImportStep | None, reason: str
    ) -> None:
        if (entry.id, entry.scope) not in journal.tx.rows("entries_reported"):
            note = f"Its passage {reason}."
            feedback.record_feedback(journal, "stale", entry=entry, actor_type="tool", note=note)
        self.writer.add_note(
            step, f"{entry.ref} stays trusted and waits in `review`: its passage {reason}."
        )

    def _find_entry_to_retire(
        self, journal: Journal, imported: Entry, row_key: RowKey
    ) -> Entry | None:
        """Return an imported entry's live version, unless something else also supports it."""
        entry = versions.find_live_version(journal.tx, imported)
        if entry is None or not journal.actor.sees(entry.scope):
            return None
        is_supported = has_other_support(journal, entry, self.writer.location, row_key.identity)
        return None if is_supported else entry

    def _find_imported(self, journal: Journal, row_key: RowKey) -> tuple[str, Entry | None]:
        """Return the version of a passage that was last imported, and the entry that it became."""
        for version, entry_id in journal.tx.rows("imported_as", **self._key_columns(row_key)):
            entry = journal.tx.entry(entry_id)
            if journal.actor.sees(entry.scope):
                return version, entry
        return "", None

    def _remember(self, journal: Journal, step: ImportStep, entry: Entry) -> None:
        """Record which entry a passage stands for, for the next import."""
        if step.reworded_from:
            journal.tx.run("forget_import", **self._key_columns(step.reworded_from))
        version = step.version + (_HELD_SUFFIX if step.passage.hold_reason else "")
        self._save_import_row(journal, step.row_key, version, entry)

    def _save_import_row(
        self, journal: Journal, row_key: RowKey, version: str, entry: Entry
    ) -> None:
        journal.tx.run(
            "remember_import", **self._key_columns(row_key), version=version, entry_id=entry.id
        )

    def _key_columns(self, row_key: RowKey) -> dict[str, str]:
        return {
            "location": self.writer.location,
            "scope": row_key.scope,
            "anchor": row_key.identity,
        }


def _was_overruled(journal: Journal, entry: Entry) -> bool:
    """Return whether a person rejected an entry, or edited it into another."""
    return (
        entry.status == "rejected" or versions.find_edit_successor_id(journal.tx, entry) is not None
    )
