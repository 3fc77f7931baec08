"""A write to the ledger: one transaction, one actor, one moment, and the events it appends."""

import json
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from brainconnect.core.model import limits, text, times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.event import Event
from brainconnect.core.model.reports import Progress
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.base import Store
from brainconnect.core.store.transaction import Transaction

_PAGE = 500
T = TypeVar("T")
# Longer than a waiting writer's sleep, so that it finds the lock free.
_PAUSE_SECONDS = 0.008


@dataclass(frozen=True)
class Ledger:
    store: Store
    searcher: Searcher

    @contextmanager
    def writing(
        self, actor: Actor, *, by: str | None = None, note: str | None = None
    ) -> Iterator["Journal"]:
        """Open a journal. `by` is the name to credit, and `note` the reason given."""
        by, note = mask_label(by, "name"), mask_note(note)
        with self.store.write() as tx:
            yield Journal(self, tx, actor, by, note)

    def id_pages(self, stage: str, progress: Progress) -> Iterator[range]:
        """Every entry id, in pages small enough to take a transaction each."""
        with self.store.read() as tx:
            last_id = tx.value("next_entry_id") - 1
        for first in range(1, last_id + 1, _PAGE):
            yield range(first, first + _PAGE)
            progress(stage, min(first + _PAGE - 1, last_id), last_id)


class Journal:
    def __init__(
        self, ledger: Ledger, tx: Transaction, actor: Actor, by: str | None, note: str | None
    ) -> None:
        self.ledger = ledger
        self.tx = tx
        self.actor = actor
        self.by = by or actor.name
        self.note = note
        self.now = times.now()
        # While there is a subject, events belong to one decision, which `undo` takes back whole.
        self.decision: int | None = None
        self._subject: int | None = None
        self._seq, self._hash = read_chain_head(tx)

    @property
    def next_seq(self) -> int:
        return self._seq + 1

    @contextmanager
    def deciding(self, entry_id: int | None) -> Iterator[None]:
        """Mark what happens in here as a decision about this entry; with None, as no decision."""
        outer, self._subject = self._subject, entry_id
        try:
            yield
        finally:
            self._subject = outer

    def append(
        self,
        action: str,
        details: Mapping[str, Any],
        *,
        entry_id: int | None = None,
        contradiction_id: int | None = None,
        undoes: int | None = None,
        note: str | None = None,
    ) -> int:
        """Add an event to the chain. `details` must hold no entry text: it is there for good."""
        seq = self.next_seq
        if self._subject is not None and self.decision is None:
            self.decision = seq
        if self.by != self.actor.name:
            details = {**details, "by": self.by}
        event = Event(
            seq=seq,
            at=self.now,
            actor=self.actor.name,
            action=action,
            decision=None if self._subject is None else self.decision,
            subject=self._subject,
            entry_id=entry_id,
            contradiction_id=contradiction_id,
            undoes=undoes,
            detail=json.dumps(details, separators=(",", ":")),
        )
        self.chain(event._replace(note=note))
        return seq

    def chain(self, event: Event) -> None:
        """Add an event as it is. Only a restore may speak for another actor or another time."""
        self._seq, self._hash = event.seq, event.compute_hash(self._hash)
        self.tx.run("add_event", **event._replace(hash=self._hash)._asdict())
        if event.note:
            self.tx.run("add_note", seq=event.seq, note=event.note)


def read_chain_head(tx: Transaction) -> tuple[int, str]:
    """Its number and its hash, which are 0 and empty if nothing has happened."""
    [(seq, head)] = tx.rows("last_event") or [(0, "")]
    return seq, head


def mask_label(value: str | None, what: str) -> str | None:
    label = text.parse_label(value, what)
    return label and mask_secrets(label)


def mask_note(value: str | None) -> str | None:
    return (
        None
        if value is None
        else mask_secrets(text.clean_text(value, "note", limits.NOTE_BYTES)) or None
    )


def write_in_short_transactions(
    begin: Callable[[], AbstractContextManager[Journal]],
    items: Iterable[T],
    write: Callable[[Journal, T], object],
    *,
    seconds: float,
) -> Iterator[int]:
    """Call `write` for each item, and commit about every `seconds`.

    After each commit it yields how many items are saved so far. Nothing is written unless the
    caller iterates.
    """
    waiting = deque(items)
    total = len(waiting)
    while waiting:
        with begin() as journal:
            deadline = time.monotonic() + seconds
            write(journal, waiting.popleft())
            while waiting and time.monotonic() < deadline:
                write(journal, waiting.popleft())
        yield total - len(waiting)
        if waiting:
            time.sleep(_PAUSE_SECONDS)
