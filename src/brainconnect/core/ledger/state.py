"""The one place where an entry's or a contradiction's state changes. It needs a reviewer."""

from dataclasses import replace
from typing import Any

from brainconnect.core.ledger import access, verdicts, versions
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Contradiction, ContradictionStatus, Entry
from brainconnect.core.model.errors import StateConflict
from brainconnect.core.model.scope import GLOBAL, is_app_user_scope, is_personal


def change(
    journal: Journal,
    entry: Entry,
    action: str,
    *,
    note: str | None = None,
    undoes: int | None = None,
    **fields: Any,
) -> Entry:
    """Set these fields of an entry, append the event that says so, and return the changed entry.

    It raises unless the caller is a reviewer whose token covers the entry. It also closes the
    contradictions that the change has made moot.
    """
    journal.actor.require("review", action)
    return _apply(journal, entry, action, fields, note, undoes)


def follow_rename(journal: Journal, entry: Entry, scope: str) -> Entry:
    """Put an entry under its repository's new scope, which held nothing before the rename.

    It needs no reviewer: no status changes, and the same checkout recalls the same facts.
    """
    return _apply(journal, entry, "rescoped", {"scope": scope}, None, None)


def amend_proposal(
    journal: Journal, proposal: Entry, *, replaces: Entry, tags: tuple[str, ...]
) -> Entry:
    """Set what a pending entry would replace, and the tags that it takes over.

    Its author needs no reviewer for this, since they could have proposed it so at first.
    """
    journal.tx.run("set_predecessor", id=proposal.id, replaces=replaces.id)
    amended = replace(proposal, replaces=replaces.id)
    return _apply(journal, amended, "amended", {"tags": tags}, f"replaces {replaces.ref}", None)


def can_conflict(first: Entry, second: Entry) -> bool:
    """Return whether a reader could be given both entries as true at one moment."""
    seen_together = first.scope == second.scope or GLOBAL in (first.scope, second.scope)
    return seen_together and first.overlaps(second)


def can_contradict(first: Entry, second: Entry) -> bool:
    """Return whether both entries are promoted, and could be given as true at one moment."""
    return first.status == second.status == "promoted" and can_conflict(first, second)


def add_contradiction(
    journal: Journal, first: Entry, second: Entry, status: ContradictionStatus
) -> Contradiction:
    """Record a contradiction between two entries. `first` is the one that was there before."""
    journal.actor.require("review", "contradictions")
    if status == "open" and _is_personal_exception(journal.actor, first, second):
        status = "false_positive"
    if status == "open":
        access.require_may_dispute(journal.actor, first)
        access.require_may_dispute(journal.actor, second)
    added = Contradiction(journal.tx.value("next_contradiction_id"), first.id, second.id, status)
    journal.tx.run("add_contradiction", **added._asdict())
    note = None if status == "open" else journal.note
    # Undoing the event restores its old status, and "withdrawn" is as if it had never been added.
    _append_contradiction_event(journal, added, old_status="withdrawn", note=note, undoes=None)
    return added


def change_contradiction(
    journal: Journal,
    contradiction: Contradiction,
    status: ContradictionStatus,
    *,
    note: str | None = None,
    undoes: int | None = None,
) -> Contradiction:
    """Set a contradiction's status, append the event that says so, and return it changed."""
    journal.actor.require("review", "contradictions")
    journal.tx.run(
        "set_contradiction_status",
        id=contradiction.id,
        status=status,
        expected_status=contradiction.status,
    )
    changed = contradiction._replace(status=status)
    _append_contradiction_event(
        journal, changed, old_status=contradiction.status, note=note, undoes=undoes
    )
    return changed


def close_moot_contradictions(journal: Journal, entry: Entry) -> None:
    """Resolve an entry's open contradictions whose sides can no longer both be recalled."""
    for contradiction in journal.tx.contradictions("contradictions_of", ids=[entry.id]):
        if contradiction.status != "open":
            continue
        if not can_contradict(entry, journal.tx.entry(contradiction.other(entry.id))):
            why = "no longer overlaps" if entry.status == "promoted" else f"is {entry.status}"
            change_contradiction(
                journal, contradiction, "resolved", note=journal.note or f"{entry.ref} {why}"
            )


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
    if is_app_user_scope(entry.scope) and changed.scope != entry.scope and undoes is None:
        raise StateConflict(
            f"{entry.ref} belongs to an application's user, and must stay where it can be erased "
            "with them; capture what the team needs of it as a new fact."
        )
    _require_unique_key(journal, changed)
    journal.tx.set_state(entry, changed)
    journal.ledger.searcher.update_clues(journal.tx, entry, changed)
    verdicts.queue_if_changed(journal.tx, entry, changed)
    changed_names = [name for name, value in fields.items() if getattr(entry, name) != value]
    if is_app_user_scope(entry.scope):
        # Tags can say much about a person, and nothing in the history can be erased.
        changed_names = [name for name in changed_names if name != "tags"]
    details = {
        "before": {name: getattr(entry, name) for name in changed_names},
        "after": {name: fields[name] for name in changed_names},
    }
    journal.append(action, details, entry_id=entry.id, note=note, undoes=undoes)
    if entry.status == "promoted":
        close_moot_contradictions(journal, changed)
    return changed


def _append_contradiction_event(
    journal: Journal,
    contradiction: Contradiction,
    *,
    old_status: str,
    note: str | None,
    undoes: int | None,
) -> None:
    details = {
        "before": {"status": old_status},
        "after": {"status": contradiction.status},
        "between": [contradiction.claim_a, contradiction.claim_b],
    }
    action = f"contradiction_{contradiction.status}"
    journal.append(action, details, contradiction_id=contradiction.id, note=note, undoes=undoes)


def _is_personal_exception(actor: Actor, first: Entry, second: Entry) -> bool:
    """Return whether one person's fact differs from a global one, and so holds only for them.

    A contradiction would make the global fact untrusted for everyone, for a reason that they may
    not see. The owner of a local ledger is the only reader of both, so there it is a contradiction
    like any other.
    """
    scopes = {first.scope, second.scope}
    if GLOBAL not in scopes or not any(map(is_personal, scopes)):
        return False
    return actor.is_remote or actor.is_one_user or actor.own_scope not in scopes


def _require_unique_key(journal: Journal, entry: Entry) -> None:
    """Raise StateConflict if two current facts in one scope would have the same key."""
    if not versions.is_current(entry):
        return
    if holder := journal.tx.find_key_holder(entry):
        raise StateConflict(
            f"{holder.ref} already holds that key in {entry.scope}; supersede or archive it first."
        )
