"""What ranking needs to know of each entry, kept in memory until the entry changes."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from brainconnect.core.search.arrays import parse_ids
from brainconnect.core.store.index import IndexVersion, SearchIndex
from brainconnect.core.store.transaction import Row, Transaction

_KEPT_BYTES = 32_000_000
# What Python's own objects add to an entry's features.
_OVERHEAD_BYTES = 500
_KEPT_UPDATES = 16
# After more events or vectors than this, starting afresh is quicker than asking what changed.
_MOST_FOLLOWED = 1_000
# The "Name:" at the start of a turn in a conversation, with any Markdown around it.
_SPEAKER = re.compile(r"\W{0,2}(\w[\w .-]{0,30})[*\]]{0,2}:")


class EntryFeatures(NamedTuple):
    """What ranking needs to know of an entry, besides its vectors and terms."""

    # The sign bits of its tokens' vectors. Empty until it has been embedded.
    signs: bytes
    characters: int
    at: str | None
    valid_from: str | None
    valid_until: str | None
    # An entry outside a thread has none of these four.
    thread: str | None
    previous: int | None
    next: int | None
    speaker: str | None
    is_question: bool


class FeatureCache:
    """Entries' features, as one version of the ledger has them. It moves to each reader's."""

    def __init__(self, index: SearchIndex, version: IndexVersion) -> None:
        self._index = index
        self._version = version
        self._features: dict[int, EntryFeatures] = {}
        self._bytes = 0
        # Those in a thread. A write to another entry can give them new neighbours.
        self._turn_ids: set[int] = set()
        # The latest moves forward: the version that each started from, and the ids that changed.
        self._updates: deque[tuple[IndexVersion, list[int]]] = deque(maxlen=_KEPT_UPDATES)

    def get(
        self, tx: Transaction, version: IndexVersion, ids: Sequence[int]
    ) -> list[EntryFeatures]:
        """Return these entries' features, in their order. `version` is the transaction's."""
        if version != self._version:
            self._move_to(tx, version)
        if self._bytes > _KEPT_BYTES:
            self._drop(list(self._features))
        if missing := [entry_id for entry_id in ids if entry_id not in self._features]:
            for row in self._index.rescoring_rows(tx, missing):
                features = _row_to_features(row)
                self._features[row[0]] = features
                self._bytes += _OVERHEAD_BYTES + len(features.signs)
                if features.thread:
                    self._turn_ids.add(row[0])
        return [self._features[entry_id] for entry_id in ids]

    def _move_to(self, tx: Transaction, version: IndexVersion) -> None:
        """Drop the features that may be different in another version."""
        if _is_no_later(self._version, version):
            changed = self._read_changes(tx, version)
        else:
            changed = self._recall_changes(version)
        if changed is None:
            self._updates.clear()
            changed = list(self._features)
        self._drop([*changed, *self._turn_ids])
        self._version = version

    def _read_changes(self, tx: Transaction, newer: IndexVersion) -> list[int] | None:
        """Return the entries that were changed or embedded since, or None if they are many."""
        old = self._version
        new_events = newer.last_event - old.last_event
        new_vectors = newer.last_vector - old.last_vector
        if max(new_events, new_vectors) > _MOST_FOLLOWED:
            return None
        changed = []
        if new_events:
            changed += parse_ids(self._index.changed(tx, old.last_event, "", "")).tolist()
        if new_vectors:
            embedded = self._index.embedded_between(tx, old.last_vector, newer.last_vector)
            changed += parse_ids(embedded).tolist()
        self._updates.append((old, changed))
        return changed

    def _recall_changes(self, older: IndexVersion) -> list[int] | None:
        """Return the entries that changed after an older snapshot, or None if that is forgotten.

        The snapshot's own transaction cannot see those changes.
        """
        changed = []
        for start, ids in reversed(self._updates):
            changed += ids
            if _is_no_later(start, older):
                return changed
        return None

    def _drop(self, ids: Iterable[int]) -> None:
        for entry_id in ids:
            if features := self._features.pop(entry_id, None):
                self._bytes -= _OVERHEAD_BYTES + len(features.signs)
                self._turn_ids.discard(entry_id)


def _is_no_later(one: IndexVersion, other: IndexVersion) -> bool:
    return one.last_event <= other.last_event and one.last_vector <= other.last_vector


def _row_to_features(row: Row) -> EntryFeatures:
    _, signs, text_start, text_end, characters, *times, thread, previous, following = row
    at, valid_from, valid_until = times
    label = _SPEAKER.match(text_start) if thread else None
    speaker = label[1].casefold() if label else None
    is_question = "?" in text_end or "？" in text_end
    return EntryFeatures(
        signs or b"",
        characters,
        at,
        valid_from,
        valid_until,
        thread,
        previous,
        following,
        speaker,
        is_question,
    )
