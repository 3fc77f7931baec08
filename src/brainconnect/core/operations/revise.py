"""How an agent changes or drops an entry: it proposes that, and a person decides."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import access, drafts, feedback, versions
from brainconnect.core.ledger.replacements import get_replaceable_entry
from brainconnect.core.model.entry import KINDS, Entry
from brainconnect.core.model.listing import Retracted
from brainconnect.core.model.refs import Ref, parse_entry_id
from brainconnect.core.model.results import Captured
from brainconnect.core.model.tags import parse_tags
from brainconnect.core.operations.arguments import Many, as_list
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import clean_origin, drop_reserved_tags, propose_draft
from brainconnect.core.operations.session import Session


@operation("propose", "writes")
def retract(
    session: Session, ref: Ref, *, reason: str | None = None, origin: str = "python"
) -> Retracted:
    """Take back your own proposal, or ask a reviewer to archive a promoted entry.

    The proposal leaves the queue, and is no longer read back to you. The promoted entry stays
    as it is until a person decides.
    """
    with session.ledger.writing(session.actor, by=clean_origin(origin), note=reason) as journal:
        entry = access.get_entry(journal.tx, session.actor, ref)
        feedback.retract(journal, entry, journal.note)
    awaits_review = entry.status == "promoted"
    if awaits_review:
        message = f"Proposed archiving {entry.ref}; it stays as it is until a person decides."
    else:
        message = f"Took back {entry.ref}, which was never trusted; it will not be recalled."
    return Retracted(id=entry.ref, awaits_review=awaits_review, message=message)


@operation("propose", "writes")
def revise(
    session: Session,
    ref: Ref,
    text: str,
    *,
    tags: Many[str] | None = None,
    key: str | None = None,
    source_ref: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    origin: str = "python",
) -> Captured:
    """Propose the next version of a promoted entry, or of your own proposal.

    It keeps the kind, the scope and whatever is not given. Your earlier version is taken back.
    """
    by = clean_origin(origin)
    old = find_entry_to_revise(session, ref)
    new_tags = old.tags if tags is None else parse_tags(as_list(tags))
    draft = drafts.make_draft(
        text,
        scopes=[old.scope],
        kind=old.kind,
        key=key or old.key,
        thread=old.thread,
        tags=drop_reserved_tags(old.kind, new_tags),
        data=old.data if metadata is None else metadata,
        source_ref=source_ref or old.source_ref,
        valid_until=old.valid_until,
        proposed_by=by,
        proposed_by_type="agent",
    )
    return propose_version(session, draft, by, old)


def find_entry_to_revise(session: Session, ref: Ref) -> Entry:
    """Return the entry, if it is the caller's own proposal or one that can have a next version."""
    with session.ledger.store.read() as tx:
        old = access.get_entry(tx, session.actor, ref)
        if old.status == "pending":
            feedback.require_own_proposal(session.actor, old)
        elif not _is_keyed_record(old):
            get_replaceable_entry(tx, session.actor, ref)
    return old


def propose_version(session: Session, draft: drafts.Draft, by: str, base: Entry | None) -> Captured:
    """Propose the next version of `base`, and take back the author's earlier pending versions.

    So a reviewer finds one waiting version from each author.
    """
    # The promoted version, if there is one, and this author's pending ones by their ids.
    current = base
    earlier: dict[int, Entry] = {}
    with session.ledger.store.read() as tx:
        if base and base.status == "pending":
            current = next(iter(versions.find_replaced(tx, base)), None)
            earlier[base.id] = base
        if current:
            for waiting in feedback.find_pending_versions(tx, session.actor.name, current):
                earlier[waiting.id] = waiting
        known = [*earlier.values(), current] if current else [*earlier.values()]
        unchanged = [
            entry
            for entry in known
            if _says_the_same(draft, entry) and not feedback.find_retraction(tx, entry)
        ]

    if unchanged:
        receipt = _receipt_for_unchanged(session, unchanged[0])
    else:
        known_ids = [entry.id for entry in known]
        receipt = propose_draft(session, draft, by, old=current, besides=known_ids, own_copy=True)

    new_id = parse_entry_id(receipt.candidate_id)
    earlier.pop(new_id, None)
    if not earlier or receipt.quarantined or receipt.status == "rejected":
        return receipt
    with session.ledger.writing(session.actor, by=by) as journal:
        successor = journal.tx.entry(new_id)
        for entry in journal.tx.entries_by_id(earlier).values():
            feedback.retract_for_successor(journal, entry, successor)
    refs = ", ".join(entry.ref for entry in earlier.values())
    return replace(receipt, message=f"{receipt.message} It takes the place of {refs}.")


def _receipt_for_unchanged(session: Session, entry: Entry) -> Captured:
    with session.ledger.store.read() as tx:
        citation = tx.citations([entry.id])[entry.id][0]
    return Captured(
        candidate_id=f"candidate_{entry.id}",
        source_id=citation.source_id,
        status=entry.status,
        origin=citation.origin,
        scope=entry.scope,
        message=f"{entry.ref} says that already, so nothing changed.",
        repeat=True,
    )


def _is_keyed_record(entry: Entry) -> bool:
    """Return whether it is a current entry that has versions by its key, as a summary may."""
    return bool(entry.key) and not KINDS[entry.kind].statement and versions.is_current(entry)


def _says_the_same(draft: drafts.Draft, entry: Entry) -> bool:
    """Return whether a draft would change nothing in an entry."""
    fields = draft.fields
    if fields["text"] != entry.text or set(fields["tags"]) != set(entry.tags):
        return False
    optional = ("source_ref", "valid_from", "valid_until")
    return all(fields[name] in (None, getattr(entry, name)) for name in optional)
