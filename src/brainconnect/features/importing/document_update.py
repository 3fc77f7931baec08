"""Brings the ledger in line with one version of a document.

An import does this, and so does a checkout that notices a change. Only an import that promotes
changes what is trusted: otherwise new text is proposed, and what has gone is marked as stale.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from brainconnect.core.ledger import anchor_changes, conflicts, feedback, review, versions
from brainconnect.core.ledger.anchor_changes import CheckoutReport
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import propose
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.anchors import AnchorState, Sighting
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.tags import RULE_TAG
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.importing.changes import (
    DocumentChanges,
    PassageChange,
    hash_passage,
    is_live,
)
from brainconnect.features.importing.members import (
    FileVersion,
    Member,
    add_member,
    mark_version_trusted,
    read_members,
    retire_member,
)
from brainconnect.features.importing.passage_writer import PassageWriter

Write = Callable[[Journal], None]


@dataclass(frozen=True)
class DocumentUpdate:
    """The writes for one version of a document, in one scope."""

    version: FileVersion
    scope: str
    changes: DocumentChanges
    # None for a checkout's report that has nothing to propose.
    writer: PassageWriter | None
    # A checkout's report leaves the citations of trusted passages as a person last saw them.
    is_import: bool = False
    # Part of the file could not be read, so a passage that seems to have gone is not retired.
    has_problems: bool = False

    def list_writes(self) -> list[Write]:
        """Return the steps in order. They may be spread over several transactions."""
        if self.writer is None:
            return [self._record_sightings]
        writes: list[Write] = [
            partial(self._write_passage, self.writer, passage) for passage in self.changes.passages
        ]
        return [*writes, partial(self._settle_missing, self.writer), self._record_sightings]

    def _write_passage(
        self, writer: PassageWriter, passage: PassageChange, journal: Journal
    ) -> None:
        if not passage.members:
            self._propose(journal, writer, passage)
            return
        writer.tally.unchanged += 1
        step = passage.step
        for member in passage.members:
            entry = journal.tx.entry(member.entry.id)
            if writer.promote and entry.status == "rejected":
                undo = f"`brainconnect undo {entry.id}`"
                writer.add_note(step, f"Left out: {entry.ref} was rejected; {undo} reopens it.")
            if self.is_import:
                _add_tags(journal, entry, step.draft.fields["tags"], promote=writer.promote)
                writer.cite_and_promote(journal, step, journal.tx.entry(entry.id))
            elif entry.status == "pending":
                writer.cite(journal, step, entry)

    def _propose(self, journal: Journal, writer: PassageWriter, passage: PassageChange) -> None:
        step = passage.step
        old_id = passage.replaces.id if passage.replaces else None
        # A passage whose condition has changed may have the very text of its missing version.
        besides = {member.entry.id for member in self.changes.missing}
        while True:
            entry, is_new = propose(
                journal, step.draft, replaces=old_id, besides=besides, retired=step.passage.retired
            )
            # Only whoever withdrew a proposal can bring that one back.
            if is_new or feedback.find_retraction(journal.tx, entry) is None:
                break
            besides.add(entry.id)
        add_member(journal.tx, self.version, self.scope, hash_passage(step), entry)
        writer.count_proposal(step, entry, is_new)
        writer.cite_and_promote(journal, step, entry)
        if entry.status == "pending" and not writer.should_promote(step):
            conflicts.record_challenges(journal, entry)

    def _settle_missing(self, writer: PassageWriter, journal: Journal) -> None:
        """Count what the file has lost. If the import promotes, retire it and trust the version."""
        missing = [member for member in self.changes.missing if member.anchored]
        writer.tally.outdated += len(missing)
        present = self._split_members(journal)[0]
        # A new version that a person turned down, or has yet to see, does not end the old one.
        awaited = {
            member.entry.replaces
            for member in present
            if member.entry.status in ("pending", "rejected")
        }
        waiting = 0
        for member in missing:
            entry = member.entry
            if entry.status == "pending":
                continue
            may_retire = writer.promote and journal.actor.may_change(entry.scope)
            if may_retire and entry.id not in awaited and not self.has_problems:
                ended_at = self.changes.ended_at.get(entry.id)
                if not retire_member(journal, self.version, member, at=ended_at):
                    writer.tally.outdated -= 1
            else:
                waiting += 1
        if waiting:
            writer.add_note(None, "Its old text stays trusted until the change is reviewed.")
        elif writer.promote:
            mark_version_trusted(journal.tx, self.version, present)

    def _record_sightings(self, journal: Journal) -> None:
        """Record what this checkout has of each member, and withdraw what none has any more."""
        tx, actor = journal.tx, journal.actor
        present, absent = self._split_members(journal)
        states = judge_absent(tx, actor, self.version, absent, self.changes)
        for member in (*present, *absent):
            if not (member.anchored and is_live(member.entry)):
                continue
            is_present = member.entry.id not in states
            state = "same" if is_present else states[member.entry.id]
            found = replace(self.version.anchor, hash=member.passage_hash if is_present else "")
            sighting = Sighting(anchor_id=member.anchored.id, state=state, found=found)
            anchor_changes.record_sighting(
                tx, actor, self.version.checkout, member.anchored, sighting
            )
            if not is_present:
                _withdraw_if_unwanted(journal, member)

    def _split_members(self, journal: Journal) -> tuple[list[Member], list[Member]]:
        """Return the members as they are by now: those in this version, and the others."""
        members = read_members(journal.tx, journal.actor, self.version, self.scope)
        hashes = {hash_passage(passage.step) for passage in self.changes.passages}
        # One that a person has overruled may stand for a passage with another heading.
        found = {member.entry.id for passage in self.changes.passages for member in passage.members}
        present = {
            member.entry.id: member
            for member in members
            if member.passage_hash in hashes or member.entry.id in found
        }
        absent = {member.entry.id: member for member in members if member.entry.id not in present}
        return list(present.values()), list(absent.values())


def judge_absent(
    tx: Transaction,
    actor: Actor,
    version: FileVersion,
    absent: Sequence[Member],
    changes: DocumentChanges,
) -> dict[int, AnchorState]:
    """Return the state of each member that a version lacks, by its entry's id.

    One that a person has chosen to keep is the same, for as long as the file goes on without it.
    A pending one is behind: whoever promotes it must not then be asked to remove it again.
    """
    lost: AnchorState = "changed" if version.anchor.file_hash else "gone"
    reports = anchor_changes.read_reports(tx, (each.anchored for each in absent if each.anchored))
    reworded = changes.list_reworded()

    def keeps_it(report: CheckoutReport) -> bool:
        is_own = (report.reporter, report.checkout) == (actor.name, version.checkout)
        is_kept = report.state == "same" and not report.found.hash
        is_same_version = report.found.file_hash == version.anchor.file_hash
        return is_kept and (is_same_version or (is_own and lost == "changed"))

    states: dict[int, AnchorState] = {}
    for entry, stored in ((each.entry, each.anchored) for each in absent if each.anchored):
        if entry.id in reworded:
            states[entry.id] = lost
        elif any(map(keeps_it, reports[stored.id])):
            states[entry.id] = "same"
        elif entry.status == "pending" or entry.id in changes.unseen:
            states[entry.id] = "behind"
        else:
            states[entry.id] = lost
    return states


def _withdraw_if_unwanted(journal: Journal, member: Member) -> None:
    """Take a pending passage out of the queue once no checkout has it, as after a switch back."""
    entry = member.entry
    if entry.status != "pending" or member.original.proposed_by != "import" or not member.anchored:
        return
    reports = anchor_changes.read_reports(journal.tx, [member.anchored])[member.anchored.id]
    is_wanted = any(report.state == "same" for report in reports)
    is_in_other_files = len(journal.tx.rows("files_with_entry", entry_id=entry.id)) > 1
    if not (is_wanted or is_in_other_files or feedback.find_retraction(journal.tx, entry)):
        journal.append("retracted", {}, entry_id=entry.id, note="Its file no longer has it.")


def _add_tags(journal: Journal, entry: Entry, tags: Sequence[str], *, promote: bool) -> None:
    """Give an entry the tags that its file or the import has gained. None is taken away."""
    new = [tag for tag in tags if tag not in entry.tags and tag != RULE_TAG]
    may_retag = promote and versions.is_current(entry) and journal.actor.may_change(entry.scope)
    if new and (entry.status == "pending" or may_retag):
        with journal.deciding(entry.id):
            review.retag(journal, entry, (*entry.tags, *new))
