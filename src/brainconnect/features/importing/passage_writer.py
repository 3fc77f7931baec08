"""Cites, promotes and counts the entries that a file's passages become."""

from dataclasses import dataclass, field

from brainconnect.core.ledger import review
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import SourceToCite, cite
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import BrainError, Forbidden, InvalidRequest, SafetyRefused
from brainconnect.core.model.reports import Remark
from brainconnect.features.importing.plan import ImportStep


@dataclass
class ImportTally:
    """The counts and notes of an import so far. `ImportReport` says what each means."""

    added: int = 0
    unchanged: int = 0
    repeats: int = 0
    outdated: int = 0
    quarantined: int = 0
    masked: int = 0
    merged: int = 0
    promoted: list[int] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)


@dataclass(frozen=True)
class PassageWriter:
    """Does what is the same for the rows of a table and the passages of a document."""

    name: str
    location: str
    source_id: int
    promote: bool
    tally: ImportTally

    def cite_and_promote(self, journal: Journal, step: ImportStep, entry: Entry) -> None:
        """Point an entry at its present line of the file, and promote it if that was asked for."""
        self.cite(journal, step, entry)
        if self.should_promote(step) and entry.status == "pending" and not entry.withheld:
            self._promote_entry(journal, step, entry)

    def cite(self, journal: Journal, step: ImportStep, entry: Entry) -> None:
        """Point an entry at its present line of the file, in place of any earlier version's."""
        # A file's name shows beside a trusted fact, so changing it takes the right to the fact.
        may_change = journal.actor.may("review") and journal.actor.may_change(entry.scope)
        is_pending = entry.status == "pending"
        dropped = 0
        if may_change or is_pending:
            dropped = journal.tx.run(
                "drop_older_citations",
                entry_id=entry.id,
                location=self.location,
                source_id=self.source_id,
            )
        reviewed = may_change and not is_pending and (self.should_promote(step) or dropped > 0)
        cite(journal, entry, step.draft, SourceToCite(self.source_id, "quoted"), reviewed=reviewed)

    def should_promote(self, step: ImportStep) -> bool:
        """Return whether this run trusts a passage."""
        return self.promote and not step.passage.hold_reason

    def count_proposal(self, step: ImportStep, entry: Entry, is_new: bool) -> None:
        """Count a passage that was just proposed, and note what needs a look."""
        safety = step.draft.safety
        if is_new:
            self.tally.added += 1
        else:
            self.tally.repeats += 1
        if entry.status == "rejected":
            self.add_note(step, f"Left out: it repeats {entry.ref}, which was rejected.")
        if safety and safety.redacted:
            self.tally.masked += 1
            self.add_note(step, f"A secret was masked in {entry.ref}.")
        if safety and is_new and entry.quarantined:
            self.tally.quarantined += 1
            finding = safety.findings[0].message
            self.add_note(step, f"{entry.ref} is quarantined and stays pending. {finding}.")

    def add_note(self, step: ImportStep | None, message: str) -> None:
        """Add a note about a passage, or about the whole file."""
        self.tally.notes.append(Remark(self.name, step.passage.line if step else None, message))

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
            self.add_note(step, f"Left pending: {outcome}")
            return
        if outcome.status == "promoted" and outcome.tier != step.passage.tier:
            with journal.deciding(entry.id):
                review.rate(journal, outcome, tier=step.passage.tier)
        self.tally.promoted.append(entry.id)
