"""`Transaction`, which runs named SQL statements and turns their rows into records."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from brainconnect.core.model.document import Document, DraftLink
from brainconnect.core.model.entry import STATE_FIELDS, Citation, Contradiction, Entry
from brainconnect.core.model.errors import NotFound, StateConflict
from brainconnect.core.model.event import Event
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.conditions import selection_sql
from brainconnect.core.store.statements import (
    ENTRY_COLUMNS,
    FLAG_COLUMNS,
    LIST_COLUMNS,
    MAPPING_COLUMNS,
    find_statement,
)

Row = tuple[Any, ...]
# A value for `LIMIT` that both databases accept, and that no ledger reaches.
NO_LIMIT = 2**31 - 1
_PAGE_SIZE = 2_000


class Transaction(ABC):
    """One consistent view of the ledger. A driver supplies the abstract methods.

    Where a method takes a `name`, it is that of a statement in a `.sql` file (see `statements.py`),
    and the keyword arguments are the statement's parameters.
    """

    @abstractmethod
    def query(self, sql: str, parameters: dict[str, Any]) -> list[Row]:
        """Run SQL and return its rows."""

    @abstractmethod
    def changed_rows(self) -> int:
        """Return how many rows the last statement changed."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[dict[str, Any]]) -> None:
        """Run SQL once for each set of parameters. It cannot use `IN :name`."""

    @abstractmethod
    def columns(self, table: str) -> list[str]:
        """Return the names of a table's columns."""

    @abstractmethod
    def stream(self, table: str, columns: Sequence[str]) -> Iterator[Row]:
        """Yield a whole table's rows, in no order, without holding them all in memory."""

    @abstractmethod
    def load(self, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
        """Add many rows, which may refer to each other in any order."""

    @abstractmethod
    def run_exclusively(self, sql: str) -> None:
        """Run SQL that needs its tables to itself, without holding up their readers."""

    @abstractmethod
    def refresh_statistics(self) -> None:
        """Tell the query planner that the tables have changed a great deal."""

    def select(self, sql: str, selection: Selection | None = None, /, **values: Any) -> list[Row]:
        """Run SQL, with `{selection}` replaced by the filter's condition, and return its rows."""
        if selection is not None:
            condition, parameters = selection_sql(selection)
            sql = sql.replace("{selection}", condition)
            values = parameters | values
        return self.query(sql, values)

    def rows(self, name: str, selection: Selection | None = None, /, **values: Any) -> list[Row]:
        """Run a named statement, and return its rows."""
        return self.select(find_statement(name), selection, **values)

    def value(self, name: str, selection: Selection | None = None, /, **values: Any) -> Any:
        """Run a named statement, and return the first column of its first row, or None."""
        rows = self.rows(name, selection, **values)
        return rows[0][0] if rows else None

    def run(self, name: str, /, **values: Any) -> int:
        """Run a named statement, and return how many rows it changed."""
        self.rows(name, **values)
        return self.changed_rows()

    def run_many(self, name: str, rows: Iterable[dict[str, Any]]) -> None:
        """Run a named statement once for each set of parameters."""
        self.execute_many(find_statement(name), rows)

    def entries(
        self, name: str, selection: Selection | None = None, /, **values: Any
    ) -> list[Entry]:
        """Run a named statement that selects `{entry}`, and return the entries."""
        return [_row_to_entry(row) for row in self.rows(name, selection, **values)]

    def entries_by_id(self, ids: Iterable[int]) -> dict[int, Entry]:
        """Return those of these entries that exist, whoever may see them."""
        ids = list(ids)
        if not ids:
            return {}
        return {entry.id: entry for entry in self.entries("entries_by_id", ids=ids)}

    def admitted_entries(self, ids: Iterable[int], selection: Selection) -> dict[int, Entry]:
        """Return those of these entries that a selection admits."""
        entries = self.entries_by_id(ids).values()
        admitted = {entry.id: entry for entry in entries if selection.admits(entry)}
        # An entry does not show that it was retracted, so the database checks the pending ones.
        if pending_ids := [entry.id for entry in admitted.values() if entry.status == "pending"]:
            kept_ids = {row[0] for row in self.rows("selected_among", selection, ids=pending_ids)}
            for entry_id in set(pending_ids) - kept_ids:
                del admitted[entry_id]
        return admitted

    def entry(self, entry_id: int) -> Entry:
        """Return an entry, whoever may see it, or raise `NotFound`."""
        entries = self.entries_by_id([entry_id])
        if not entries:
            raise missing_entry_error(entry_id)
        return entries[entry_id]

    def find_key_holder(self, entry: Entry) -> Entry | None:
        """Return the other entry, if any, that is promoted with this one's scope, kind and key."""
        if entry.key is None:
            return None
        holders = self.entries("entry_with_key", scope=entry.scope, kind=entry.kind, key=entry.key)
        return next((holder for holder in holders if holder.id != entry.id), None)

    def entry_pages(self) -> Iterator[list[Entry]]:
        """Yield every entry, in order of id, a page at a time."""
        after = 0
        while page := self.entries("entries_after", after=after, limit=_PAGE_SIZE):
            yield page
            after = page[-1].id

    def add_entry(self, entry: Entry, *, fingerprint: str, salt: str) -> None:
        """Insert a new entry."""
        self.run("add_entry", **_entry_to_columns(entry), fingerprint=fingerprint, salt=salt)

    def set_state(self, before: Entry, after: Entry) -> None:
        """Save an entry's state fields. Raise `StateConflict` if its status changed meanwhile."""
        columns = _entry_to_columns(after)
        state = {name: columns[name] for name in STATE_FIELDS}
        if not self.run("set_entry_state", id=before.id, expected_status=before.status, **state):
            raise StateConflict(f"{before.ref} was decided meanwhile; look at it again.")

    def citations(self, ids: Iterable[int]) -> dict[int, list[Citation]]:
        """Return each of these entries' citations, by the entry's id."""
        by_entry: dict[int, list[Citation]] = {entry_id: [] for entry_id in ids}
        for *columns, reviewed in self.rows("citations_of", ids=list(by_entry)):
            citation = Citation._make([*columns, bool(reviewed)])
            by_entry[citation.entry_id].append(citation)
        return by_entry

    def contradictions(self, name: str, /, **values: Any) -> list[Contradiction]:
        """Run a named statement, and return its rows as contradictions."""
        return [Contradiction._make(row) for row in self.rows(name, **values)]

    def documents(self, name: str, /, **values: Any) -> list[Document]:
        """Run a named statement that selects `{document}`, and return the documents."""
        return [Document._make(row) for row in self.rows(name, **values)]

    def draft_links(self, name: str, /, **values: Any) -> list[DraftLink]:
        """Run a named statement that selects `{draft}`, and return the links."""
        return [DraftLink._make(row) for row in self.rows(name, **values)]

    def events(self, name: str, /, **values: Any) -> list[Event]:
        """Run a named statement that selects `{event}`, and return the events."""
        return [Event._make(row) for row in self.rows(name, **values)]

    def all_events(self) -> Iterator[Event]:
        """Yield the whole history, oldest first."""
        after = 0
        while page := self.events("events_after", after=after, limit=_PAGE_SIZE):
            yield from page
            after = page[-1].seq


def missing_entry_error(entry_id: int) -> NotFound:
    """Build the error for an id that names no entry, or none that the caller may see."""
    return NotFound(f"There is no entry {entry_id} in this ledger; check the reference.")


def _row_to_entry(row: Row) -> Entry:
    values = dict(zip(ENTRY_COLUMNS, row, strict=True))
    # Most lists and mappings are empty, and parsing them would be half of the work.
    for name in LIST_COLUMNS:
        values[name] = () if values[name] == "[]" else tuple(json.loads(values[name]))
    for name in FLAG_COLUMNS:
        values[name] = bool(values[name])
    for name in MAPPING_COLUMNS:
        values[name] = {} if values[name] == "{}" else json.loads(values[name])
    return Entry(**values)


def _entry_to_columns(entry: Entry) -> dict[str, Any]:
    values = dict(vars(entry))
    for name in (*LIST_COLUMNS, *MAPPING_COLUMNS):
        values[name] = json.dumps(values[name])
    for name in FLAG_COLUMNS:
        values[name] = int(values[name])
    return values
