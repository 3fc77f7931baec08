"""Notices, on the caller's machine, that an imported file differs from what the ledger has read.

Every recall of a passage runs this, so it only hashes the file. The ledger's side parses it, and
only when that hash is new.
"""

import codecs
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from brainconnect.core.model import limits
from brainconnect.core.model.anchors import AnchorState, describe_staleness
from brainconnect.core.model.errors import BrainError, InvalidRequest
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import decode_text, read_bytes
from brainconnect.features.code.anchors.checkout import (
    Checkout,
    FileNotInCheckout,
    find_checkout,
    hash_bytes,
    stand_in_checkout,
)
from brainconnect.features.documents.operations import (
    compare_document,
    followed_documents,
    report_document,
)
from brainconnect.features.documents.records import DocumentReport, FollowedDocument, PassageState


def check_passages(session: Session, ids: Sequence[int]) -> tuple[dict[int, str], list[int]]:
    """Return why each of these entries is stale as a passage, and which are anchored to code."""
    checkout = _find_readable_checkout(session)
    states: dict[int, list[tuple[str, AnchorState]]] = defaultdict(list)
    with_code: list[int] = []
    for start in range(0, len(ids), limits.RESULTS):
        page = ids[start : start + limits.RESULTS]
        following = followed_documents(session, page, checkout=checkout.id if checkout else "")
        with_code += following.with_code
        for document in following.documents:
            for entry_id, state in _check_document(session, checkout, document):
                states[entry_id].append((document.path, state))
    reasons = {
        entry_id: reason
        for entry_id, in_files in states.items()
        if (reason := describe_staleness(_without_old_names(in_files)))
    }
    return reasons, with_code


def check_all_documents(session: Session) -> None:
    """Report each imported file that has changed here, so that a reviewer sees its card."""
    checkout = _find_readable_checkout(session)
    repositories = session.repositories.names_at(checkout.root) if checkout else ()
    following = followed_documents(
        session, repositories=[GLOBAL, *repositories], checkout=checkout.id if checkout else ""
    )
    for document in following.documents:
        _check_document(session, checkout, document)


def _find_readable_checkout(session: Session) -> Checkout | None:
    # A repository that git refuses to read is no reason to withhold the answer.
    with suppress(InvalidRequest):
        return find_checkout(session)
    return None


def _check_document(
    session: Session, checkout: Checkout | None, document: FollowedDocument
) -> list[tuple[int, AnchorState]]:
    """Return the state of a document's passages here, after reporting any change in its file."""
    known = [(passage.entry_id, passage.state) for passage in document.passages]
    if document.repository == GLOBAL:
        checkout = None
        # A loose file may have been imported and thrown away, so only a change to it counts.
        if not (document.is_on_disk and os.path.isfile(document.location)):  # noqa: PTH113
            return known
    elif not (checkout and document.repository in session.repositories.names_at(checkout.root)):
        return []
    try:
        content = _read_file(checkout, document)
        if not (content and checkout and _is_dropped(checkout, document)):
            return _compare_content(session, checkout, document, content)
        states = _compare_content(session, checkout, document, None)
    except BrainError:
        return [(entry_id, "unclear") for entry_id, _ in known]
    return [(entry_id, "dropped" if state == "gone" else state) for entry_id, state in states]


def _compare_content(
    session: Session, checkout: Checkout | None, document: FollowedDocument, content: bytes | None
) -> list[tuple[int, AnchorState]]:
    """Return the passages' states in a version of their file. The ledger parses it if it is new."""
    file_hash = "" if content is None else _hash_file(content)
    if all(passage.file_hash == file_hash for passage in document.passages):
        return [(passage.entry_id, passage.state) for passage in document.passages]
    report = _make_report(session, checkout, document, content, file_hash)
    lacking = {passage.entry_id: passage.state for passage in _send_report(session, report)}
    return [(each.entry_id, lacking.get(each.entry_id, "same")) for each in document.passages]


def _is_dropped(checkout: Checkout, document: FollowedDocument) -> bool:
    """Return whether a file was a rule only through an `@path` that no file has any more."""
    if not document.included_by:
        return False
    from brainconnect.features.importing.instruction_names import parse_instruction_path

    if parse_instruction_path(document.path):
        return False
    from brainconnect.features.importing.instruction_tree import is_pulled_in

    return not is_pulled_in(checkout, document.path, document.included_by)


def _read_file(checkout: Checkout | None, document: FollowedDocument) -> bytes | None:
    if checkout is None:
        return read_bytes(Path(document.location))
    try:
        return checkout.read(document.path, limits.SOURCE_FILE_BYTES)
    except FileNotInCheckout:
        return None


def _hash_file(content: bytes) -> str:
    """Return the hash that an import gives a file's text, however its lines end."""
    return hash_bytes(content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))


def _make_report(
    session: Session,
    checkout: Checkout | None,
    document: FollowedDocument,
    content: bytes | None,
    file_hash: str,
) -> DocumentReport:
    text = decode_text(content).text if content else ""
    if content and checkout and session.remote:
        checkout.require_shareable(document.path)
        text = mask_secrets(text)
    return DocumentReport(
        location=document.location,
        repository=document.repository,
        path=document.path,
        text=text.replace("\r\n", "\n").replace("\r", "\n"),
        file_hash=file_hash,
        checkout=checkout.id if checkout else stand_in_checkout(document.location),
        commit=checkout.commit if checkout else "",
        may_be_behind=bool(checkout and not _has_had_trusted_version(checkout, document)),
    )


def _has_had_trusted_version(checkout: Checkout, document: FollowedDocument) -> bool:
    """Return whether the newest trusted version of a file came before what this branch has."""
    is_descendant = checkout.contains_commit(document.trusted_commit)
    if is_descendant and (document.had_trusted or not document.trusted_hash):
        return True
    # A version is often trusted before it is committed, or on a branch that is then squashed.
    commits = checkout.list_commits_since(document.trusted_commit, document.path)
    if is_descendant:
        commits.insert(0, document.trusted_commit)
    versions = (checkout.read_committed(commit, document.path) for commit in commits)
    return any(content and _hash_file(content) == document.trusted_hash for content in versions)


def _send_report(session: Session, report: DocumentReport) -> list[PassageState]:
    # A readonly caller, a busy ledger or a full queue must not cost the reader their warning.
    if session.actor.may("propose"):
        with suppress(BrainError):
            return report_document(session, report)
    return compare_document(session, report)


def _without_old_names(in_files: list[tuple[str, AnchorState]]) -> list[tuple[str, AnchorState]]:
    """Leave out the files that are not here, if another has the passage: it was renamed."""
    if any(state == "same" for _, state in in_files):
        absent = ("gone", "behind", "dropped")
        return [(path, state) for path, state in in_files if state not in absent]
    return in_files
