"""The safety scan that an entry must pass to be promoted, and a person's override of it."""

from collections.abc import Callable

from brainconnect.core.ledger import (
    state,
)
from brainconnect.core.ledger.journal import Journal, Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import (
    Entry,
)
from brainconnect.core.model.errors import (
    Forbidden,
    InvalidRequest,
    SafetyRefused,
)
from brainconnect.core.safety.screen import Screen, run_optional_engines
from brainconnect.core.store.transaction import Transaction


def scan_before_promotion(
    ledger: Ledger, actor: Actor, ids: Callable[[Transaction], list[int]]
) -> None:
    """Run the optional engines over entries about to be promoted, together and with no lock held.

    The operation remembers the results, so `promote` then scans only what has changed since.
    """

    def screen_entries(screen: Screen) -> None:
        with ledger.store.read() as tx:
            entries = tx.entries_by_id(ids(tx))
            citations = tx.citations(list(entries))
        for entry in entries.values():
            if entry.status in ("pending", "archived") and actor.sees(entry.scope):
                screen.entry(entry, citations[entry.id])

    run_optional_engines(screen_entries)


def pass_safety_check(journal: Journal, entry: Entry, override_reason: str | None) -> Entry:
    """Scan an entry that is being promoted, and raise SafetyRefused if it is blocked.

    With an `override_reason`, record the override instead, and return the changed entry.
    """
    screen = _scan_for_promotion(journal, entry)
    is_blocked = screen.withholds(entry)
    if override_reason is None:
        if is_blocked:
            raise SafetyRefused(_explain_block(entry, screen), screen.report)
        return entry
    require_console(journal.actor)
    if not is_blocked:
        raise InvalidRequest(f"Nothing blocks {entry.ref}; promote it without the override.")
    return state.change(journal, entry, "safety_overridden", note=override_reason, overridden=True)


def refuse_unsafe_wording(journal: Journal, fact: Entry, successor: Entry) -> None:
    """Raise SafetyRefused if a fact's new wording is blocked, naming only the fact.

    The refusal rolls the successor back, so there is nothing left to reject or override.
    """
    screen = _scan_for_promotion(journal, successor)
    if screen.withholds(successor):
        causes = screen.blocking_findings
        reason = causes[0].message if causes else "It could not be scanned"
        raise SafetyRefused(
            f"The safety scan stopped the new wording ({reason[0].lower()}{reason[1:]}), so "
            f"{fact.ref} is unchanged; word it differently.",
            screen.report,
        )


def require_console(actor: Actor) -> None:
    """Raise Forbidden unless the caller is a person at the ledger's own command line."""
    if not actor.at_console:
        where = " of the server's host" if actor.is_remote else ""
        raise Forbidden(f"Only a person at the command line{where} can override a safety finding.")


def _scan_for_promotion(journal: Journal, entry: Entry) -> Screen:
    citations = journal.tx.citations([entry.id])[entry.id]
    inspection = run_optional_engines(lambda screen: screen.entry(entry, citations))
    screen = Screen("memory_promotion", inspection=inspection)
    screen.entry(entry, citations)
    return screen


def _explain_block(entry: Entry, screen: Screen) -> str:
    override = f"`brainconnect promote {entry.id} --safety-override --override-reason WHY`"
    causes = screen.blocking_findings
    if not causes:
        return (
            f"{entry.ref} is quarantined (it was unsafe at capture, or could not be scanned); "
            f"reject it, or run {override}."
        )
    reason = causes[0].message
    if all(cause.kind == "scanner_error" for cause in causes) and not entry.quarantined:
        return (
            f"{entry.ref} was not promoted. {reason}. See `brainconnect doctor`, or run {override}."
        )
    reason = reason[0].lower() + reason[1:]
    return f"{entry.ref} is quarantined ({reason}); reject it, or run {override}."
