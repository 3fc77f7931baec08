"""Finds contacts by name, and converts between a contact's fields and its entry.

The entry's text is `NAME: CONTEXT`, followed by a labelled line for each other field. Its key is
the name. An update is a new entry that replaces the last.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from brainconnect.core.ledger import entry_lists
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model import text_fields, times
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text_fields import DETAILS, LAST_CONTACT, WARMTH
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.notes.records import CONTACT_LABELS, WARMTHS, Contact, validate_warmth

# What an imported contact keeps in its entry's data. An update does not carry these over, since
# they could then disagree with its text.
_OUTDATED_DATA = ("warmth", "last_contact", "relationship_type", "email", "phone", "entities")


class ContactName(NamedTuple):
    """A contact's name, with the id, key and scope of an entry that has it."""

    name: str
    id: int
    key: str | None
    scope: str


def list_names(tx: Transaction, selection: Selection) -> list[ContactName]:
    """Return the selected contacts in order of name, and the newest of each name first."""
    names = [
        ContactName(_parse_name(key, text), entry_id, key, scope)
        for entry_id, key, text, scope in tx.rows("contact_openings", selection)
    ]
    return sorted(names, key=lambda contact: (contact.name.casefold(), -contact.id))


def find_versions(tx: Transaction, selection: Selection, name: str) -> list[VisibleEntry]:
    """Return a contact's entries, newest first, from the first selected scope that has any."""
    matches = [
        contact
        for contact in list_names(tx, selection)
        if name.casefold() in (contact.name.casefold(), (contact.key or "").casefold())
    ]
    for scope in selection.scopes or ():
        ids = sorted((contact.id for contact in matches if contact.scope == scope), reverse=True)
        if ids:
            versions, _ = entry_lists.list_by_ids(tx, ids, selection, len(ids))
            return versions
    return []


def choose_base_version(versions: list[VisibleEntry]) -> Entry | None:
    """Return the version whose fields an update keeps.

    That is the caller's own pending update, unless another version has been promoted since.
    """
    entries = [version.entry for version in versions]
    promoted = next((entry for entry in entries if entry.status == "promoted"), None)
    for entry in entries:
        if entry.status == "pending" and (promoted is None or entry.replaces == promoted.id):
            return entry
    return promoted


def parse_contact(visible: VisibleEntry) -> Contact:
    """Read a contact from its entry."""
    entry = visible.entry
    context, fields = _parse_fields(entry)
    return Contact(
        id=entry.ref,
        name=_parse_name(entry.key, entry.text),
        context=context or None,
        relationship=fields["Relationship"] or None,
        warmth=int(fields[WARMTH]) if fields[WARMTH] in WARMTHS else None,
        last_contact=fields[LAST_CONTACT] or None,
        email=fields["Email"] or None,
        phone=fields["Phone"] or None,
        notes=fields["Notes"] or None,
        metadata=text_fields.parse_details(fields[DETAILS]),
        status=entry.status,
        trusted=visible.trusted,
        scope=entry.scope,
        tags=entry.tags,
        doubts=visible.doubts,
    )


def format_next_version(
    name: str,
    base: Entry | None,
    new_context: str | None,
    changes: Mapping[str, str],
    metadata: Mapping[str, Any] | None,
) -> tuple[str, dict[str, Any]]:
    """Return the text and the data of a contact's next version.

    `changes` has the new fields by label. The new context may hold labelled lines too.
    """
    context = ""
    fields = dict.fromkeys(CONTACT_LABELS, "")
    data: dict[str, Any] = {}
    if base:
        name = _parse_name(base.key, base.text)
        context, fields = _parse_fields(base)
        data = {key: value for key, value in base.data.items() if key not in _OUTDATED_DATA}

    if new_context is not None:
        # The line break lets the first line be a labelled one.
        prose, labelled = text_fields.parse_fields(f"\n{new_context}", CONTACT_LABELS)
        labelled = {label: value for label, value in labelled.items() if value}
        # Labelled lines alone leave the old context as it is.
        if prose or not labelled:
            context = _strip_name(prose, name)
        changes = labelled | dict(changes)

    fields |= changes
    if changes.get(WARMTH):
        validate_warmth(changes[WARMTH])
    if changes.get(LAST_CONTACT):
        fields[LAST_CONTACT] = format_last_contact(changes[LAST_CONTACT])
    fields[DETAILS] = text_fields.merge_details(fields[DETAILS], metadata)
    data["entities"] = [{"name": name, "kind": "person"}]
    title = f"{name}: {context}" if context else name
    return text_fields.format_fields(title, fields), data


def format_last_contact(moment: times.When) -> str:
    """Check the date of the last contact, and return it without a time of midnight."""
    timestamp = times.parse(moment, "date of the last contact") or ""
    return timestamp.removesuffix("T00:00:00Z")


def _parse_fields(entry: Entry) -> tuple[str, dict[str, str]]:
    """Return a contact's context, and its other fields by label."""
    title, fields = text_fields.parse_fields(entry.text, CONTACT_LABELS)
    # An import keeps these two in the data. It takes a reviewer, and a capture cannot set them.
    for label, key in ((WARMTH, "warmth"), (LAST_CONTACT, "last_contact")):
        if not fields[label]:
            fields[label] = str(entry.data.get(key) or "")
    return _strip_name(title, _parse_name(entry.key, entry.text)), fields


def _parse_name(key: str | None, text: str) -> str:
    """Return the key if the text's first line agrees with it, or else that line up to its colon.

    The key alone is not enough: a reviewer is not shown it, and may have reworded the text.
    """
    first_line = text[:300].split("\n")[0]
    before_colon, colon, _ = first_line.partition(": ")
    if key:
        if f"{first_line.casefold()}: ".startswith(f"{key.casefold()}: "):
            return key
        if not colon and key.casefold() in first_line.casefold():
            return key
    return before_colon


def _strip_name(title: str, name: str) -> str:
    """Return what follows `NAME:`, or the whole title if it does not start with the name."""
    if title.casefold() == name.casefold() or title.casefold().startswith(f"{name.casefold()}:"):
        return title[len(name) + 1 :].strip()
    return title
