"""Finds out which scopes a ledger has, beyond those that a call asked about."""

from collections.abc import Sequence

from brainconnect.core.model.actor import Actor
from brainconnect.core.model.reports import ScopesInUse
from brainconnect.core.model.scope import is_personal
from brainconnect.core.store.base import Store
from brainconnect.core.store.transaction import Transaction


def shared(tx: Transaction, actor: Actor) -> list[str]:
    """The scopes with entries that the caller may see, without the personal ones."""
    return [scope for (scope,) in tx.rows("shared_scopes_in_use") if actor.sees(scope)]


def in_use(tx: Transaction, actor: Actor, wanted: Sequence[str]) -> list[str]:
    """Those of the wanted scopes that hold anything, in any letter case, in the order given.

    One that the caller's token lists counts even while it is empty: it is the spelling to use.
    """
    attached = (scope for (scope,) in tx.rows("scopes_of_attachments"))
    known = {*shared(tx, actor), *actor.scopes, *filter(actor.sees, attached)}
    found: list[str] = []
    for name in wanted:
        spellings = [one for one in known if one.casefold() == name.casefold()]
        found += sorted(spellings, key=lambda one: (one != name, one))
    return [scope for scope in dict.fromkeys(found) if not is_personal(scope)]


def find_in_use(store: Store, actor: Actor, wanted: Sequence[str]) -> ScopesInUse:
    """Return which of the wanted scopes hold anything, and which the caller may not see."""
    with store.read() as tx:
        held = in_use(tx, actor, wanted)
    refused = (scope for scope in wanted if not actor.sees(scope))
    return ScopesInUse(held=tuple(held), out_of_reach=tuple(refused))
