"""Decisions with their rationale, and contacts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import drafts
from brainconnect.core.model import limits, refs, text_fields, times
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.results import Captured
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text import parse_label, require_text
from brainconnect.core.model.text_fields import ALTERNATIVES, CONTEXT, LAST_CONTACT, WARMTH, WHY
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.listing import select_marked_statements
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import (
    clean_origin,
    find_entry_to_replace,
    place_draft,
    propose_draft,
)
from brainconnect.core.operations.revise import propose_version
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.features.notes.records import Contact, ContactList, DecisionList, validate_warmth


@operation("propose", "writes")
def add_decision(
    session: Session,
    title: str,
    rationale: str,
    *,
    alternatives: Many[str] | None = None,
    context: str | None = None,
    replaces: refs.Ref | None = None,
    scopes: Scopes = None,
    tags: Many[str] | None = None,
    source_ref: str | None = None,
    at: times.When | None = None,
    origin: str = "python",
) -> Captured:
    """Propose a decision, with why it was made and what was turned down."""
    fields = {
        WHY: require_text(rationale, "rationale", limits.ENTRY_BYTES),
        CONTEXT: text_fields.clean_value(context, "context"),
        ALTERNATIVES: text_fields.format_list(as_list(alternatives), "alternative"),
    }
    old, by = find_entry_to_replace(session, replaces), clean_origin(origin)
    draft = drafts.make_draft(
        text_fields.set_fields(require_text(title, "title", limits.ENTRY_BYTES), fields),
        **place_draft(session, "decision", scopes, tags, None, old),
        proposed_by=by,
        proposed_by_type="agent",
        source_ref=source_ref,
        at=at,
    )
    return propose_draft(session, draft, by, old=old)


@operation("read", "reads")
def decisions(
    session: Session,
    *,
    scopes: Scopes = None,
    include_pending: bool = False,
    limit: int = 20,
    client: str = "python",
) -> DecisionList:
    """List the decisions that hold here, newest first."""
    from brainconnect.core.ledger import entry_lists
    from brainconnect.features.notes.contacts import decision

    selection = select_marked_statements(session, "decision", scopes, include_pending)
    with session.ledger.store.read() as tx:
        shown, warnings = entry_lists.list_newest(tx, selection, require_count(limit, "limit"))
        warnings += entry_lists.warn_of_own_pending(tx, selection, session.actor.name)
    make_recall_logger(session, client)(one.entry.id for one in shown)
    return DecisionList(decisions=tuple(map(decision, shown)), warnings=tuple(warnings))


@operation("propose", "writes")
def add_contact(
    session: Session,
    name: str,
    *,
    context: str | None = None,
    relationship: str | None = None,
    warmth: int | None = None,
    last_contact: times.When | None = None,
    email: str | None = None,
    phone: str | None = None,
    notes: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    scopes: Scopes = None,
    tags: Many[str] | None = None,
    source_ref: str | None = None,
    task_id: str | None = None,
    valid_from: times.When | None = None,
    valid_until: times.When | None = None,
    origin: str = "python",
) -> Captured:
    """Propose a contact, or the next version of the one with this name in any case.

    Fields that are not given are kept, and an empty text clears one.
    """
    from brainconnect.features.notes.contacts import day, to_build_on, updated_contact, versions_of

    name, by, named = _name(name), clean_origin(origin), parse_given_scopes(session, scopes)
    given = {"Relationship": relationship, "Email": email, "Phone": phone, "Notes": notes}
    changes = {k: text_fields.clean_value(v, k.lower()) for k, v in given.items() if v is not None}
    if warmth is not None:
        changes[WARMTH] = validate_warmth(warmth)
    if last_contact is not None:
        changes[LAST_CONTACT] = day(last_contact)
    selection = replace(_contacts(session, named, True), pending_author=session.actor.name)
    if named:
        selection = replace(selection, scopes=named[:1])
    with session.ledger.store.read() as tx:
        base = to_build_on(versions_of(tx, selection, name))
    about = None if context is None else text_fields.clean_value(context, "context")
    text, data = updated_contact(name, base, about, changes, metadata)
    draft = drafts.make_draft(
        text,
        **place_draft(session, "contact", named, tags, (base and base.key) or name, base),
        data=data,
        proposed_by=by,
        proposed_by_type="agent",
        source_ref=source_ref,
        task_id=task_id,
        valid_from=valid_from,
        valid_until=valid_until or (base.valid_until if base else None),
    )
    return propose_version(session, draft, by, base)


@operation("read", "reads")
def contacts(
    session: Session,
    query: str = "",
    *,
    scopes: Scopes = None,
    include_pending: bool = False,
    limit: int = 50,
    offset: int = 0,
    client: str = "python",
) -> ContactList:
    """List contacts by name; with a query, those whose name holds it, in any case."""
    from brainconnect.core.ledger import entry_lists
    from brainconnect.features.notes import contacts as notes_contacts

    part, limit = (parse_label(query, "query") or "").casefold(), require_count(limit, "limit")
    skipped = offset and require_count(offset, "offset", None)
    selection = _contacts(session, scopes, include_pending)
    with session.ledger.store.read() as tx:
        ids = [one.id for one in notes_contacts.names(tx, selection) if part in one.name.casefold()]
        shown, warnings = entry_lists.list_by_ids(tx, ids[skipped:], selection, limit)
        warnings += entry_lists.warn_if_truncated(len(ids) - skipped, limit)
        warnings += entry_lists.warn_of_own_pending(tx, selection, session.actor.name)
    make_recall_logger(session, client)(one.entry.id for one in shown)
    return ContactList(contacts=tuple(map(notes_contacts.contact, shown)), warnings=tuple(warnings))


@operation("read", "reads")
def contact(
    session: Session, name: str, *, scopes: Scopes = None, client: str = "python"
) -> Contact:
    """The contact of this name, in any case: the promoted version, or else your proposal."""
    from brainconnect.features.notes import contacts as notes_contacts

    name = _name(name)
    with session.ledger.store.read() as tx:
        for pending in (False, True):
            selection = replace(
                _contacts(session, scopes, pending), pending_author=session.actor.name
            )
            for shown in notes_contacts.versions_of(tx, selection, name):
                make_recall_logger(session, client)([shown.entry.id])
                return notes_contacts.contact(shown)
    raise NotFound(f"There is no contact {name!r} here; see `brainconnect contact list`.")


def _contacts(session: Session, scopes: Scopes, include_pending: bool) -> Selection:
    listed = select_marked_statements(session, "contact", scopes, include_pending)
    return replace(listed, kinds=("contact",), tags=None)


def _name(name: str) -> str:
    if not (named := parse_label(name, "name")):
        raise InvalidRequest("The contact's name is empty; give at least one word.")
    return named
