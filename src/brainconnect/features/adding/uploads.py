"""Imports one uploaded file as proposals, and finds what a reviewer then has to decide."""

import base64
from dataclasses import replace
from pathlib import PurePosixPath

from brainconnect.core.ledger import anchor_changes, drafts, feedback
from brainconnect.core.ledger.sources import GIVEN_PREFIX
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import STATEMENT_KINDS
from brainconnect.core.model.errors import Forbidden, InvalidRequest, StateConflict
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.text import require_text
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.core.system.files import DecodedText, decode_text
from brainconnect.features.adding.records import AddedDocument
from brainconnect.features.documents.waiting import describe_waiting, list_waiting_versions
from brainconnect.features.importing.changes import is_live
from brainconnect.features.importing.documents import File, ImportDocument, is_readable_name
from brainconnect.features.importing.files import read_given_files
from brainconnect.features.importing.import_run import import_documents
from brainconnect.features.importing.members import FileVersion, describe_version, read_members
from brainconnect.features.importing.records import ImportReport
from brainconnect.features.importing.reports import mask_remark


def import_upload(
    session: Session, name: str, content: str, scope: str | Scope | None, *, new_version: bool
) -> AddedDocument:
    """Propose the passages of a file that was sent in base64. Nothing becomes trusted."""
    actor = session.actor
    target = actor.require_scope(drafts.parse_storable_scope(scope or session.default_scope))
    name = require_text(name, "file's name", limits.LABEL_BYTES)
    decoded = _decode(name, content)
    # The scope is in the path, so that the README.md of two repositories are two files.
    file = File(name=name, text=decoded.text, path=f"{target}/{name}")
    [document] = read_given_files([file], actor.name, None)
    if document.problems and not document.passages:
        raise InvalidRequest(f"{name}: {document.problems[0].message}")
    location = mask_secrets(document.location)
    version = describe_version(document.file, location) if document.file else None
    if version:
        with session.ledger.store.read() as tx:
            location = _find_trusted_upload(tx, target, name) or location
            version = describe_version(document.file or file, location)
            if version and not new_version and _differs_from_ledger(tx, actor, version):
                raise StateConflict(
                    f"{target} has a different {name} already, so nothing was stored; add this "
                    "as a new version of it, or under another name."
                )
        document = replace(document, location=location)
    if not actor.may("review"):
        _require_may_propose(session, document, version)

    # A person is waiting, so the passages are embedded later, as a checkout's changes are.
    report = import_documents(
        session,
        session.ledger,
        iter([document]),
        1,
        target,
        promote=False,
        progress=ignore_progress,
    )
    if decoded.note:
        note = mask_remark(Remark(name, None, decoded.note))
        report = replace(report, notes=(note, *report.notes))
    if version is None:
        return AddedDocument(scope=target, report=report, waiting=report.added)
    with session.ledger.store.read() as tx:
        return _describe_outcome(tx, actor, version, target, report)


def _decode(name: str, content: str) -> DecodedText:
    """Return an upload's text, or refuse a file of another type, a damaged one or a large one."""
    if not is_readable_name(PurePosixPath(name)):
        raise InvalidRequest(
            f"{name} is not a type that can be added; save it as Markdown (.md) or text (.txt)."
        )
    try:
        data = base64.b64decode(content, validate=True)
    except (TypeError, ValueError):
        raise InvalidRequest("The content is not base64; encode the file's bytes.") from None
    if len(data) > limits.UPLOAD_BYTES:
        raise InvalidRequest(
            f"{name} is over the limit of {limits.format_size(limits.UPLOAD_BYTES)}; split it, or "
            "use `brainconnect import`."
        )
    return decode_text(data, name)


def _find_trusted_upload(tx: Transaction, scope: str, name: str) -> str | None:
    """Return the location of a scope's trusted upload of this name, whoever added it."""
    for (location,) in tx.rows("trusted_files_in_scope", scope=scope):
        is_upload = location.startswith(GIVEN_PREFIX) and location.endswith(f":{scope}/{name}")
        if is_upload and not location.startswith(f"{GIVEN_PREFIX}repo:"):
            return str(location)
    return None


def _differs_from_ledger(tx: Transaction, actor: Actor, version: FileVersion) -> bool:
    """Return whether a file has pending or trusted passages, and was last added with other text."""
    members = read_members(tx, actor, version)
    anchored = [each.anchored for each in members if each.anchored and is_live(each.entry)]
    reports = anchor_changes.read_reports(tx, anchored)
    for stored in anchored:
        seen = [each.found for each in reports[stored.id] if each.checkout == version.checkout]
        if [stored.anchor, *seen][-1].file_hash != version.anchor.file_hash:
            return True
    return False


def _require_may_propose(
    session: Session, document: ImportDocument, version: FileVersion | None
) -> None:
    """Refuse what only a reviewer may import, and a file that would overfill the queue."""
    actor = session.actor
    # To import rows again archives the proposals of those that have changed, which is a review.
    if version is None:
        raise Forbidden(
            f"Only a reviewer may add {document.name}, which is not plain Markdown or text; "
            "ask one, or save it as that."
        )
    with session.ledger.store.read() as tx:
        known = {member.original.text for member in read_members(tx, actor, version)}
        waiting = tx.value("count_pending_by", author=actor.name, kinds=STATEMENT_KINDS)
    new = sum(passage.text not in known for passage in document.passages)
    if new and 0 < session.most_pending < waiting + new:
        raise InvalidRequest(
            f"{document.name} would take you past the limit of {session.most_pending:,} proposals "
            f"waiting for review (you have {waiting:,}, and it adds {new:,}), so nothing was "
            "stored; split it, or add it when a person has reviewed some."
        )


def _describe_outcome(
    tx: Transaction, actor: Actor, file: FileVersion, scope: str, report: ImportReport
) -> AddedDocument:
    """Count what waits of a document. A reviewer also gets its card, and what that leaves out."""
    entries = {member.entry.id: member.entry for member in read_members(tx, actor, file)}
    pending = tuple(
        entry.id
        for entry in entries.values()
        if entry.status == "pending" and not feedback.find_retraction(tx, entry)
    )
    added = AddedDocument(scope=scope, report=report, waiting=len(pending))
    if not actor.may("review"):
        return added
    versions = [
        version
        for version in list_waiting_versions(tx, actor)
        if (version.location, version.scope) == (file.location, scope)
        and version.file.file_hash == file.anchor.file_hash
    ]
    # A file of which every new passage is held has no card.
    document = next(iter(describe_waiting(tx, actor, versions)), None)
    return replace(added, document=document, held=document.held if document else pending)
