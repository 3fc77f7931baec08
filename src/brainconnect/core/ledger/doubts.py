"""Works out every reason that the ledger has to doubt a trusted fact.

`visibility` attaches them to each entry that it lets through, so every path can show them. They
quote a newer trusted fact, but never a report or a proposal, which nobody has reviewed. Only a
checkout can tell that a fact is stale, and `mark_stale` adds that on the caller's machine.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from brainconnect.core.ledger import access
from brainconnect.core.ledger.rival_doubts import describe_rivals
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.results import CHALLENGED, STALE_PREFIX
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.times import format_day
from brainconnect.core.store.transaction import Transaction

_REPLACEMENT_WAITS = "a replacement waits for review"

Result = TypeVar("Result", bound=Any)


def find_doubts(
    tx: Transaction, entries: Sequence[Entry], selection: Selection
) -> dict[int, tuple[str, ...]]:
    """Return a phrase for each doubt about these entries, by id, with its rivals last.

    A proposal counts only if it is in the selection's scopes.
    """
    doubts = describe_rivals(tx, entries, selection)
    ids = [entry.id for entry in entries if entry.status == "promoted"]
    if not ids:
        return doubts
    for entry_id, phrases in describe_objections(tx, ids, selection.scopes).items():
        doubts[entry_id] = (*phrases, *doubts.get(entry_id, ()))
    return doubts


def describe_objections(
    tx: Transaction, ids: Sequence[int], scopes: tuple[str, ...] | None
) -> dict[int, tuple[str, ...]]:
    """Return, by id, the doubts that come from reports, and from proposals in these scopes."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for entry_id, cause, at in tx.rows("doubts_about", ids=ids, **access.scope_parameters(scopes)):
        found[entry_id][cause] = at
    return {entry_id: _describe(causes) for entry_id, causes in found.items()}


def mark_stale(result: Result, reason: str | None) -> Result:
    """Return a result record with the doubt that its code or file has changed, if there is one."""
    if not reason:
        return result
    flags = {"stale": True, "stale_reason": reason} if hasattr(result, "stale") else {}
    marked: Result = replace(result, doubts=(STALE_PREFIX + reason, *result.doubts), **flags)
    return marked


def _describe(causes: dict[str, str]) -> tuple[str, ...]:
    """Return the phrases for what `doubts_about` found. Of the reports, only the graver is told."""
    phrases = []
    if verdict := next((each for each in ("wrong", "stale") if each in causes), None):
        phrases.append(f"reported {verdict} on {format_day(causes[verdict])}")
    if "replacement" in causes:
        phrases.append(_REPLACEMENT_WAITS)
    if "challenge" in causes:
        phrases.append(CHALLENGED)
    return tuple(phrases)
