"""What the layers above the store see of a database: named statements that return records."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from brainconnect.core.model.document import Document, DraftLink
from brainconnect.core.model.entry import STATE_FIELDS, Citation, Contradiction, Entry
from brainconnect.core.model.errors import NotFound, StateConflict
from brainconnect.core.model.event import Event
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.statements import (
    ENTRY_COLUMNS,
    FLAG_COLUMNS,
    LIST_COLUMNS,
    MAPPING_COLUMNS,
    find_statement,
    selection_sql,
)

Row = tuple[Any, ...]
NO_LIMIT = 2**31 - 1
_PAGE = 2_000


class Transaction(ABC):
    """One consistent view of the ledger. A driver supplies the abstract methods."""

    @abstractmethod
    def query(self, sql: str, parameters: dict[str, Any]) -> list[Row]:
        """Run SQL and return its rows."""

    @abstractmethod
    def changed_rows(self) -> int:
        """How many rows the last statement changed."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[dict[str, Any]]) -> None:
        """Run SQL that takes no list once for each set of parameters."""

    @abstractmethod
    def columns(self, table: str) -> list[str]: ...

    @abstractmethod
    def stream(self, table: str, columns: Sequence[str]) -> Iterator[Row]:
        """A whole table, in no order, without holding it in memory."""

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
        if selection is not None:
            condition, parameters = selection_sql(selection)
            sql, values = sql.replace("{selection}", condition), parameters | values
        return self.query(sql, values)

    def rows(self, name: str, selection: Selection | None = None, /, **values: Any) -> list[Row]:
        return self.select(find_statement(name), selection, **values)

    def value(self, name: str, selection: Selection | None = None, /, **values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(name, selection, **values)
        return rows[0][0] if rows else None

    def run(self, name: str, /, **values: Any) -> int:
        self.rows(name, **values)
        return self.changed_rows()

    def run_many(self, name: str, rows: Iterable[dict[str, Any]]) -> None:
        self.execute_many(find_statement(name), rows)

    def entries(
        self, name: str, selection: Selection | None = None, /, **values: Any
    ) -> list[Entry]:
        return [_entry(row) for row in self.rows(name, selection, **values)]

    def entries_by_id(self, ids: Iterable[int]) -> dict[int, Entry]:
        ids = list(ids)
        return {entry.id: entry for entry in self.entries("entries_by_id", ids=ids)} if ids else {}

    def admitted_entries(self, ids: Iterable[int], selection: Selection) -> dict[int, Entry]:
        """Those of these entries that a selection admits. Only history says what was taken back."""
        found = {k: one for k, one in self.entries_by_id(ids).items() if selection.admits(one)}
        if pending := [one.id for one in found.values() if one.status == "pending"]:
            standing = {row[0] for row in self.rows("selected_among", selection, ids=pending)}
            return {k: one for k, one in found.items() if k in standing or one.status != "pending"}
        return found

    def entry(self, entry_id: int) -> Entry:
        found = self.entries_by_id([entry_id])
        if not found:
            raise missing_entry_error(entry_id)
        return found[entry_id]

    def find_key_holder(self, entry: Entry) -> Entry | None:
        """The other entry that is the promoted version for this one's scope, kind and key."""
        if entry.key is None:
            return None
        held = self.entries("entry_with_key", scope=entry.scope, kind=entry.kind, key=entry.key)
        return next((holder for holder in held if holder.id != entry.id), None)

    def entry_pages(self) -> Iterator[list[Entry]]:
        after = 0
        while page := self.entries("entries_after", after=after, limit=_PAGE):
            yield page
            after = page[-1].id

    def add_entry(self, entry: Entry, *, fingerprint: str, salt: str) -> None:
        self.run("add_entry", **_columns(entry), fingerprint=fingerprint, salt=salt)

    def set_state(self, before: Entry, after: Entry) -> None:
        columns = _columns(after)
        state = {name: columns[name] for name in STATE_FIELDS}
        if not self.run("set_entry_state", id=before.id, expected_status=before.status, **state):
            raise StateConflict(f"{before.ref} was decided meanwhile; look at it again.")

    def citations(self, ids: Iterable[int]) -> dict[int, list[Citation]]:
        cited: dict[int, list[Citation]] = {entry_id: [] for entry_id in ids}
        for *columns, reviewed in self.rows("citations_of", ids=list(cited)):
            citation = Citation._make([*columns, bool(reviewed)])
            cited[citation.entry_id].append(citation)
        return cited

    def contradictions(self, name: str, /, **values: Any) -> list[Contradiction]:
        return [Contradiction._make(row) for row in self.rows(name, **values)]

    def documents(self, name: str, /, **values: Any) -> list[Document]:
        return [Document._make(row) for row in self.rows(name, **values)]

    def draft_links(self, name: str, /, **values: Any) -> list[DraftLink]:
        return [DraftLink._make(row) for row in self.rows(name, **values)]

    def events(self, name: str, /, **values: Any) -> list[Event]:
        return [Event._make(row) for row in self.rows(name, **values)]

    def all_events(self) -> Iterator[Event]:
        after = 0
        while page := self.events("events_after", after=after, limit=_PAGE):
            yield from page
            after = page[-1].seq


def missing_entry_error(entry_id: int) -> NotFound:
    return NotFound(f"There is no entry {entry_id} in this ledger; check the reference.")


def _entry(row: Row) -> Entry:
    values = dict(zip(ENTRY_COLUMNS, row, strict=True))
    for name in LIST_COLUMNS:
        values[name] = tuple(json.loads(values[name]))
    for name in FLAG_COLUMNS:
        values[name] = bool(values[name])
    for name in MAPPING_COLUMNS:
        values[name] = json.loads(values[name])
    return Entry(**values)


def _columns(entry: Entry) -> dict[str, Any]:
    values = dict(vars(entry))
    for name in (*LIST_COLUMNS, *MAPPING_COLUMNS):
        values[name] = json.dumps(values[name])
    for name in FLAG_COLUMNS:
        values[name] = int(values[name])
    return values
