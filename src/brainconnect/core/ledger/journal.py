"""A write to the ledger: one transaction, one actor, one moment, and the events it appends.

Each event's hash covers the one before, so a change to the history can be detected.
"""

import json
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from brainconnect.core.ledger.access import require_own_scope
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.event import Event
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.serialization import positional_record
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.base import LOCK_WAIT_SECONDS, JoinedStore, Store
from brainconnect.core.store.transaction import Transaction

_IDS_PER_PAGE = 500

# Longer than a waiting writer's sleep, so that it finds the lock free.
_PAUSE_SECONDS = 0.008

T = TypeVar("T")


@positional_record
class Ledger:
    """An open ledger: its database, and the search over it."""

    store: Store
    searcher: Searcher

    @property
    def is_joined(self) -> bool:
        """Whether all that is done with it is part of one transaction, which is still open."""
        return isinstance(self.store, JoinedStore)

    @contextmanager
    def writing(
        self,
        actor: Actor,
        *,
        by: str | None = None,
        note: str | None = None,
        wait: float = LOCK_WAIT_SECONDS,
    ) -> Iterator["Journal"]:
        """Start a write transaction and yield its journal. It commits if the block does not raise.

        `by` is the name to credit, `note` the reason given, and `wait` the seconds to wait for the
        lock.
        """
        by = mask_label(by, "name")
        note = mask_note(note)
        with self.store.write(wait=wait) as tx:
            yield Journal(self, tx, actor, by, note)

    def id_pages(self, stage: str, progress: Progress) -> Iterator[range]:
        """Yield every entry id, in pages small enough for a transaction each, with progress."""
        with self.store.read() as tx:
            last_id = tx.value("next_entry_id") - 1
        for first in range(1, last_id + 1, _IDS_PER_PAGE):
            yield range(first, first + _IDS_PER_PAGE)
            progress(stage, min(first + _IDS_PER_PAGE - 1, last_id), last_id)


class Journal:
    """One write transaction, with who is writing, when and why. It appends events to the chain."""

    def __init__(
        self, ledger: Ledger, tx: Transaction, actor: Actor, by: str | None, note: str | None
    ) -> None:
        self.ledger = ledger
        self.tx = tx
        self.actor = actor
        # No event can be erased, so those of an application's user hold no free text.
        self.by = actor.name if actor.is_app_user else by or actor.name
        self.note = note
        self.now = times.now()
        # The events that are appended inside `deciding` form one decision, which `undo` takes back
        # whole. Its number is that of its first event.
        self.decision: int | None = None
        # The entry that is being decided on, if any.
        self._subject: int | None = None
        self._seq, self._hash = read_chain_head(tx)

    @property
    def next_seq(self) -> int:
        """The number that the next event will get."""
        return self._seq + 1

    @contextmanager
    def deciding(self, entry_id: int | None) -> Iterator[None]:
        """Mark the events in this block as a decision about an entry; with None, as no decision."""
        outer = self._subject
        self._subject = entry_id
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
        """Add an event to the chain, and return its number.

        `details` must hold no entry text, because it is hashed and can never be erased. A `note` is
        stored apart from the chain, and can be.
        """
        if self.actor.is_app_user and contradiction_id is None:
            # Even a report on a shared fact would be shown to every other user.
            require_own_scope(self.actor, self.tx.entry(entry_id).scope if entry_id else None)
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
        """Add a finished event. Only a restore may give one with another actor or another time."""
        self._seq = event.seq
        self._hash = event.compute_hash(self._hash)
        self.tx.run("add_event", **event._replace(hash=self._hash)._asdict())
        if event.note:
            self.tx.run("add_note", seq=event.seq, note=event.note)


def read_chain_head(tx: Transaction) -> tuple[int, str]:
    """Return the number and the hash of the last event, or 0 and "" if there is none."""
    rows = tx.rows("last_event")
    if not rows:
        return 0, ""
    seq, last_hash = rows[0]
    return seq, last_hash


def mask_label(value: str | None, what: str) -> str | None:
    """Check a short label, and return it with its secrets masked. `what` names it in an error."""
    label = text.parse_label(value, what)
    return mask_secrets(label) if label else label


def mask_note(value: str | None) -> str | None:
    """Check a note, and return it with its secrets masked, or None if it is empty."""
    if value is None:
        return None
    return mask_secrets(text.clean_text(value, "note", limits.NOTE_BYTES)) or None


def write_in_short_transactions(
    begin: Callable[[], AbstractContextManager[Journal]],
    items: Iterable[T],
    write: Callable[[Journal, T], object],
    *,
    seconds: float,
) -> Iterator[int]:
    """Call `write` for each item, and commit about every `seconds` so that others get their turn.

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
