"""Finds the ids of the entries that a `FactFilter` picks. It shows none: `visibility` does that."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

from brainconnect.core.ledger.conflicts import find_open_contradictions
from brainconnect.core.ledger.doubts import find_doubts
from brainconnect.core.ledger.undo import DISCARD_NOTES
from brainconnect.core.model import text, times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import KINDS, STATEMENT_KINDS, Status
from brainconnect.core.model.rivals import is_doubted
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.statements import find_statement
from brainconnect.core.store.transaction import Row, Transaction
from brainconnect.features.browsing.records import FactFilter

SORTS = ("newest", "oldest", "most_used", "least_used")
_DEFAULT_STATUSES: tuple[Status, ...] = ("promoted", "superseded", "archived")
_STATUS_OF_STATE: dict[str, Status] = {
    "trusted": "promoted",
    "doubted": "promoted",
    "superseded": "superseded",
    "expired": "promoted",
    "archived": "archived",
    "waiting": "pending",
}


def select_browsable(actor: Actor) -> Selection:
    """Select the reviewed and archived entries in the caller's scopes, and their own proposals."""
    return Selection(
        statuses=(*_DEFAULT_STATUSES, "pending"),
        scopes=actor.visible_scopes,
        pending_author=actor.name,
        conversations_of=actor.conversation_authors,
    )


class Matches:
    """The entries that a filter picks for one caller, in one transaction."""

    def __init__(self, tx: Transaction, actor: Actor, where: FactFilter) -> None:
        self._tx = tx
        self._selection = _narrow(actor, where)
        self._values: dict[str, Any] = {
            "source": text.parse_label(where.source, "source"),
            "proposal_kinds": STATEMENT_KINDS if actor.may("review") else (),
            "discard_notes": tuple(DISCARD_NOTES.values()),
            "without_ids": (),
            "ended_by": None,
        }
        if where.state:
            self._narrow_to_state(actor, text.parse_choice(where.state, "state", _STATUS_OF_STATE))

    def rows(self, statement: str, **values: Any) -> list[Row]:
        """Run a named statement, in which the table `browsed` has the matching entries."""
        sql = f"WITH browsed AS ({find_statement('browsed')}) {find_statement(statement)}"
        return self._tx.select(sql, self._selection, **self._values, **values)

    def count_by_status(self) -> dict[str, int]:
        """Return how many entries of each status match."""
        return dict(self.rows("browsed_statuses"))

    def keep_statuses(self, statuses: Container[str]) -> int:
        """Drop the matches that have any other status, and return how many are left."""
        kept = tuple(status for status in self._selection.statuses if status in statuses)
        self._selection = replace(self._selection, statuses=kept)
        return sum(self.count_by_status().values()) if kept else 0

    def list_ids(self, sort: str, limit: int, offset: int = 0) -> list[int]:
        """Return some of the matching ids, in the order that one of `SORTS` names."""
        return [row[0] for row in self.rows(f"browsed_{sort}", limit=limit, offset=offset)]

    def _narrow_to_state(self, actor: Actor, state: str) -> None:
        self._selection = replace(self._selection, statuses=(_STATUS_OF_STATE[state],))
        if state == "expired":
            self._values["ended_by"] = times.now()
        elif state == "waiting":
            # A conversation is pending too, but waits for nobody.
            kinds = self._selection.kinds or STATEMENT_KINDS
            statements = tuple(kind for kind in kinds if kind in STATEMENT_KINDS)
            # A quarantined proposal is never shown, but its author is told that it is held back.
            self._selection = replace(self._selection, kinds=statements, with_quarantined=True)
        elif state in ("trusted", "doubted"):
            self._selection = replace(self._selection, valid_at=times.now())
            doubted_ids = self._find_doubted_ids(actor)
            if state == "trusted":
                self._values["without_ids"] = doubted_ids
            else:
                self._selection = replace(self._selection, only_ids=doubted_ids)

    def _find_doubted_ids(self, actor: Actor) -> tuple[int, ...]:
        """Return the selected entries that are disputed, or that a page would show as doubted."""
        tx = self._tx
        suspected = {row[0] for row in (*tx.rows("maybe_doubted"), *tx.rows("maybe_disputed"))}
        entries = tx.admitted_entries(suspected, self._selection)
        doubts = find_doubts(tx, list(entries.values()), select_browsable(actor))
        doubted = [key for key, each in doubts.items() if is_doubted(each)]
        return tuple({*doubted, *find_open_contradictions(tx, list(entries))})


def _narrow(actor: Actor, where: FactFilter) -> Selection:
    """Return the selection for those parts of a filter that a `Selection` has fields for."""
    selection = replace(select_browsable(actor), statuses=_DEFAULT_STATUSES)
    if where.scope:
        selection = replace(selection, scopes=(actor.require_scope(parse_scope(where.scope)),))
    if where.kind:
        selection = replace(selection, kinds=(text.parse_choice(where.kind, "kind", KINDS),))
    if tag := text.parse_label(where.tag, "tag"):
        selection = replace(selection, tags=(tag,))
    if author := text.parse_label(where.author, "author"):
        selection = replace(selection, authors=(author,))
    return selection
