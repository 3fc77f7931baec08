"""Promotes, rejects or archives whole versions of documents, as one decision."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from brainconnect.core.ledger import (
    access,
    anchor_changes,
    anchor_review,
    conflicts,
    review,
    review_scan,
)
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Citation, Entry
from brainconnect.core.model.errors import BrainError, InvalidRequest, NotFound, StateConflict
from brainconnect.core.operations.session import Session
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.documents.following import parse_version
from brainconnect.features.documents.records import DocumentAction, DocumentRuling, SealedDocument
from brainconnect.features.documents.waiting import WaitingVersion, get_waiting_version
from brainconnect.features.importing.changes import hash_passage
from brainconnect.features.importing.members import (
    FileVersion,
    Member,
    mark_version_trusted,
    read_members,
    retire_member,
)
from brainconnect.features.importing.passage_writer import ImportTally, PassageWriter
from brainconnect.features.importing.plan import ImportStep, plan_import


@dataclass
class _Tally:
    decided: int = 0
    retired: int = 0
    held: list[str] = field(default_factory=list)


def decide_on_documents(
    session: Session,
    documents: Sequence[SealedDocument],
    action: DocumentAction,
    *,
    reviewer: str | None,
    note: str | None,
) -> DocumentRuling:
    """Decide on documents as they were shown, or on none if any has changed since."""
    actor = session.actor
    places: dict[str, dict[str, ImportStep]] = {}
    if action == "promote":
        # The slow work is done before the lock is taken.
        with session.ledger.store.read() as tx:
            shown = _get_as_shown(tx, actor, documents)
            _refuse_rival_versions(shown)
            places = {version.id: _find_passages(tx, actor, version) for version in shown}
        ids = [entry.id for version in shown for entry in version.passages]
        review_scan.scan_before_promotion(session.ledger, actor, lambda _tx: ids)

    tally = _Tally()
    with session.ledger.writing(actor, by=reviewer, note=note) as journal:
        for version in _get_as_shown(journal.tx, actor, documents):
            if action == "promote":
                _promote_version(journal, version, places[version.id], tally)
            else:
                _turn_down(
                    journal, version, review.reject if action == "reject" else review.archive, tally
                )
    return DocumentRuling(
        decision=journal.decision,
        documents=len(documents),
        decided=tally.decided,
        retired=tally.retired,
        held=tuple(tally.held),
    )


def _get_as_shown(
    tx: Transaction, actor: Actor, documents: Sequence[SealedDocument]
) -> list[WaitingVersion]:
    try:
        versions = [get_waiting_version(tx, actor, document.id) for document in documents]
    except NotFound as error:
        raise StateConflict(str(error)) from None
    for version, document in zip(versions, documents, strict=True):
        if version.seal != document.seal:
            raise StateConflict(f"{version.name} has changed since it was shown; look at it again.")
    return versions


def _refuse_rival_versions(versions: Sequence[WaitingVersion]) -> None:
    counts = Counter((version.location, version.scope) for version in versions)
    for version in versions:
        if counts[version.location, version.scope] > 1:
            raise InvalidRequest(f"Two versions of {version.name} wait; promote only one of them.")


def _promote_version(
    journal: Journal, version: WaitingVersion, places: dict[str, ImportStep], tally: _Tally
) -> None:
    """Trust a version's passages, and retire those that it has lost."""
    tx = journal.tx
    access.require_may_change(journal.actor, *version.removed)
    awaited = set()
    for entry in _list_still_pending(tx, version):
        if refusal := _promote_passage(journal, entry):
            tally.held.append(refusal)
            awaited.add(entry.replaces)
        else:
            tally.decided += 1

    file = FileVersion(version.location, version.file, "")
    members = read_members(tx, journal.actor, file)
    removed_ids = {entry.id for entry in version.removed} - awaited
    retired = {
        member.entry.id
        for member in members
        if member.entry.id in removed_ids and retire_member(journal, file, member)
    }
    tally.retired += len(retired)
    trusted = [member for member in members if member.entry.status == "promoted"]
    present = _keep_those_in_version(tx, trusted, version)
    mark_version_trusted(tx, file, present)
    _update_lines(journal, version, present, places)


def _promote_passage(journal: Journal, entry: Entry) -> str | None:
    """Promote one passage, or else say why it needs a decision of its own."""
    # Another document of the same decision may have brought the conflict.
    rivals = [] if entry.retired else conflicts.find_unjudged_conflicts(journal, entry)
    if rivals:
        conflicts.record_challenges(journal, entry)
        other = rivals[0].ref if journal.actor.sees(rivals[0].scope) else "a trusted entry"
        return f"{entry.ref} conflicts with {other}, so it waits for a decision of its own."
    outcome = review.try_promote(journal, entry, scope=entry.scope)
    return str(outcome) if isinstance(outcome, BrainError) else None


def _turn_down(
    journal: Journal,
    version: WaitingVersion,
    decide: Callable[[Journal, Entry], Entry],
    tally: _Tally,
) -> None:
    """Reject or archive a version's passages. Those that it would have removed still hold."""
    for entry in _list_still_pending(journal.tx, version):
        with journal.deciding(entry.id):
            decide(journal, entry)
        tally.decided += 1
    for entry in version.removed:
        with journal.deciding(entry.id):
            anchor_review.keep_passage(journal, entry, version.file)


def _list_still_pending(tx: Transaction, version: WaitingVersion) -> list[Entry]:
    """Return a version's passages but those that another file of the same decision also has."""
    entries = tx.entries_by_id(entry.id for entry in version.passages)
    return [entries[each.id] for each in version.passages if entries[each.id].status == "pending"]


def _keep_those_in_version(
    tx: Transaction, members: list[Member], version: WaitingVersion
) -> list[Member]:
    """Return the members that were found in this version, as another's may be trusted as well."""
    reports = anchor_changes.read_reports(tx, (each.anchored for each in members if each.anchored))
    return [
        member
        for member in members
        if member.anchored
        and any(
            report.found.hash and report.found.file_hash == version.file.file_hash
            for report in reports[member.anchored.id]
        )
    ]


def _find_passages(tx: Transaction, actor: Actor, version: WaitingVersion) -> dict[str, ImportStep]:
    """Return a changed file's passages by their hashes, from the text that its new ones cite."""
    source = _find_source(version)
    file = FileVersion(version.location, version.file, "")
    members = read_members(tx, actor, file)
    if not source or not any(member.entry.status == "promoted" for member in members):
        return {}
    with suppress(InvalidRequest):
        content = tx.value("source_text", id=source.source_id) or ""
        document = parse_version(file, source.title or version.name, content, members)
        return {
            hash_passage(step): step for step in plan_import(document, version.scope, actor).steps
        }
    return {}


def _update_lines(
    journal: Journal, version: WaitingVersion, members: list[Member], places: dict[str, ImportStep]
) -> None:
    """Point the unchanged passages at their lines in the new version, which gives their order."""
    source = _find_source(version)
    if source is None:
        return
    writer = PassageWriter(version.name, version.location, source.source_id, True, ImportTally())
    for member in members:
        if step := places.get(member.passage_hash):
            writer.cite(journal, step, member.entry)


def _find_source(version: WaitingVersion) -> Citation | None:
    """Return what a version's first new passage cites. One that only removes text has none."""
    return version.citations[version.passages[0].id] if version.passages else None
