"""The one place where an entry's or a contradiction's state changes. It needs a reviewer."""

from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import access, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Contradiction, ContradictionStatus, Entry
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.model.scope import GLOBAL, is_personal


def change(
    journal: Journal,
    entry: Entry,
    action: str,
    *,
    note: str | None = None,
    undoes: int | None = None,
    **fields: Any,
) -> Entry:
    """Change an entry and append the event that says so, in the journal's transaction."""
    journal.actor.require("review", action)
    return _apply(journal, entry, action, fields, note, undoes)


def follow_rename(journal: Journal, entry: Entry, scope: str) -> Entry:
    """Put an entry under its repository's new scope, which held nothing before the rename.

    This alone needs no reviewer: no status changes, and the same checkout recalls the same facts.
    """
    return _apply(journal, entry, "rescoped", {"scope": scope}, None, None)


def _apply(
    journal: Journal,
    entry: Entry,
    action: str,
    fields: dict[str, Any],
    note: str | None,
    undoes: int | None,
) -> Entry:
    changed = replace(entry, **fields)
    access.require_may_change(journal.actor, entry, changed)
    _keep_keys_unique(journal, changed)
    journal.tx.set_state(entry, changed)
    journal.ledger.searcher.update_clues(journal.tx, entry, changed)
    names = [name for name, value in fields.items() if getattr(entry, name) != value]
    details = {
        "before": {name: getattr(entry, name) for name in names},
        "after": {name: fields[name] for name in names},
    }
    journal.append(action, details, entry_id=entry.id, note=note, undoes=undoes)
    if entry.status == "promoted":
        close_moot_contradictions(journal, changed)
    return changed


def can_conflict(one: Entry, other: Entry) -> bool:
    """Whether a reader could be given both as true at one moment."""
    seen_together = one.scope == other.scope or GLOBAL in (one.scope, other.scope)
    return seen_together and one.overlaps(other)


def can_contradict(one: Entry, other: Entry) -> bool:
    return one.status == other.status == "promoted" and can_conflict(one, other)


def add_contradiction(
    journal: Journal, first: Entry, second: Entry, status: ContradictionStatus
) -> Contradiction:
    journal.actor.require("review", "contradictions")
    if status == "open" and _is_personal_exception(journal.actor, first, second):
        status = "false_positive"
    if status == "open":
        access.require_may_dispute(journal.actor, first)
        access.require_may_dispute(journal.actor, second)
    added = Contradiction(journal.tx.value("next_contradiction_id"), first.id, second.id, status)
    journal.tx.run("add_contradiction", **added._asdict())
    _log(journal, added, "withdrawn", None if status == "open" else journal.note, None)
    return added


def change_contradiction(
    journal: Journal,
    contradiction: Contradiction,
    status: ContradictionStatus,
    *,
    note: str | None = None,
    undoes: int | None = None,
) -> Contradiction:
    journal.actor.require("review", "contradictions")
    journal.tx.run(
        "set_contradiction_status",
        id=contradiction.id,
        status=status,
        expected_status=contradiction.status,
    )
    changed = contradiction._replace(status=status)
    _log(journal, changed, contradiction.status, note, undoes)
    return changed


def _log(
    journal: Journal, now: Contradiction, was: str, note: str | None, undoes: int | None
) -> None:
    details = {
        "before": {"status": was},
        "after": {"status": now.status},
        "between": [now.claim_a, now.claim_b],
    }
    action = f"contradiction_{now.status}"
    journal.append(action, details, contradiction_id=now.id, note=note, undoes=undoes)


def close_moot_contradictions(journal: Journal, entry: Entry) -> None:
    for contradiction in journal.tx.contradictions("contradictions_of", ids=[entry.id]):
        if contradiction.status != "open":
            continue
        if not can_contradict(entry, journal.tx.entry(contradiction.other(entry.id))):
            why = "no longer overlaps" if entry.status == "promoted" else f"is {entry.status}"
            change_contradiction(
                journal, contradiction, "resolved", note=journal.note or f"{entry.ref} {why}"
            )


def _is_personal_exception(actor: Actor, one: Entry, other: Entry) -> bool:
    """Whether one person's fact differs from a global one, and so only holds for that person.

    A contradiction would take the global fact from everyone, for a reason that they may not see.
    A laptop's owner is the only reader of both, so there it is a contradiction like any other.
    """
    scopes = {one.scope, other.scope}
    if GLOBAL not in scopes or not any(map(is_personal, scopes)):
        return False
    return actor.is_remote or actor.is_one_user or actor.own_scope not in scopes


def _keep_keys_unique(journal: Journal, entry: Entry) -> None:
    if versions.is_current(entry) and (holder := journal.tx.find_key_holder(entry)):
        raise StateConflict(
            f"{holder.ref} already holds that key in {entry.scope}; supersede or archive it first."
        )
