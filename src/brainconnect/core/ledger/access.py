"""What a caller may look up and change. What it may not see is refused as if not there."""

from collections.abc import Sequence

from brainconnect.core.model import refs
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.document import Document
from brainconnect.core.model.entry import STATUSES, Contradiction, Entry
from brainconnect.core.model.errors import Forbidden, NotFound
from brainconnect.core.model.event import Event
from brainconnect.core.model.reports import ScopesInUse
from brainconnect.core.model.scope import ALL_SHARED, GLOBAL, is_personal
from brainconnect.core.model.selection import Selection, is_others_conversation, is_owned_by
from brainconnect.core.store.base import Store
from brainconnect.core.store.transaction import Transaction, missing_entry_error


def get_entry(tx: Transaction, actor: Actor, ref: refs.Ref) -> Entry:
    found = tx.entry(refs.parse_entry_id(ref))
    if not can_access(actor, found):
        raise missing_entry_error(found.id)
    return found


def can_access(actor: Actor, entry: Entry) -> bool:
    if not actor.sees(entry.scope) or is_others_conversation(entry, actor.conversation_authors):
        return False
    return actor.may("advise") or bool(entry.verified_seq) or is_owned_by(entry, actor.name)


def select_all_visible(actor: Actor) -> Selection:
    """All entries but those of scopes and conversations that are closed to the caller."""
    return Selection(
        statuses=STATUSES,
        scopes=actor.visible_scopes,
        conversations_of=actor.conversation_authors,
        with_withdrawn=True,
        with_quarantined=True,
    )


def get_source_id(tx: Transaction, actor: Actor, ref: refs.Ref) -> int:
    """A source is within reach through an entry that cites it, or by its own scope."""
    source_id = refs.parse_source_id(ref)
    if actor.sees_everyone:
        found = tx.value("source_exists", id=source_id)
    else:
        found = tx.value(
            "source_is_visible",
            select_all_visible(actor),
            id=source_id,
            is_reviewer=int(actor.may("review")),
            author=actor.name,
        )
    if not found and actor.may("advise"):
        found = any(
            actor.sees(one.scope) for one in tx.documents("documents_by_id", ids=[source_id])
        )
    if not found:
        raise NotFound(f"There is no source {source_id} in this ledger; check the reference.")
    return source_id


def get_document(tx: Transaction, actor: Actor, ref: refs.Ref) -> Document:
    source_id = refs.parse_source_id(ref)
    for found in tx.documents("documents_by_id", ids=[source_id]):
        if actor.sees(found.scope):
            return found
    raise NotFound(
        f"There is no added source {source_id}; see `brainconnect source list`. A capture or an "
        "imported file is a proposal already, and is not extracted."
    )


def get_contradiction(tx: Transaction, actor: Actor, ref: refs.Ref) -> Contradiction:
    number = refs.parse_contradiction_id(ref)
    for found in filter_contradictions(
        tx, actor, tx.contradictions("contradiction_by_id", id=number)
    ):
        return found
    raise NotFound(f"There is no contradiction {number}; see `brainconnect contradiction list`.")


def filter_contradictions(
    tx: Transaction, actor: Actor, found: list[Contradiction]
) -> list[Contradiction]:
    """Those of which the caller may see both sides."""
    if actor.sees_everyone or not found:
        return found
    sides = tx.entries_by_id({side for one in found for side in (one.claim_a, one.claim_b)})
    seen = {entry_id for entry_id, side in sides.items() if actor.sees(side.scope)}
    return [one for one in found if {one.claim_a, one.claim_b} <= seen]


def scope_parameters(scopes: tuple[str, ...] | None) -> dict[str, object]:
    """The parameters of `{within COLUMN}` in a statement."""
    named = scopes or ()
    return {
        "everywhere": int(scopes is None),
        "all_shared": int(ALL_SHARED in named),
        "scopes": named,
    }


def can_see_entry_scope(tx: Transaction, actor: Actor, entry_id: int) -> bool:
    return actor.sees_everyone or actor.sees(tx.entry(entry_id).scope)


def get_visible_note(tx: Transaction, actor: Actor, event: Event) -> str | None:
    """An event's note, unless it was written about an entry that the caller may not see."""
    if actor.sees_everyone or not event.note:
        return event.note
    about = [event.subject, event.details.get("after", {}).get("superseded_by")]
    named = tx.entries_by_id(filter(None, [*about, *refs.find_mentioned_ids(event.note)]))
    return event.note if all(actor.sees(one.scope) for one in named.values()) else None


def require_visible_scope(actor: Actor, entry: Entry) -> None:
    if not actor.sees(entry.scope):
        raise Forbidden("This touches an entry in a scope that is out of your reach; ask an admin.")


def require_may_change(actor: Actor, *states: Entry) -> None:
    """Refuse a change from or to a state that the reviewer's token does not cover."""
    for entry in states:
        require_visible_scope(actor, entry)
        if entry.status in ("promoted", "superseded") and not actor.may_change(entry.scope):
            raise _needs_global(actor)


def require_may_resolve(tx: Transaction, actor: Actor, contradiction: Contradiction) -> None:
    """Settling a contradiction, or reopening it, takes sight of both sides and charge of one."""
    sides = [tx.entry(side) for side in (contradiction.claim_a, contradiction.claim_b)]
    for side in sides:
        require_visible_scope(actor, side)
    if not any(actor.may_change(side.scope) for side in sides):
        raise _needs_global(actor)


def require_may_dispute(actor: Actor, fact: Entry) -> None:
    """A contradiction takes a global fact from every team, so one team cannot open it."""
    if fact.scope == GLOBAL and not actor.may_change(GLOBAL):
        raise Forbidden(
            f"That would contradict {fact.ref}, which every team recalls; keep both, as your "
            "scope's exception, or ask a reviewer whose token lists global."
        )


def _needs_global(actor: Actor) -> Forbidden:
    return Forbidden(
        "Every team recalls the global scope, so changing what is trusted there takes a token "
        f"that lists global; promote into {actor.scopes[0]} instead, or ask a reviewer "
        "who has it."
    )


def list_shared_scopes(tx: Transaction, actor: Actor) -> list[str]:
    """The scopes with entries that the caller may see, without the personal ones."""
    return [scope for (scope,) in tx.rows("shared_scopes_in_use") if actor.sees(scope)]


def match_scopes_in_use(tx: Transaction, actor: Actor, wanted: Sequence[str]) -> list[str]:
    """Those of the wanted scopes that hold anything, in any letter case, in the order given.

    One that the caller's token lists counts even while it is empty: it is the spelling to use.
    """
    attached = (scope for (scope,) in tx.rows("scopes_of_attachments"))
    known = {*list_shared_scopes(tx, actor), *actor.scopes, *filter(actor.sees, attached)}
    found: list[str] = []
    for name in wanted:
        spellings = [one for one in known if one.casefold() == name.casefold()]
        found += sorted(spellings, key=lambda one: (one != name, one))
    return [scope for scope in dict.fromkeys(found) if not is_personal(scope)]


def find_scopes_in_use(store: Store, actor: Actor, wanted: Sequence[str]) -> ScopesInUse:
    """Return which of the wanted scopes hold anything, and which the caller may not see."""
    with store.read() as tx:
        held = match_scopes_in_use(tx, actor, wanted)
    refused = (scope for scope in wanted if not actor.sees(scope))
    return ScopesInUse(held=tuple(held), out_of_reach=tuple(refused))
