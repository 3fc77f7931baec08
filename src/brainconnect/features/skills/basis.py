"""The facts behind a skill: whether they still hold, and who may see them."""

from collections.abc import Iterable, Sequence

from brainconnect.core.ledger import by_id
from brainconnect.core.ledger.conflicts import open_by_entry
from brainconnect.core.model import times
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen, inspected, masked
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.skills.markdown import with_item_replaced
from brainconnect.features.skills.records import MISSING_FACT, Wording


def trusted(tx: Transaction, ids: Iterable[int]) -> dict[int, Entry]:
    """Those that recall would give now, as it would give them."""
    now = Selection(statuses=("promoted",), valid_at=times.now())
    return {one.entry.id: one.entry for one in by_id.shown(tx, sorted(ids), now)}


def why_not_trusted(tx: Transaction, entry: Entry) -> str:
    now = times.now()
    if entry.status != "promoted":
        return entry.status
    if entry.ended_by(now):
        return "superseded" if entry.superseded_by else "expired"
    if not entry.valid_at(now):
        return "not yet valid"
    return "disputed" if entry.id in open_by_entry(tx, [entry.id]) else "withheld"


def changes(tx: Transaction, wording: Wording) -> dict[int, str]:
    """What has become of each fact that is not as it was when the wording was made."""
    holding, found = trusted(tx, wording.basis), {}
    for entry_id, scope in wording.basis.items():
        if entry_id == MISSING_FACT:
            found[entry_id] = "missing"
        elif entry_id not in holding:
            found[entry_id] = why_not_trusted(tx, tx.entry(entry_id))
        elif holding[entry_id].scope != scope:
            found[entry_id] = "rescoped"
    return found


def scopes_behind(tx: Transaction, scope: str, wordings: Sequence[Wording]) -> set[str]:
    """A skill quotes its facts, so reading it takes the scopes that they are in now."""
    facts = tx.entries_by_id({entry_id for one in wordings for entry_id in one.basis})
    return {scope, *(fact.scope for fact in facts.values() if fact.status != "erased")}


def unsafe(tx: Transaction, wording: Wording, *, with_engines: bool = True) -> Screen | None:
    """The scan that stops a wording, if it does. A person's override of a fact holds here too."""
    body = wording.body
    for fact in tx.entries_by_id(wording.basis).values():
        if fact.overridden and (without := with_item_replaced(body, masked(fact.text), "-")):
            body = without

    def through(screen: Screen) -> Screen:
        screen.text(body)
        screen.field((wording.description, wording.allowed_tools))
        return screen

    inspection = inspected(through) if with_engines else None
    screen = through(Screen("memory_promotion", inspection=inspection))
    return screen if screen.stopped else None
