"""Compares what a checkout reports with a document's passages, and proposes what has changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import SequenceMatcher

from brainconnect.core.ledger import access, anchors, sources
from brainconnect.core.ledger.journal import Journal, write_in_short_transactions
from brainconnect.core.ledger.propose import require_room_in_queue
from brainconnect.core.model import limits, text
from brainconnect.core.model.anchors import PASSAGE_PREFIX, Anchor, AnchorState
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.quotation import BLACK
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.tags import RULE_TAG
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.documents.lag import Lag, measure_lag
from brainconnect.features.documents.records import DocumentReport, PassageState
from brainconnect.features.importing.changes import (
    DocumentChanges,
    compare_with_members,
    hash_passage,
    is_live,
)
from brainconnect.features.importing.document_update import DocumentUpdate, judge_absent
from brainconnect.features.importing.documents import File, ImportDocument
from brainconnect.features.importing.files import read_file
from brainconnect.features.importing.import_run import TRANSACTION_SECONDS
from brainconnect.features.importing.members import FileVersion, Member, read_members
from brainconnect.features.importing.passage_writer import ImportTally, PassageWriter
from brainconnect.features.importing.plan import ImportPlan, plan_import

# A recall that finds the ledger busy leaves its report to the next one.
_LOCK_WAIT_SECONDS = 0.2


def follow_document(session: Session, report: DocumentReport, *, write: bool) -> list[PassageState]:
    """Return the passages that a version of a file lacks. With `write`, also record the change."""
    version = _check_report(session, report)
    with session.ledger.store.read() as tx:
        members = read_members(tx, session.actor, version)
        latest = tx.rows("latest_import_source", location=version.location)
    followed = [member for member in members if member.anchored and is_live(member.entry)]
    if not followed:
        raise NotFound(f"{report.path} has no passages here; `brainconnect import` it first.")
    name, last_text = latest[0] if latest else (report.path, None)
    document = parse_version(version, name, report.text, followed, last_text=last_text)

    states: dict[int, AnchorState] = {}
    for scope in dict.fromkeys(member.scope for member in followed):
        in_scope = [member for member in members if member.scope == scope]
        plan = plan_import(_add_shared_tags(document, in_scope), scope, session.actor)
        hashed = [(hash_passage(step), step) for step in plan.steps]
        lag = measure_lag(in_scope, {each for each, _ in hashed}) if report.may_be_behind else Lag()
        steps = [step for each, step in hashed if each not in lag.outdated]
        with session.ledger.store.read() as tx:
            changes = replace(compare_with_members(tx, steps, in_scope), unseen=lag.unseen)
            readable = [
                each for each in changes.missing if access.can_access(session.actor, each.entry)
            ]
            states |= judge_absent(tx, session.actor, version, readable, changes)
        if write:
            _write_changes(session, version, name, scope, plan, changes)
    return [
        PassageState(entry_id=entry_id, file_hash=report.file_hash, state=state)
        for entry_id, state in states.items()
    ]


def parse_version(
    version: FileVersion,
    name: str,
    content: str,
    members: Sequence[Member],
    *,
    last_text: str | None = None,
) -> ImportDocument:
    """Parse a followed file as its import did. What was erased from `last_text` stays out."""
    if not content.strip():
        return ImportDocument(location=version.location, name=name)
    # The stored text has its secrets blacked out too, which is no erasure.
    masked = mask_secrets(content) if BLACK in (last_text or "") else content
    blacked_out = _black_out_again(masked, last_text or "")
    has_erasures = blacked_out != masked
    includers = (member.original.data.get("included_by") for member in reversed(members))
    is_in_repository = version.anchor.repository != GLOBAL
    file = File(
        name=name,
        text=blacked_out if has_erasures else content,
        path=version.anchor.path if is_in_repository else version.location,
        repository=version.anchor.repository if is_in_repository else None,
        included_by=next((each for each in includers if isinstance(each, str)), None),
        in_folder="/" in name,
    )
    document = read_file(file, version.location, None)
    if document.file is None:
        reasons = [remark.message for remark in (*document.problems, *document.notes)]
        raise InvalidRequest(reasons[0] if reasons else f"{name} is no longer plain Markdown.")
    if not has_erasures:
        return document
    known = {member.original.text for member in members}
    kept = (each for each in document.passages if BLACK not in each.text or each.text in known)
    return replace(document, passages=tuple(kept))


def _check_report(session: Session, report: DocumentReport) -> FileVersion:
    """Return the version that a report is of. Only a ledger's own user reports a loose file."""
    if not isinstance(report, DocumentReport):
        raise InvalidRequest("Give the report as DocumentReport(...).")
    if len(report.text) > limits.SOURCE_FILE_BYTES:
        limit = limits.format_size(limits.SOURCE_FILE_BYTES)
        raise InvalidRequest(f"The file is over the limit of {limit}; split it.")
    anchor = anchors.screen_anchor_quickly(
        Anchor(
            repository=report.repository,
            path=report.path,
            commit=report.commit,
            hash=f"{PASSAGE_PREFIX}0",
            file_hash=report.file_hash,
        )
    )
    session.actor.require_scope(anchor.repository)
    location = sources.locate_given_file(anchor.repository, anchor.path)
    if anchor.repository == GLOBAL and not session.actor.is_remote:
        location = report.location
    if location != report.location:
        raise InvalidRequest("A server follows only a repository's files; import this one again.")
    return FileVersion(location, anchor, text.require_text(report.checkout, "checkout", 64))


def _add_shared_tags(document: ImportDocument, members: Sequence[Member]) -> ImportDocument:
    """Give new passages the tags that all the others have, such as those of `import --tags`."""
    live = [member.entry for member in members if is_live(member.entry)]
    shared = [
        tag
        for tag in (live[0].tags if live else ())
        if tag != RULE_TAG and all(tag in each.tags for each in live)
    ]
    passages = (replace(each, tags=(*each.tags, *shared)) for each in document.passages)
    return replace(document, passages=tuple(passages))


def _write_changes(
    session: Session,
    version: FileVersion,
    name: str,
    scope: str,
    plan: ImportPlan,
    changes: DocumentChanges,
) -> None:
    """Propose the new passages, and record which of the others this checkout has."""
    is_proposing = any(not passage.members for passage in changes.passages)

    @contextmanager
    def writing() -> Iterator[Journal]:
        with session.ledger.writing(session.actor, wait=_LOCK_WAIT_SECONDS) as journal:
            yield journal
            if is_proposing and session.most_pending:
                require_room_in_queue(journal, session.most_pending)

    writer = None
    with writing() as journal:
        sources.locate_restored_source(journal, version.location, name)
        if is_proposing:
            source_id = sources.record_source(
                journal,
                origin="import",
                content=plan.content,
                location=version.location,
                title=mask_secrets(name),
            )
            writer = PassageWriter(name, version.location, source_id, False, ImportTally())
    update = DocumentUpdate(version, scope, changes, writer)
    for _saved in write_in_short_transactions(
        writing,
        update.list_writes(),
        lambda journal, write: write(journal),
        seconds=TRANSACTION_SECONDS,
    ):
        pass


def _black_out_again(content: str, last_text: str) -> str:
    """Black out the lines that `erase` took from the last version, if the file still has them.

    Otherwise the next change to the file would bring the erased text back into the ledger.
    """
    if BLACK not in last_text:
        return content
    before, after = last_text.split("\n"), content.split("\n")
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "replace":
            erased = {len(line): line for line in before[start:end] if BLACK in line}
            for number in range(new_start, new_end):
                after[number] = erased.get(len(after[number]), after[number])
    return "\n".join(after)
