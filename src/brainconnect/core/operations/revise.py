"""An agent's way to change or drop an entry: by asking."""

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
    is_asked = entry.status == "promoted"
    return Retracted(
        id=entry.ref,
        awaits_review=is_asked,
        message=f"Proposed archiving {entry.ref}; it stays as it is until a person decides."
        if is_asked
        else f"Took back {entry.ref}, which was never trusted; it will not be recalled.",
    )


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
    by, old = clean_origin(origin), find_entry_to_revise(session, ref)
    tagged = old.tags if tags is None else parse_tags(as_list(tags))
    draft = drafts.make_draft(
        text,
        scopes=[old.scope],
        kind=old.kind,
        key=key or old.key,
        thread=old.thread,
        tags=drop_reserved_tags(old.kind, tagged),
        data=old.data if metadata is None else metadata,
        source_ref=source_ref or old.source_ref,
        valid_until=old.valid_until,
        proposed_by=by,
        proposed_by_type="agent",
    )
    return propose_version(session, draft, by, old)


def find_entry_to_revise(session: Session, ref: Ref) -> Entry:
    with session.ledger.store.read() as tx:
        old = access.get_entry(tx, session.actor, ref)
        if old.status == "pending":
            feedback.require_own_proposal(session.actor, old)
        elif not _is_keyed_record(old):
            get_replaceable_entry(tx, session.actor, ref)
    return old


def propose_version(session: Session, draft: drafts.Draft, by: str, base: Entry | None) -> Captured:
    """An author has one waiting version of a thing: their earlier ones are taken back."""
    current, earlier = base, {}
    with session.ledger.store.read() as tx:
        if base and base.status == "pending":
            current, earlier = next(iter(versions.find_replaced(tx, base)), None), {base.id: base}
        if current:
            waiting = feedback.find_pending_versions(tx, session.actor.name, current)
            earlier |= {one.id: one for one in waiting}
        known = [*earlier.values(), *filter(None, [current])]
        same = [e for e in known if _is_same(draft, e) and not feedback.find_retraction(tx, e)]
    if same:
        receipt = _unchanged(session, same[0])
    else:
        ids = [one.id for one in known]
        receipt = propose_draft(session, draft, by, old=current, besides=ids, own_copy=True)
    earlier.pop(parse_entry_id(receipt.candidate_id), None)
    if not earlier or receipt.quarantined or receipt.status == "rejected":
        return receipt
    with session.ledger.writing(session.actor, by=by) as journal:
        successor = journal.tx.entry(parse_entry_id(receipt.candidate_id))
        for one in journal.tx.entries_by_id(earlier).values():
            feedback.retract_for_successor(journal, one, successor)
    refs = ", ".join(one.ref for one in earlier.values())
    return replace(receipt, message=f"{receipt.message} It takes the place of {refs}.")


def _unchanged(session: Session, entry: Entry) -> Captured:
    with session.ledger.store.read() as tx:
        first = tx.citations([entry.id])[entry.id][0]
    return Captured(
        candidate_id=f"candidate_{entry.id}",
        source_id=first.source_id,
        status=entry.status,
        origin=first.origin,
        scope=entry.scope,
        message=f"{entry.ref} says that already, so nothing changed.",
        repeat=True,
    )


def _is_keyed_record(entry: Entry) -> bool:
    """A session's summary has versions if it has a key, though nothing contradicts it."""
    return bool(entry.key) and not KINDS[entry.kind].statement and versions.is_current(entry)


def _is_same(draft: drafts.Draft, entry: Entry) -> bool:
    given = draft.fields
    return (given["text"], set(given["tags"])) == (entry.text, set(entry.tags)) and all(
        given[name] in (None, getattr(entry, name))
        for name in ("source_ref", "valid_from", "valid_until")
    )
