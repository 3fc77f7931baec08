"""The operations that propose and list decisions and contacts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import drafts, entry_lists
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import limits, refs, text_fields, times
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.results import Captured
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text import parse_label, require_text
from brainconnect.core.model.text_fields import (
    ALTERNATIVES,
    CONTEXT,
    DECISION_LABELS,
    LAST_CONTACT,
    WARMTH,
    WHY,
)
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import mark_stale_in
from brainconnect.core.operations.listing import select_marked_statements
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import (
    clean_origin,
    place_draft,
    place_replacement,
    propose_draft,
)
from brainconnect.core.operations.revise import propose_version
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.features.notes import contact_entries
from brainconnect.features.notes.records import (
    Contact,
    ContactList,
    DecisionList,
    NotedDecision,
    validate_warmth,
)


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
    placement, old, corrected = place_replacement(session, "decision", scopes, tags, None, replaces)
    origin = clean_origin(origin)
    draft = drafts.make_draft(
        text_fields.set_fields(require_text(title, "title", limits.ENTRY_BYTES), fields),
        **placement,
        proposed_by=origin,
        proposed_by_type="agent",
        source_ref=source_ref,
        at=at,
    )
    return propose_draft(session, draft, origin, old=old, corrected=corrected)


@operation("read", "reads", mark_stale_in("decisions"))
def decisions(
    session: Session,
    *,
    scopes: Scopes = None,
    include_pending: bool = False,
    limit: int = 20,
    client: str = "python",
) -> DecisionList:
    """List the decisions that hold here, newest first."""
    selection = select_marked_statements(session, "decision", scopes, include_pending)
    with session.ledger.store.read() as tx:
        listed, warnings = entry_lists.list_newest(tx, selection, require_count(limit, "limit"))
        warnings += entry_lists.warn_of_own_pending(tx, selection, session.actor.name)
    log_recall = make_recall_logger(session, client)
    log_recall(visible.entry.id for visible in listed)
    return DecisionList(decisions=tuple(map(_parse_decision, listed)), warnings=tuple(warnings))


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
    name = _require_name(name)
    origin = clean_origin(origin)
    given_scopes = parse_given_scopes(session, scopes)
    texts = {"Relationship": relationship, "Email": email, "Phone": phone, "Notes": notes}
    changes = {
        label: text_fields.clean_value(value, label.lower())
        for label, value in texts.items()
        if value is not None
    }
    if warmth is not None:
        changes[WARMTH] = validate_warmth(warmth)
    if last_contact is not None:
        changes[LAST_CONTACT] = contact_entries.format_last_contact(last_contact)

    selection = _select_contacts(session, given_scopes, include_pending=True)
    # Even a reviewer does not build on what somebody else has left unreviewed.
    selection = replace(selection, pending_author=session.actor.name)
    if given_scopes:
        selection = replace(selection, scopes=given_scopes[:1])
    with session.ledger.store.read() as tx:
        versions = contact_entries.find_versions(tx, selection, name)
    base = contact_entries.choose_base_version(versions)

    if context is not None:
        context = text_fields.clean_value(context, "context")
    text, data = contact_entries.format_next_version(name, base, context, changes, metadata)
    key = name
    if base:
        key = base.key or name
        valid_until = valid_until or base.valid_until
    draft = drafts.make_draft(
        text,
        **place_draft(session, "contact", given_scopes, tags, key, base),
        data=data,
        proposed_by=origin,
        proposed_by_type="agent",
        source_ref=source_ref,
        task_id=task_id,
        valid_from=valid_from,
        valid_until=valid_until or None,
    )
    return propose_version(session, draft, origin, base)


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
    query = (parse_label(query, "query") or "").casefold()
    limit = require_count(limit, "limit")
    if offset:
        offset = require_count(offset, "offset", None)
    selection = _select_contacts(session, scopes, include_pending)
    with session.ledger.store.read() as tx:
        names = contact_entries.list_names(tx, selection)
        ids = [match.id for match in names if query in match.name.casefold()]
        listed, warnings = entry_lists.list_by_ids(tx, ids[offset:], selection, limit)
        warnings += entry_lists.warn_if_truncated(len(ids) - offset, limit)
        warnings += entry_lists.warn_of_own_pending(tx, selection, session.actor.name)
    log_recall = make_recall_logger(session, client)
    log_recall(visible.entry.id for visible in listed)
    return ContactList(
        contacts=tuple(map(contact_entries.parse_contact, listed)), warnings=tuple(warnings)
    )


@operation("read", "reads")
def contact(
    session: Session, name: str, *, scopes: Scopes = None, client: str = "python"
) -> Contact:
    """The contact of this name, in any case: the promoted version, or else your proposal."""
    name = _require_name(name)
    log_recall = make_recall_logger(session, client)
    with session.ledger.store.read() as tx:
        for include_pending in (False, True):
            selection = _select_contacts(session, scopes, include_pending)
            selection = replace(selection, pending_author=session.actor.name)
            if versions := contact_entries.find_versions(tx, selection, name):
                log_recall([versions[0].entry.id])
                return contact_entries.parse_contact(versions[0])
    raise NotFound(f"There is no contact {name!r} here; see `brainconnect contact list`.")


def _parse_decision(visible: VisibleEntry) -> NotedDecision:
    """Read a decision from its entry: a title, and then labelled lines."""
    entry = visible.entry
    title, fields = text_fields.parse_fields(entry.text, DECISION_LABELS)
    return NotedDecision(
        id=entry.ref,
        title=title,
        rationale=fields[WHY] or None,
        alternatives=text_fields.parse_list(fields[ALTERNATIVES]),
        context=fields[CONTEXT] or None,
        status=entry.status,
        trusted=visible.trusted,
        scope=entry.scope,
        at=entry.occurred_at or entry.recorded_at,
        tags=entry.tags,
        doubts=visible.doubts,
    )


def _select_contacts(session: Session, scopes: Scopes, include_pending: bool) -> Selection:
    """Select the entries of the kind `contact`. Unlike a decision, a tag does not make one."""
    selection = select_marked_statements(session, "contact", scopes, include_pending)
    return replace(selection, kinds=("contact",), tags=None)


def _require_name(name: str) -> str:
    cleaned = parse_label(name, "name")
    if not cleaned:
        raise InvalidRequest("The contact's name is empty; give at least one word.")
    return cleaned
