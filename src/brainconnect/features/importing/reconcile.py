"""Squares each row or passage of one file with what the ledger has from earlier imports.

What to retire is worked out from the entries' state on every run, never remembered as done,
because a person may have undone it since.
"""

from dataclasses import dataclass, field
from pathlib import Path

from brainconnect.core.ledger import conflicts, feedback, review, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import SourceToCite, cite, propose
from brainconnect.core.ledger.sources import GIVEN_PREFIX, HIDDEN_PREFIX
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import BrainError, Forbidden, InvalidRequest, SafetyRefused
from brainconnect.core.model.reports import Remark
from brainconnect.features.importing.plan import GONE, ImportStep, RowKey

# Ends the remembered version of a passage that its product did not vouch for.
_HELD = ".held"


@dataclass
class ImportTally:
    added: int = 0
    unchanged: int = 0
    repeats: int = 0
    outdated: int = 0
    quarantined: int = 0
    masked: int = 0
    promoted: list[int] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)


@dataclass(frozen=True)
class Reconciler:
    name: str
    location: str
    source_id: int
    promote: bool
    tally: ImportTally

    def take(self, journal: Journal, step: ImportStep) -> None:
        version, earlier = self._imported(journal, step.follows or step.place)
        if earlier is None:
            self._add(journal, step, None)
        elif step.passage.retired and earlier.verified_seq and not earlier.retired:
            # The record has a new status: the entry that has its words becomes the history.
            self.tally.unchanged += 1
            self._retire(journal, self._ours(journal, earlier, step), step, "is marked superseded")
            self._remember(journal, step, earlier)
        elif version.removesuffix(_HELD) == step.version:
            self.tally.unchanged += 1
            self._keep(journal, step, earlier)
            if version.endswith(_HELD) != bool(step.passage.held):
                self._doubt(journal, step, earlier)
                self._remember(journal, step, earlier)
        elif version != GONE and step.repeats_body_of(earlier) and _was_overruled(journal, earlier):
            self.tally.unchanged += 1
            self._remember(journal, step, earlier)
        else:
            self._add(journal, step, self._ours(journal, earlier, step))

    def entry_of(self, journal: Journal, step: ImportStep) -> Entry | None:
        """Today's version of what a passage became, or else its last."""
        _, entry = self._imported(journal, step.place)
        return entry and (versions.find_live_version(journal.tx, entry) or entry)

    def drop(self, journal: Journal, place: RowKey) -> None:
        _, entry = self._imported(journal, place)
        if entry:
            self._retire(journal, self._ours(journal, entry, place), None, "is not in the file now")
            self._record(journal, place, GONE, entry)

    def _add(self, journal: Journal, step: ImportStep, outdated: Entry | None) -> None:
        if outdated and outdated.status == "pending":
            self._retire(journal, outdated, step, "has changed in the file")
            outdated = versions.find_live_version(journal.tx, journal.tx.entry(outdated.id))
        elif outdated:
            self.tally.outdated += 1
        old_id = outdated.id if outdated else None
        entry, is_new = propose(
            journal, step.draft, replaces=old_id, besides=[old_id], retired=step.passage.retired
        )
        if outdated and entry.status != "rejected" and (entry.retired or not is_new):
            # Nothing new will take over from the old version, so it has to end by itself.
            self.tally.outdated -= 1
            self._retire(journal, outdated, step, "has changed in the file")
        # A version that a person turned down does not take over the old one's place.
        self._remember(
            journal, step, outdated if outdated and entry.status == "rejected" else entry
        )
        self._report(step, entry, is_new)
        self._keep(journal, step, entry)
        if is_new and not self._promotes(step):
            conflicts.record_challenges(journal, entry)

    def _keep(self, journal: Journal, step: ImportStep, entry: Entry) -> None:
        """Point an entry at today's line of the file, and promote it if that was asked for."""
        # A file's name shows beside a trusted fact, so it takes the same right as the fact itself.
        in_charge = journal.actor.may_change(entry.scope)
        moved = (in_charge or entry.status == "pending") and journal.tx.run(
            "drop_older_citations",
            entry_id=entry.id,
            location=self.location,
            source_id=self.source_id,
        )
        reviewed = in_charge and entry.status != "pending" and (self._promotes(step) or moved > 0)
        cite(journal, entry, step.draft, SourceToCite(self.source_id, "quoted"), reviewed=reviewed)
        if self._promotes(step) and entry.status == "pending" and not entry.withheld:
            self._promote_entry(journal, step, entry)

    def _promote_entry(self, journal: Journal, step: ImportStep, entry: Entry) -> None:
        """Promote an entry with its passage's confidence and tier, or note why it stays pending."""
        outcome = review.try_promote(
            journal,
            entry,
            scope=entry.scope,
            confidence=step.passage.confidence,
            hold_on=(SafetyRefused, InvalidRequest, Forbidden),
        )
        if isinstance(outcome, BrainError):
            self._note(step, f"Left pending: {outcome}")
            return
        if outcome.status == "promoted" and outcome.tier != step.passage.tier:
            with journal.deciding(entry.id):
                review.rate(journal, outcome, tier=step.passage.tier)
        self.tally.promoted.append(entry.id)

    def _promotes(self, step: ImportStep) -> bool:
        return self.promote and not step.passage.held

    def _doubt(self, journal: Journal, step: ImportStep, imported: Entry) -> None:
        """A contradiction or a draft is no verdict, so a person decides, even with --promote."""
        entry = self._ours(journal, imported, step) if step.passage.held else None
        if entry and entry.status == "promoted":
            self._ask(journal, entry, step, "is no longer vouched for by its product")

    def _retire(
        self, journal: Journal, entry: Entry | None, step: ImportStep | None, why: str
    ) -> None:
        """Take an entry out of use, as far as this run may."""
        if entry is None:
            return
        self.tally.outdated += 1
        with journal.deciding(entry.id):
            if entry.status == "pending":
                review.archive(journal, entry)
            elif self.promote and journal.actor.may_change(entry.scope):
                review.end_validity(
                    journal, entry, at=step and step.passage.valid_until, successor=None
                )
                self._note(step, f"{entry.ref} is now history: its passage {why}.")
            else:
                # Without --promote nothing trusted may change, so ask a person.
                self._ask(journal, entry, step, why)

    def _ask(self, journal: Journal, entry: Entry, step: ImportStep | None, why: str) -> None:
        if (entry.id, entry.scope) not in journal.tx.rows("entries_reported"):
            note = f"Its passage {why}."
            feedback.record_feedback(journal, "stale", entry=entry, actor_type="tool", note=note)
        self._note(step, f"{entry.ref} stays trusted and waits in `review`: its passage {why}.")

    def _ours(self, journal: Journal, imported: Entry, at: ImportStep | RowKey) -> Entry | None:
        """Today's version of an imported entry, unless something besides this place supports it."""
        entry = versions.find_live_version(journal.tx, imported)
        if entry is None or not journal.actor.sees(entry.scope):
            return None
        place = at if isinstance(at, RowKey) else at.follows or at.place
        others = journal.tx.rows(
            "other_support",
            entry_id=entry.id,
            location=self.location,
            anchor=place.anchor,
            gone=GONE,
        )
        return None if any(_is_still_there(journal, path) for (path,) in others) else entry

    def _report(self, step: ImportStep, entry: Entry, is_new: bool) -> None:
        safety = step.draft.safety
        self.tally.added += is_new
        self.tally.repeats += not is_new
        if entry.status == "rejected":
            self._note(step, f"Left out: it repeats {entry.ref}, which was rejected.")
        if safety and safety.redacted:
            self.tally.masked += 1
            self._note(step, f"A secret was masked in {entry.ref}.")
        if safety and is_new and entry.quarantined:
            self.tally.quarantined += 1
            found = safety.findings[0].message
            self._note(step, f"{entry.ref} is quarantined and stays pending. {found}.")

    def _imported(self, journal: Journal, place: RowKey) -> tuple[str, Entry | None]:
        rows = journal.tx.rows("imported_as", location=self.location, **place._asdict())
        for version, entry_id in rows:
            if journal.actor.sees((entry := journal.tx.entry(entry_id)).scope):
                return version, entry
        return "", None

    def _remember(self, journal: Journal, step: ImportStep, entry: Entry) -> None:
        if step.follows:
            journal.tx.run("forget_import", location=self.location, **step.follows._asdict())
        version = step.version + (_HELD if step.passage.held else "")
        self._record(journal, step.place, version, entry)

    def _record(self, journal: Journal, place: RowKey, version: str, entry: Entry) -> None:
        journal.tx.run(
            "remember_import",
            location=self.location,
            version=version,
            entry_id=entry.id,
            **place._asdict(),
        )

    def _note(self, step: ImportStep | None, message: str) -> None:
        self.tally.notes.append(Remark(self.name, step.passage.line if step else None, message))


def _is_still_there(journal: Journal, location: str) -> bool:
    """An empty location is a capture. A file that is no longer there was probably renamed."""
    cannot_tell = (
        location.startswith((GIVEN_PREFIX, HIDDEN_PREFIX, "postgresql:")) or journal.actor.is_remote
    )
    return not location or cannot_tell or Path(location).exists()


def _was_overruled(journal: Journal, entry: Entry) -> bool:
    return (
        entry.status == "rejected" or versions.find_edit_successor_id(journal.tx, entry) is not None
    )
