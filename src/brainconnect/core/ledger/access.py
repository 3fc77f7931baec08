"""Decides what a caller may look up and change.

Looking up something that the caller may not see gives the same error as if it did not exist, so
that the error reveals nothing.
"""

from collections.abc import Callable, Container, Sequence

from brainconnect.core.model import refs
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.document import Document
from brainconnect.core.model.entry import STATUSES, Contradiction, Entry
from brainconnect.core.model.errors import Forbidden, NotFound
from brainconnect.core.model.event import Event
from brainconnect.core.model.reports import ScopesInUse
from brainconnect.core.model.scope import ALL_SHARED, GLOBAL, covers_all_people, is_personal
from brainconnect.core.model.selection import Selection, is_others_conversation, is_owned_by
from brainconnect.core.store.base import Store
from brainconnect.core.store.transaction import Transaction, missing_entry_error


def get_entry(tx: Transaction, actor: Actor, ref: refs.Ref) -> Entry:
    """Return the entry with this reference. Raise NotFound if the caller may not access it."""
    entry = tx.entry(refs.parse_entry_id(ref))
    if not can_access(actor, entry):
        raise missing_entry_error(entry.id)
    return entry


def can_access(actor: Actor, entry: Entry) -> bool:
    """Return whether the caller may look an entry up.

    Its scope must be visible, and it must not be someone else's conversation. An entry that was
    never promoted is only for its owner and for those who may advise.
    """
    if not actor.sees(entry.scope) or is_others_conversation(entry, actor.conversation_authors):
        return False
    return actor.may("advise") or bool(entry.verified_seq) or is_owned_by(entry, actor.name)


def select_all_visible(actor: Actor) -> Selection:
    """Select every entry except those in scopes and conversations that the caller may not see.

    For an application's user it is their scope alone, so that they share no source with anyone.
    """
    return Selection(
        statuses=STATUSES,
        scopes=(actor.own_scope,) if actor.is_app_user else actor.allowed_scopes,
        conversations_of=actor.conversation_authors,
        with_withdrawn=True,
        with_quarantined=True,
    )


def get_source_id(tx: Transaction, actor: Actor, ref: refs.Ref) -> int:
    """Return the id in a source's reference. Raise NotFound if the caller may not see the source.

    A source is visible through a visible entry that cites it. To those who may advise, an added
    document is also visible through its own scope.
    """
    source_id = refs.parse_source_id(ref)
    if actor.sees_everyone:
        is_visible = tx.value("source_exists", id=source_id)
    else:
        is_visible = tx.value(
            "source_is_visible",
            select_all_visible(actor),
            id=source_id,
            is_reviewer=int(actor.may("review")),
            author=actor.name,
        )
    if not is_visible and actor.may("advise"):
        is_visible = any(
            actor.sees(document.scope)
            for document in tx.documents("documents_by_id", ids=[source_id])
        )
    if not is_visible:
        raise NotFound(f"There is no source {source_id} in this ledger; check the reference.")
    return source_id


def get_document(tx: Transaction, actor: Actor, ref: refs.Ref) -> Document:
    """Return the added source with this reference. Raise NotFound if its scope is not visible."""
    source_id = refs.parse_source_id(ref)
    for document in tx.documents("documents_by_id", ids=[source_id]):
        if actor.sees(document.scope):
            return document
    raise NotFound(
        f"There is no added source {source_id}; see `brainconnect source list`. A capture or an "
        "imported file is a proposal already, and is not extracted."
    )


def get_contradiction(tx: Transaction, actor: Actor, ref: refs.Ref) -> Contradiction:
    """Return the contradiction with this reference. Raise NotFound if a side is not visible."""
    number = refs.parse_contradiction_id(ref)
    stored = tx.contradictions("contradiction_by_id", id=number)
    visible = filter_contradictions(tx, actor, stored)
    if not visible:
        raise NotFound(
            f"There is no contradiction {number}; see `brainconnect contradiction list`."
        )
    return visible[0]


def list_contradictions(
    tx: Transaction, actor: Actor, statuses: Sequence[str], named: Container[str] = ()
) -> list[Contradiction]:
    """Return the contradictions whose sides are in the caller's lists, or in `named` scopes."""
    stored = tx.contradictions("contradictions_by_status", statuses=statuses)
    return _keep_within(tx, stored, lambda scope: actor.lists(scope) or scope in named)


def filter_contradictions(
    tx: Transaction, actor: Actor, contradictions: list[Contradiction]
) -> list[Contradiction]:
    """Return the contradictions of which the caller may see both sides."""
    if actor.sees_everyone or not contradictions:
        return contradictions
    return _keep_within(tx, contradictions, actor.sees)


def _keep_within(
    tx: Transaction, contradictions: list[Contradiction], is_wanted: Callable[[str], bool]
) -> list[Contradiction]:
    sides = tx.entries_by_id(
        {side for pair in contradictions for side in (pair.claim_a, pair.claim_b)}
    )
    visible_ids = {entry_id for entry_id, side in sides.items() if is_wanted(side.scope)}
    return [pair for pair in contradictions if {pair.claim_a, pair.claim_b} <= visible_ids]


def scope_parameters(scopes: tuple[str, ...] | None) -> dict[str, object]:
    """Return the parameters that `{within COLUMN}` needs in an SQL statement. None is any scope."""
    named = scopes or ()
    return {
        "everywhere": int(covers_all_people(scopes)),
        "app_users": int(scopes is None),
        "all_shared": int(ALL_SHARED in named),
        "scopes": named,
    }


def can_see_entry_scope(tx: Transaction, actor: Actor, entry_id: int) -> bool:
    """Return whether the entry with this id is in a scope that the caller may see."""
    return actor.sees_everyone or actor.sees(tx.entry(entry_id).scope)


def get_visible_note(tx: Transaction, actor: Actor, event: Event) -> str | None:
    """Return an event's note, or None if it is about an entry that the caller may not see."""
    if actor.sees_everyone or not event.note:
        return event.note
    successor_id = event.details.get("after", {}).get("superseded_by")
    ids = [event.subject, successor_id, *refs.find_mentioned_ids(event.note)]
    entries = tx.entries_by_id(filter(None, ids))
    if all(actor.sees(entry.scope) for entry in entries.values()):
        return event.note
    return None


def hide_private_note(tx: Transaction, actor: Actor, event: Event) -> Event:
    """Return an event without its note, if `get_visible_note` keeps that from the caller."""
    return event._replace(note=get_visible_note(tx, actor, event))


def require_visible_scope(actor: Actor, entry: Entry) -> None:
    """Raise Forbidden, without naming the entry, if the caller may not see its scope."""
    if not actor.sees(entry.scope):
        raise Forbidden("This touches an entry in a scope that is out of your reach; ask an admin.")


def require_own_scope(actor: Actor, scope: str | None) -> None:
    """Raise Forbidden if an application's user would write anywhere but in their own scope."""
    if actor.is_app_user and scope != actor.own_scope:
        raise Forbidden(
            "The view of a user writes only to that user's own memory; name no other scope, "
            "and no shared entry."
        )


def require_may_change(actor: Actor, *states: Entry) -> None:
    """Raise Forbidden unless the caller's token covers each of these states of an entry.

    Pass the entry both as it is and as it will be.
    """
    for entry in states:
        require_own_scope(actor, entry.scope)
        require_visible_scope(actor, entry)
        if entry.status in ("promoted", "superseded") and not actor.may_change(entry.scope):
            raise _needs_global_error(actor)


def require_may_resolve(tx: Transaction, actor: Actor, contradiction: Contradiction) -> None:
    """Raise Forbidden unless the caller may resolve or reopen this contradiction.

    The caller must be able to see both entries, and to change at least one.
    """
    sides = [tx.entry(side) for side in (contradiction.claim_a, contradiction.claim_b)]
    for side in sides:
        require_visible_scope(actor, side)
    if not any(actor.may_change(side.scope) for side in sides):
        raise _needs_global_error(actor)


def require_may_dispute(actor: Actor, fact: Entry) -> None:
    """Raise Forbidden unless the caller may open a contradiction with this fact.

    A contradiction makes a global fact untrusted for every team, so one team cannot open it.
    """
    if fact.scope == GLOBAL and not actor.may_change(GLOBAL):
        raise Forbidden(
            f"That would contradict {fact.ref}, which every team recalls; keep both, as your "
            "scope's exception, or ask a reviewer whose token lists global."
        )


def list_shared_scopes(tx: Transaction, actor: Actor) -> list[str]:
    """Return the visible scopes that have entries, without the personal ones."""
    return [scope for (scope,) in tx.rows("shared_scopes_in_use") if actor.sees(scope)]


def match_scopes_in_use(tx: Transaction, actor: Actor, wanted: Sequence[str]) -> list[str]:
    """Return the stored spellings of those wanted scopes that hold anything, in the order given.

    Letter case is ignored, and an exact match comes first. A scope that the caller's token lists
    counts even while it is empty, since that is the spelling to use. Personal scopes are left out.
    """
    attached = (scope for (scope,) in tx.rows("scopes_of_attachments"))
    known = {*list_shared_scopes(tx, actor), *actor.scopes, *filter(actor.sees, attached)}
    matches: list[str] = []
    for name in wanted:
        spellings = [spelling for spelling in known if spelling.casefold() == name.casefold()]
        matches += sorted(spellings, key=lambda spelling: (spelling != name, spelling))
    return [scope for scope in dict.fromkeys(matches) if not is_personal(scope)]


def find_scopes_in_use(store: Store, actor: Actor, wanted: Sequence[str]) -> ScopesInUse:
    """Return which of the wanted scopes hold anything, and which the caller may not see."""
    with store.read() as tx:
        in_use = match_scopes_in_use(tx, actor, wanted)
    refused = (scope for scope in wanted if not actor.sees(scope))
    return ScopesInUse(held=tuple(in_use), out_of_reach=tuple(refused))


def _needs_global_error(actor: Actor) -> Forbidden:
    return Forbidden(
        "Every team recalls the global scope, so changing what is trusted there takes a token "
        f"that lists global; promote into {actor.scopes[0]} instead, or ask a reviewer "
        "who has it."
    )
