"""Erases all that is held on an application's user. Their events stay, so the chain still holds.

Unlike `erase`, it searches for no quotations: a user's text cannot leave their scope, and the same
words in another's are that one's own.
"""

import secrets
from collections.abc import Sequence
from pathlib import Path

from brainconnect.core.ledger import state
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError
from brainconnect.core.model.scope import APP_USER_PREFIX, split_app_user_scope
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.erasure import erasure_log
from brainconnect.features.erasure.erasure_log import Erasure
from brainconnect.features.erasure.places import apply_cuts, read_sources
from brainconnect.features.erasure.removal import remove_texts_resting_on
from brainconnect.features.sources import raw_files
from brainconnect.features.users.records import UserErased

# The row of `meta` that is there while freed space may hold a user's text. Each erasure gives it a
# new value, so that a scrub which began earlier does not remove it.
_UNSCRUBBED = "unscrubbed_users"
# Each takes the ids of the entries.
_ENTRY_STATEMENTS = (
    "delete_users_notes",
    "delete_users_feedback",
    "delete_users_recalls",
    "delete_users_needs",
    "delete_users_turns",
    "delete_users_challenges",
    "delete_users_verdicts",
    "delete_users_imports",
    "delete_users_sightings",
    "delete_users_anchors",
    "blank_users_pointers",
    "blank_users_entries",
    "take_from_embedding_queue",
)


def erase_user(ledger: Ledger, actor: Actor, home: Path, *, scrub: bool) -> UserErased:
    """Erase the actor's own scope in one transaction, and then clear the space that it freed."""
    with ledger.writing(actor) as journal:
        tx = journal.tx
        ids = [entry_id for (entry_id,) in tx.rows("ids_in_scope", scope=actor.own_scope)]
        erasures = _record_erasures(tx, ids)
        documents = _remove_documents(tx, actor.own_scope)
        sources = remove_users_entries(journal, ids) if ids else 0
        if ids or documents:
            tx.run("set_meta", name=_UNSCRUBBED, value=secrets.token_hex(8))

    warnings = list(ledger.store.erasure_caveats)
    if not (ids or documents):
        warnings.insert(0, _describe_nothing_found(ledger, actor))
    try:
        if erasures:
            erasure_log.append_to_log_file(home, erasures)
    except OSError as error:
        warnings.append(
            f"{erasure_log.LOG_FILE} cannot be written ({error.strerror}), so a restore after the "
            "loss of the ledger would bring the user back."
        )
    if documents:
        with ledger.store.read() as tx:
            warnings += raw_files.remove_erased_files(tx, home)
    if scrub:
        _scrub(ledger)
    return UserErased(
        entries=len(ids), sources=sources + documents, scrubbed=scrub, warnings=tuple(warnings)
    )


def remove_users_entries(journal: Journal, ids: Sequence[int]) -> int:
    """Blank these entries and remove all that belongs to them. Return how many sources went.

    A restore calls this too, for the entries of erased users that a backup still has.
    """
    tx = journal.tx
    entries = tx.entries_by_id(ids)
    for _, entry in sorted(entries.items()):
        if entry.verified_seq:
            remove_texts_resting_on(tx, entry)
        state.change(journal, entry, "erased", status="erased")
    for statement in _ENTRY_STATEMENTS:
        tx.run(statement, ids=ids)
    for scope in {entry.scope for entry in entries.values()}:
        tx.run("delete_users_replies", start=f"{scope} ")
    # An admin's reply may quote the user too.
    tx.run("blank_teams_replies", prefix=APP_USER_PREFIX)
    journal.ledger.store.index.erase(tx, ids)
    return tx.run("blank_users_sources", ids=ids)


def _describe_nothing_found(ledger: Ledger, actor: Actor) -> str:
    """Say that nothing was erased, and tell an admin which applications have the ID."""
    advice = "check the ID"
    if actor.may_name_app:
        pattern = f"{APP_USER_PREFIX}%/{actor.own_scope.rpartition('/')[2]}"
        with ledger.store.read() as tx:
            rows = tx.rows("scopes_of_same_user", pattern=pattern)
        apps = [found[0] for (scope,) in rows if (found := split_app_user_scope(scope))]
        if calls := [f'for_user(ID, app="{app}")' if app else "for_user(ID)" for app in apps]:
            advice = f"this ID has entries under {' and '.join(calls)}"
    return f"Nothing was found for this user, so nothing was erased; {advice}."


def _record_erasures(tx: Transaction, ids: Sequence[int]) -> list[Erasure]:
    """Store and return the records by which a restore erases these entries again."""
    erasures = [
        Erasure(
            event.entry_id or 0,
            event.details["digest"],
            was_searched=True,
            is_finished=True,
            with_user=True,
        )
        for event in tx.events("proposals_of", ids=ids)
    ]
    for erasure in erasures:
        erasure_log.save_erasure(tx, erasure)
    return erasures


def _remove_documents(tx: Transaction, scope: str) -> int:
    """Remove the documents that an admin has added to a user's scope, and return how many."""
    ids = [source_id for (source_id,) in tx.rows("documents_in_scope", scope=scope)]
    documents = [source for source in read_sources(tx, ids) if source.content is not None]
    places = [place for each in documents for place in (each.content_place, each.title_place)]
    apply_cuts(tx, [(place, []) for place in places], None)
    return len(documents)


def _scrub(ledger: Ledger) -> None:
    """Clear the freed space, if this erasure or an earlier one has left text in it."""
    store = ledger.store
    try:
        with store.write() as tx:
            mark = tx.value("get_meta", name=_UNSCRUBBED)
            if mark is None:
                return
            store.index.compact(tx)
        store.scrub()
        with store.write() as tx:
            tx.run("drop_meta_with_value", name=_UNSCRUBBED, value=mark)
    except BackendError as error:
        raise BackendError(
            "The user is erased, but traces may remain in the database, which is in use or short "
            "of disk space; call erase_user again to finish."
        ) from error
