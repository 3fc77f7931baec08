"""The operations by which a document follows its file, and is reviewed as a whole."""

from brainconnect.core.ledger import anchors
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.anchors import read_visible_anchors
from brainconnect.core.operations.arguments import Many, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import notice_changed_documents
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.documents.followed import describe_followed
from brainconnect.features.documents.records import (
    DocumentAction,
    DocumentCard,
    DocumentReport,
    DocumentRuling,
    Following,
    PassageState,
    SealedDocument,
    WaitingDocument,
)

# Every recall of a passage loads this module, so the operations import the rest when they run.
_ACTIONS: tuple[DocumentAction, ...] = ("promote", "reject", "archive")
_MOST_DOCUMENTS = 10_000


@operation("review", "reads", notice_changed_documents)
def waiting_documents(session: Session) -> list[WaitingDocument]:
    """List the imported documents that wait for one decision each, new or changed."""
    from brainconnect.features.documents.waiting import describe_waiting, list_waiting_versions

    with session.ledger.store.read() as tx:
        versions = list_waiting_versions(tx, session.actor)
        return describe_waiting(tx, session.actor, versions)


@operation("review", "reads")
def document_card(session: Session, document: str) -> DocumentCard:
    """Show a waiting document by its `id`: its text or its diff, and what needs its own review."""
    from brainconnect.features.documents.cards import build_card
    from brainconnect.features.documents.waiting import get_waiting_version

    with session.ledger.store.read() as tx:
        version = get_waiting_version(tx, session.actor, document)
        return build_card(tx, session.ledger.searcher, session.actor, version)


@operation("review", "writes")
def decide_documents(
    session: Session,
    documents: Many[SealedDocument],
    action: DocumentAction,
    *,
    reviewer: str | None = None,
    note: str | None = None,
) -> DocumentRuling:
    """Promote, reject or archive whole documents as they were shown, in one step for `undo`.

    A passage that conflicts or is quarantined stays pending. To turn down a change keeps the
    passages that it would have replaced.
    """
    from brainconnect.features.documents.decisions import decide_on_documents

    sealed = as_list(documents)
    require_count(len(sealed), "number of documents", _MOST_DOCUMENTS)
    if not all(isinstance(document, SealedDocument) for document in sealed):
        raise InvalidRequest("Give each document as SealedDocument(id=..., seal=...).")
    action = text.parse_choice(action, "action", _ACTIONS)
    return decide_on_documents(
        session, list(dict.fromkeys(sealed)), action, reviewer=reviewer, note=note
    )


@operation("read", "reads")
def followed_documents(
    session: Session,
    refs: Many[Ref] | None = None,
    *,
    repositories: Many[str] | None = None,
    checkout: str = "",
) -> Following:
    """What a client needs to notice a changed file: for these entries, or all in `repositories`."""
    ids = [parse_entry_id(ref) for ref in as_list(refs)]
    named = [parse_scope(repository) for repository in as_list(repositories)]
    require_count(len(ids) or 1, "number of entries")
    require_count(len(named) or 1, "number of repositories", limits.LABELS)
    actor = session.actor
    with session.ledger.store.read() as tx:
        stored = read_visible_anchors(session, tx, ids)
        if named:
            actor.require("review", "listing a repository's documents")
            live = Selection(
                statuses=("pending", "promoted"), scopes=actor.visible_scopes, with_quarantined=True
            )
            rows = tx.rows("passages_selected", live, repositories=named)
            by_entry = anchors.read_anchors(tx, (row[0] for row in rows), actor)
            stored += (each for of_entry in by_entry.values() for each in of_entry)
        passages = [each for each in stored if each.anchor.is_passage]
        return Following(
            documents=tuple(describe_followed(tx, actor, checkout, passages)),
            with_code=tuple({each.entry_id for each in stored if not each.anchor.is_passage}),
        )


@operation("propose", "upkeep")
def report_document(session: Session, report: DocumentReport) -> list[PassageState]:
    """Say what a checkout has of an imported file, as recall does. New text becomes a proposal."""
    from brainconnect.features.documents.following import follow_document

    return follow_document(session, report, write=True)


@operation("read", "reads")
def compare_document(session: Session, report: DocumentReport) -> list[PassageState]:
    """List the passages that a checkout's version of an imported file lacks, and store nothing."""
    from brainconnect.features.documents.following import follow_document

    return follow_document(session, report, write=False)
