"""Decisions and contacts: from an entry's text to its fields, and back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from brainconnect.core.ledger import entry_lists
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import text_fields, times
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text_fields import (
    ALTERNATIVES,
    CONTEXT,
    DECISION_LABELS,
    DETAILS,
    LAST_CONTACT,
    WARMTH,
    WHY,
)
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.notes.records import (
    CONTACT_LABELS,
    WARMTHS,
    Contact,
    NotedDecision,
    validate_warmth,
)

_OWN_DATA = ("warmth", "last_contact", "relationship_type", "email", "phone", "entities")


class Named(NamedTuple):
    name: str
    id: int
    key: str | None
    scope: str


def decision(shown: VisibleEntry) -> NotedDecision:
    entry = shown.entry
    title, fields = text_fields.parse_fields(entry.text, DECISION_LABELS)
    return NotedDecision(
        id=entry.ref,
        title=title,
        rationale=fields[WHY] or None,
        alternatives=text_fields.parse_list(fields[ALTERNATIVES]),
        context=fields[CONTEXT] or None,
        status=entry.status,
        trusted=shown.trusted,
        scope=entry.scope,
        at=entry.occurred_at or entry.recorded_at,
        tags=entry.tags,
    )


def contact(shown: VisibleEntry) -> Contact:
    entry = shown.entry
    context, fields = _contact_fields(entry)
    return Contact(
        id=entry.ref,
        name=_name(entry.key, entry.text),
        context=context or None,
        relationship=fields["Relationship"] or None,
        warmth=int(fields[WARMTH]) if fields[WARMTH] in WARMTHS else None,
        last_contact=fields[LAST_CONTACT] or None,
        email=fields["Email"] or None,
        phone=fields["Phone"] or None,
        notes=fields["Notes"] or None,
        metadata=text_fields.parse_details(fields[DETAILS]),
        status=entry.status,
        trusted=shown.trusted,
        scope=entry.scope,
        tags=entry.tags,
    )


def names(tx: Transaction, selection: Selection) -> list[Named]:
    """Every contact, by name, and the newest of a name first."""
    rows = tx.rows("contact_openings", selection)
    found = (Named(_name(key, text), entry_id, key, scope) for entry_id, key, text, scope in rows)
    return sorted(found, key=lambda one: (one.name.casefold(), -one.id))


def versions_of(tx: Transaction, selection: Selection, name: str) -> list[VisibleEntry]:
    """A contact's entries, newest first, in the first of the selection's scopes that has any."""
    called = [
        one
        for one in names(tx, selection)
        if name.casefold() in (one.name.casefold(), (one.key or "").casefold())
    ]
    for scope in selection.scopes or ():
        if ids := sorted((one.id for one in called if one.scope == scope), reverse=True):
            return entry_lists.list_by_ids(tx, ids, selection, len(ids))[0]
    return []


def to_build_on(versions: list[VisibleEntry]) -> Entry | None:
    """The version whose fields an update keeps.

    That is the caller's own waiting update, unless another version was promoted since.
    """
    entries = [one.entry for one in versions]
    current = next((one for one in entries if one.status == "promoted"), None)
    waiting = (
        one
        for one in entries
        if one.status == "pending" and (not current or one.replaces == current.id)
    )
    return next(waiting, current)


def updated_contact(
    name: str,
    base: Entry | None,
    context: str | None,
    changes: Mapping[str, str],
    metadata: Mapping[str, Any] | None,
) -> tuple[str, dict[str, Any]]:
    """The text and data of a contact's next version. The context may bring labelled lines."""
    about, fields = _contact_fields(base) if base else ("", dict.fromkeys(CONTACT_LABELS, ""))
    name = _name(base.key, base.text) if base else name
    if context is not None:
        head, given = text_fields.parse_fields(f"\n{context}", CONTACT_LABELS)
        given = {label: value for label, value in given.items() if value}
        about = about if given and not head else _without_name(head, name)
        changes = given | dict(changes)
    fields |= changes
    if changes.get(WARMTH):
        validate_warmth(changes[WARMTH])
    if changes.get(LAST_CONTACT):
        fields[LAST_CONTACT] = day(changes[LAST_CONTACT])
    fields[DETAILS] = text_fields.merge_details(fields[DETAILS], metadata)
    data = {key: one for key, one in (base.data if base else {}).items() if key not in _OWN_DATA}
    data["entities"] = [{"name": name, "kind": "person"}]
    return text_fields.format_fields(f"{name}: {about}" if about else name, fields), data


def day(moment: times.When) -> str:
    return (times.parse(moment, "date of the last contact") or "").removesuffix("T00:00:00Z")


def _contact_fields(entry: Entry) -> tuple[str, dict[str, str]]:
    head, fields = text_fields.parse_fields(entry.text, CONTACT_LABELS)
    # An import, which takes a reviewer, keeps these two beside the text. A capture cannot.
    for label, key in ((WARMTH, "warmth"), (LAST_CONTACT, "last_contact")):
        fields[label] = fields[label] or str(entry.data.get(key) or "")
    return _without_name(head, _name(entry.key, entry.text)), fields


def _name(key: str | None, text: str) -> str:
    """The key, while the text bears it out. A reviewer is not shown the key, and may reword."""
    opening = text[:300].split("\n")[0]
    before, colon, _ = opening.partition(": ")
    if key and f"{opening.casefold()}: ".startswith(f"{key.casefold()}: "):
        return key
    return key if key and not colon and key.casefold() in opening.casefold() else before


def _without_name(head: str, name: str) -> str:
    if head.casefold() == name.casefold() or head.casefold().startswith(f"{name.casefold()}:"):
        return head[len(name) + 1 :].strip()
    return head
