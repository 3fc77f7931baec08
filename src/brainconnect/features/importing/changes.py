"""Compares a version of a document with the entries that its passages have become."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from brainconnect.core.ledger import feedback, versions
from brainconnect.core.model.anchors import PASSAGE_PREFIX
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.tags import RULE_TAG
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.importing.members import Member
from brainconnect.features.importing.plan import ImportStep, digest, pair_rewordings


@dataclass
class PassageChange:
    """One passage of the file, with what the ledger has for it."""

    step: ImportStep
    # The members that stand for it. With none, it is to be proposed.
    members: list[Member] = field(default_factory=list)
    # The trusted passage that it is a rewording of.
    replaces: Entry | None = None


@dataclass
class DocumentChanges:
    """How a version of a file differs from the ledger."""

    passages: list[PassageChange]
    # The pending or trusted members that this version does not have.
    missing: list[Member]
    # The day on which the file says that a missing member stopped holding, by its entry's id.
    ended_at: dict[int, str | None]
    # The ids of the missing members that have yet to reach this checkout.
    unseen: frozenset[int] = frozenset()

    def list_reworded(self) -> set[int]:
        """Return the ids of the trusted members that a new or pending passage would replace."""
        reworded = {passage.replaces.id for passage in self.passages if passage.replaces}
        present = (member.entry for passage in self.passages for member in passage.members)
        return reworded | {
            entry.replaces for entry in present if entry.replaces and entry.status == "pending"
        }


def hash_passage(step: ImportStep, *, retired: bool | None = None) -> str:
    """Return a hash of what a passage says, whether it still holds, and when it is given."""
    fields = step.draft.fields
    retired = step.passage.retired if retired is None else retired
    as_rule = (RULE_TAG in fields["tags"], fields["data"].get("paths"))
    return PASSAGE_PREFIX + digest(fields["text"], retired, as_rule)


def compare_with_members(
    tx: Transaction, steps: Sequence[ImportStep], members: Sequence[Member]
) -> DocumentChanges:
    """Find each passage's members, and pair the new passages with the ones that they reword."""
    by_id = {member.entry.id: member.entry for member in members}
    standing = [member for member in members if _still_stands(tx, member, by_id)]
    by_hash: dict[str, list[Member]] = defaultdict(list)
    for member in standing:
        by_hash[member.passage_hash].append(member)
    once_trusted = {member.passage_hash: member for member in members if member.entry.verified_seq}

    passages: dict[str, PassageChange] = {}
    ended_at = {}
    for step in steps:
        ended = (
            once_trusted.get(hash_passage(step, retired=False)) if step.passage.retired else None
        )
        if ended:
            # Its entry becomes the history, so no second one is needed.
            ended_at[ended.entry.id] = step.passage.valid_until
        else:
            passage_hash = hash_passage(step)
            passages.setdefault(passage_hash, PassageChange(step, by_hash[passage_hash]))

    changes = list(passages.values())
    _pair_with_absent(changes, _list_absent(changes, standing))
    missing = [member for member in _list_absent(changes, standing) if is_live(member.entry)]
    return DocumentChanges(changes, missing, ended_at)


def is_live(entry: Entry) -> bool:
    """Return whether an entry is pending or current."""
    return entry.status == "pending" or versions.is_current(entry)


def _still_stands(tx: Transaction, member: Member, by_id: dict[int, Entry]) -> bool:
    """Return whether a member would do for its passage. What a person has decided always does.

    One that was withdrawn or retired because it left the file has to be proposed again.
    """
    entry = member.entry
    if entry.status == "pending":
        return feedback.find_retraction(tx, entry) is None
    if entry.status == "superseded" and not entry.retired:
        successor = by_id.get(entry.superseded_by or 0)
        return not (member.is_gone or (successor and successor.replaces == entry.id))
    # A trusted entry that had other support was only untied from the file.
    return not (entry.status == "promoted" and member.is_gone and member.anchored is None)


def _list_absent(passages: Sequence[PassageChange], members: Sequence[Member]) -> list[Member]:
    """Return a member for each entry that stands for none of these passages."""
    present = {member.entry.id for passage in passages for member in passage.members}
    absent = {member.entry.id: member for member in members if member.entry.id not in present}
    return list(absent.values())


def _pair_with_absent(passages: Sequence[PassageChange], absent: Sequence[Member]) -> None:
    """Say of each new passage which absent member it rewords."""
    new = [passage for passage in passages if not passage.members]
    for overruled in filter(_was_overruled, absent):
        for passage in new:
            if not passage.members and passage.step.repeats_body_of(overruled.original):
                # Only its heading has changed, so the person's decision stands.
                passage.members = [overruled]
                break
    new = [passage for passage in new if not passage.members]
    trusted = [
        member
        for member in _list_absent(passages, absent)
        if member.anchored and versions.is_current(member.entry)
    ]
    pairs = pair_rewordings(
        [member.original for member in trusted], dict(enumerate(passage.step for passage in new))
    )
    for member, number in zip(trusted, pairs, strict=True):
        if number is not None:
            new[number].replaces = member.entry


def _was_overruled(member: Member) -> bool:
    return member.entry.status == "rejected" or member.entry.id != member.original.id
