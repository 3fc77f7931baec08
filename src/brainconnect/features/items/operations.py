"""Puts, gets, deletes and finds the items in the caller's own `user:` scope."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from brainconnect.core.ledger import feedback, propose
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.visibility import filter_visible
from brainconnect.core.model import limits
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import Forbidden, InvalidRequest
from brainconnect.core.model.long_queries import cut_query
from brainconnect.core.model.scope import APP_USER_PREFIX
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.arguments import Many, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.ranking import Ranked, without_scores
from brainconnect.core.store.transaction import Row, Transaction
from brainconnect.features.items import entry_format
from brainconnect.features.items.entry_format import (
    KIND,
    UNSEARCHED_TAG,
    check_names,
    make_item_drafts,
)
from brainconnect.features.items.filters import compile_filter
from brainconnect.features.items.records import StoredItem

_CLIENT = "items"


@operation("propose", "writes")
def put_item(
    session: Session,
    namespace: Many[str],
    key: str,
    value: Mapping[str, Any],
    *,
    searchable: bool = True,
) -> bool:
    """Store a JSON object under a namespace and a key, and return whether the scan changed it.

    It takes the place of any other value, and is untrusted until promoted. The safety scan masks a
    secret, and puts a notice in place of a text that it quarantines. Unless it is `searchable`, no
    query of `find_items` ranks it.
    """
    labels, [key] = check_names(as_list(namespace)), check_names([key])
    scope = session.actor.own_scope
    draft, quarantined = make_item_drafts(labels, key, value, scope, searchable=searchable)
    with session.ledger.writing(session.actor) as journal:
        if quarantined:
            _submit(journal, quarantined)
        current = _find_current(journal.tx, scope, labels, key)
        if not (current and entry_format.is_unchanged(current, draft)):
            _add_version(journal, draft, current)
    return bool(quarantined or (draft.safety and draft.safety.redacted))


@operation("propose", "writes")
def delete_item(session: Session, namespace: Many[str], key: str) -> None:
    """Take an item back, if there is one. Its text stays in the ledger until it is erased."""
    labels, [key] = check_names(as_list(namespace)), check_names([key])
    scope = session.actor.own_scope
    with session.ledger.writing(session.actor) as journal:
        if current := _find_current(journal.tx, scope, labels, key):
            empty = make_item_drafts(labels, key, {}, scope, searchable=False).item
            feedback.retract(journal, _add_version(journal, empty, current), "deleted")


@operation("read", "reads")
def get_item(session: Session, namespace: Many[str], key: str) -> StoredItem | None:
    """Get the item with this namespace and key, or nothing."""
    labels, [key] = check_names(as_list(namespace)), check_names([key])
    with session.ledger.store.read() as tx:
        current = _find_current(tx, session.actor.own_scope, labels, key)
        offered = without_scores([current.id] if current else [])
        items = _read_items(tx, offered, _select_items(session, labels, all_users=False))
    make_recall_logger(session, _CLIENT)(item.id for item in items)
    return items[0] if items else None


@operation("read", "reads")
def find_items(
    session: Session,
    prefix: Many[str] | None = None,
    *,
    query: str | None = None,
    where: Mapping[str, Any] | None = None,
    limit: int = 10,
    offset: int = 0,
    all_users: bool = False,
) -> list[StoredItem]:
    """List the items whose namespace starts with `prefix`, in the order of their last change.

    Those that match a `query` come first, with a score. `where` has fields that a value must have,
    each a value or as in `{"$gte": 4}`. `all_users` takes every user of `for_user` instead.
    """
    require_count(limit, "limit", None)
    if type(offset) is not int or offset < 0:
        raise InvalidRequest("The offset must be a whole number, 0 or more.")
    selection = _select_items(session, check_names(as_list(prefix)), all_users=all_users)
    searcher = session.ledger.searcher
    words = mask_secrets(cut_query(query or ""))
    prepared = searcher.prepare(words, "hybrid") if words else None

    with session.ledger.store.read() as tx:
        if where:
            matches = compile_filter(where)
            rows = _list_current(tx, selection, with_data=True)
            ids = [row[0] for row in rows if matches(json.loads(row[2]).get("value"))]
        else:
            ids = [row[0] for row in _list_current(tx, selection)]
        ranked: list[Ranked] = []
        if prepared and ids:
            searched = replace(selection, only_ids=tuple(ids), without_tags=(UNSEARCHED_TAG,))
            prepared = searcher.check_query(tx, prepared)
            ranked = searcher.rank(tx, prepared, searched, min(offset + limit, len(ids)))
        offered = _put_ranked_first(ranked, ids)
        items: list[StoredItem] = []
        remaining = islice(offered, min(offset, len(ids)), None)
        while page := list(islice(remaining, min(limit - len(items), limits.RESULTS))):
            items += _read_items(tx, page, selection)
    make_recall_logger(session, _CLIENT)(item.id for item in items)
    return items


@operation("read", "reads")
def item_namespaces(
    session: Session, prefix: Many[str] | None = None, *, all_users: bool = False
) -> list[tuple[str, ...]]:
    """List the namespaces that start with `prefix` and hold an item, in order."""
    selection = _select_items(session, check_names(as_list(prefix)), all_users=all_users)
    with session.ledger.store.read() as tx:
        # The items of a namespace have the same tags, so one of them tells its name.
        id_by_tags = {tags: entry_id for entry_id, tags, _ in _list_current(tx, selection)}
        items = _read_items(tx, without_scores(id_by_tags.values()), selection)
    return sorted({item.namespace for item in items})


def _find_current(tx: Transaction, scope: str, labels: Sequence[str], key: str) -> Entry | None:
    entry_key = entry_format.make_entry_key(labels, key)
    newest_id = tx.value("newest_item_version", scope=scope, kind=KIND, key=entry_key)
    newest = tx.entry(newest_id) if newest_id else None
    return None if newest is None or feedback.find_retraction(tx, newest) else newest


def _add_version(journal: Journal, draft: Draft, current: Entry | None) -> Entry:
    """Propose an item's next version, and take back the current one or ask to archive it."""
    if current:
        created = {"created": current.data.get("created", current.recorded_at)}
        draft = replace(draft, fields={**draft.fields, "data": draft.fields["data"] | created})
    entry = _submit(journal, draft)
    if current and current.status == "promoted":
        feedback.retract(journal, current, "The application has changed or deleted the item.")
    elif current:
        feedback.retract_for_successor(journal, current, entry)
    return entry


def _submit(journal: Journal, draft: Draft) -> Entry:
    source = propose.own_words_source(journal, draft, f"session/{_CLIENT}")
    return propose.submit(journal, draft, [source]).entry


def _select_items(session: Session, prefix: Sequence[str], *, all_users: bool) -> Selection:
    """Select every version of the items under a prefix. `_list_current` keeps the current ones."""
    actor = session.actor
    if all_users and (actor.is_one_user or (actor.is_remote and not actor.sees_everyone)):
        raise Forbidden("Reading all users' items needs an admin's token; ask for one user's.")
    return Selection(
        statuses=("pending", "promoted"),
        scopes=None if all_users else (actor.own_scope,),
        kinds=(KIND,),
        tags=(entry_format.make_prefix_tag(prefix),),
        with_withdrawn=True,
    )


def _list_current(tx: Transaction, selection: Selection, *, with_data: bool = False) -> list[Row]:
    """Return each current item's id and tags, and if asked its data."""
    scope_start = "" if selection.scopes else f"{APP_USER_PREFIX}/"
    return tx.rows("current_items", selection, scope_start=scope_start, with_data=int(with_data))


def _put_ranked_first(ranked: list[Ranked], ids: Iterable[int]) -> Iterator[Ranked]:
    yield from ranked
    ranked_ids = {each.id for each in ranked}
    yield from (Ranked(entry_id, {}) for entry_id in ids if entry_id not in ranked_ids)


def _read_items(tx: Transaction, offered: list[Ranked], selection: Selection) -> list[StoredItem]:
    shown = filter_visible(tx, offered, selection, len(offered), with_disputed=True).shown
    return [item for item in map(entry_format.read_item, shown) if item]
