"""What a process keeps in memory of the indexes. Each read first catches up with other writers."""

import re
from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.model.selection import Selection
from brainconnect.core.search import sign_bits
from brainconnect.core.search.arrays import (
    NO_IDS,
    Floats,
    Ids,
    grow_to_fit,
    parse_ids,
    unpack_vectors,
)
from brainconnect.core.store.index import IndexVersion, SearchIndex
from brainconnect.core.store.sqlite_index import SqliteIndex
from brainconnect.core.store.transaction import Transaction

_CENTRE_SAMPLE = 300
# Each person on a server has a scope of their own, and so a view of their own.
_KEPT_VIEWS = 512
_KEPT_VIEW_BYTES = 96_000_000
_KEPT_STEPS = 8
_KEPT_POSTINGS = 8_000_000
_KEPT_TURN_BYTES = 32_000_000
_SPEAKER = re.compile(r"\W{0,2}(\w[\w .-]{0,30})[*\]]{0,2}:")
_LOADED_AT_ONCE = 200_000


class VectorPool(NamedTuple):
    """Exact vectors, a row for each window."""

    entry_ids: Ids
    matrix: Floats
    centre: Floats


class EntryFeatures(NamedTuple):
    """What rescoring knows of an entry. Outside a thread it has no speaker and no neighbours."""

    signs: bytes
    at: str | None
    valid_from: str | None
    valid_until: str | None
    thread: str | None
    previous: int | None
    next: int | None
    speaker: str | None
    asks: bool


@dataclass
class SelectionView:
    """The entries that one selection admits, as a flag for each id."""

    selection: Selection
    admits: NDArray[np.bool_]
    size: int
    last_event: int
    # Its latest updates: the event that each started from, and the entries that it rechecked.
    steps: deque[tuple[int, str]] = field(default_factory=lambda: deque(maxlen=_KEPT_STEPS))
    # All of their vectors, if they are few, and the last vector that was stored at that time.
    pool: VectorPool | None = None
    pool_until: int = 0
    # The mean of a sample of their vectors, and how many entries there were at that time.
    centre: tuple[Floats, int] | None = None

    @property
    def nbytes(self) -> int:
        return self.admits.nbytes + (self.pool.matrix.nbytes if self.pool else 0)


class SearchCache:
    """Use it from one thread at a time, and never in a write that may still be rolled back."""

    def __init__(self, index: SearchIndex, version: IndexVersion) -> None:
        self._index = index
        self._version = version
        self._views: OrderedDict[Selection, SelectionView] = OrderedDict()
        self._postings: dict[str, tuple[Ids, int]] = {}
        self._posting_count = 0
        self._turns: dict[int, EntryFeatures] = {}
        self._turn_bytes = 0
        self._sketches: Sketches | None = None

    def following(self, version: IndexVersion) -> "SearchCache":
        """This mirror as of a version of the ledger, or a new one if the indexes were rebuilt."""
        if version.generation != self._version.generation:
            return SearchCache(self._index, version)
        if version != self._version:
            self._turns, self._turn_bytes = {}, 0
        self._version = version
        return self

    def view(self, tx: Transaction, selection: Selection) -> SelectionView:
        key = replace(selection, valid_at=selection.valid_at and "any")
        view = self._views.get(key)
        if view is None:
            view = self._new_view(tx, selection)
            self._make_room()
        elif view.last_event > self._version.last_event:
            return self._looking_back(tx, view, selection)
        elif (view.last_event, view.selection) != (self._version.last_event, selection):
            changed = self._index.changed(tx, view.last_event, *_between(view, selection))
            self._recheck(tx, view, selection, changed)
            # Only now: if the database failed above, the next read must catch up again.
            view.steps.append((view.last_event, changed))
            view.selection, view.last_event = selection, self._version.last_event
        self._views[key] = view
        self._views.move_to_end(key)
        return view

    def having(self, tx: Transaction, term: str, view: SelectionView) -> Ids:
        """The view's entries that hold a term, in ascending order."""
        ids, until = self._postings.get(term, (NO_IDS, 0))
        # Most new entries are proposals, which most views leave out.
        if until < self._version.last_entry and view.admits[until + 1 :].any():
            added = np.sort(parse_ids(self._index.find_by_term(tx, term, until)))
            self._posting_count += len(added) + 50
            if self._posting_count > _KEPT_POSTINGS:
                self._postings.clear()
                self._posting_count = len(ids) + len(added)
            ids = np.concatenate([ids, added]) if len(added) else ids
            self._postings[term] = ids, self._version.last_entry
        elif until > self._version.last_entry:
            ids = ids[ids <= self._version.last_entry]
        return ids[view.admits[ids]]

    def whole_pool(self, tx: Transaction, view: SelectionView) -> VectorPool:
        last_vector = self._version.last_vector
        if view.pool is not None and view.pool_until < last_vector:
            owners = self._index.embedded_between(tx, view.pool_until, last_vector)
            if view.admits[parse_ids(owners)].any():
                view.pool = None
        if view.pool is None:
            view.pool = build_pool(
                self._index.read_vectors(tx, np.flatnonzero(view.admits).tolist())
            )
        view.pool_until = last_vector
        return view.pool

    def centre(self, tx: Transaction, view: SelectionView) -> Floats | None:
        """What a large view's vectors have in common. It drifts slowly, so it is seldom renewed."""
        if view.centre is None or abs(view.size - view.centre[1]) * 10 > view.size:
            ids = np.flatnonzero(view.admits)[:: max(1, view.size // _CENTRE_SAMPLE)]
            sample = build_pool(self._index.read_vectors(tx, ids.tolist()))
            view.centre = (sample.centre, view.size) if len(sample.entry_ids) else None
        return view.centre[0] if view.centre else None

    def sketch_distances(
        self, tx: Transaction, index: SqliteIndex, vector: Floats
    ) -> tuple[Ids, Ids, NDArray[np.uint16]]:
        """Every stored window's id, entry and rough distance from a vector."""
        self._sketches = self._sketches or Sketches(index, len(vector))
        return self._sketches.distances(tx, vector, self._version.last_vector)

    def turns(self, tx: Transaction, ids: Sequence[int]) -> list[EntryFeatures]:
        if self._turn_bytes > _KEPT_TURN_BYTES:
            self._turns, self._turn_bytes = {}, 0
        if missing := [entry_id for entry_id in ids if entry_id not in self._turns]:
            for row in self._index.rescoring_rows(tx, missing):
                entry_id, signs, opening, ending, at, start, end, thread, previous, following = row
                named = _SPEAKER.match(opening) if thread else None
                speaker = named[1].casefold() if named else None
                asks = "?" in ending or "？" in ending
                self._turns[entry_id] = EntryFeatures(
                    signs or b"", at, start, end, thread, previous, following, speaker, asks
                )
                self._turn_bytes += 500 + len(signs or b"")
        return [self._turns[entry_id] for entry_id in ids]

    def _make_room(self) -> None:
        held = sum(view.nbytes for view in self._views.values())
        while len(self._views) >= _KEPT_VIEWS or held > _KEPT_VIEW_BYTES:
            held -= self._views.popitem(last=False)[1].nbytes

    def _new_view(self, tx: Transaction, selection: Selection) -> SelectionView:
        admits = np.zeros(self._version.last_entry + 1, dtype=np.bool_)
        admits[parse_ids(self._index.selected(tx, selection))] = True
        return SelectionView(
            selection, admits, int(np.count_nonzero(admits)), self._version.last_event
        )

    def _looking_back(
        self, tx: Transaction, view: SelectionView, selection: Selection
    ) -> SelectionView:
        """A passing copy of a view that another thread has brought beyond this snapshot."""
        last_event = self._version.last_event
        doubtful = [self._index.changed(tx, last_event, *_between(view, selection))]
        for after_event, changed in reversed(view.steps):
            doubtful.append(changed)
            if after_event <= last_event:
                past = replace(view, selection=selection, admits=view.admits.copy())
                self._recheck(tx, past, selection, ",".join(filter(None, doubtful)))
                return past
        return self._new_view(tx, selection)

    def _recheck(
        self, tx: Transaction, view: SelectionView, selection: Selection, changed: str
    ) -> None:
        if not changed:
            return
        ids, admitted = parse_ids(changed), parse_ids(self._index.selected(tx, selection, changed))
        view.admits = grow_to_fit(view.admits, self._version.last_entry + 1)
        before = view.admits[ids]
        view.admits[ids] = False
        view.admits[admitted] = True
        if (view.admits[ids] != before).any():
            view.size, view.pool = int(np.count_nonzero(view.admits)), None


def _between(view: SelectionView, selection: Selection) -> list[str]:
    return sorted((view.selection.valid_at or "", selection.valid_at or ""))


def build_pool(rows: list[tuple[int, bytes]]) -> VectorPool:
    if not rows:
        return VectorPool(NO_IDS, np.zeros((0, 0), dtype=np.float32), np.zeros(0, dtype=np.float32))
    entry_ids, packed = zip(*rows, strict=True)
    matrix = unpack_vectors(packed)
    return VectorPool(np.array(entry_ids), matrix, matrix.mean(axis=0))


class Sketches:
    def __init__(self, index: SqliteIndex, dimensions: int) -> None:
        self._index = index
        self._dimensions = dimensions
        self._ids, self._owners = NO_IDS, NO_IDS
        self._bits: sign_bits.BitWords = np.zeros(
            (sign_bits.count_words(dimensions), 0), dtype=np.uint64
        )
        self._count = 0
        self._loaded_until = 0

    def distances(
        self, tx: Transaction, vector: Floats, last_vector: int
    ) -> tuple[Ids, Ids, NDArray[np.uint16]]:
        """Each window up to `last_vector`: its id, its entry and its rough distance."""
        while self._loaded_until < last_vector:
            self._load(tx, min(self._loaded_until + _LOADED_AT_ONCE, last_vector))
        count = int(np.searchsorted(self._ids[: self._count], last_vector, side="right"))
        distances = sign_bits.QueryBits(vector[np.newaxis]).distances(self._bits[:, :count])[0]
        return self._ids[:count], self._owners[:count], distances

    def _load(self, tx: Transaction, until: int) -> None:
        ids, owners, packed = self._index.sketches(tx, self._loaded_until, until)
        columns = sign_bits.as_columns(packed, self._dimensions)
        start, end = self._count, self._count + columns.shape[1]
        self._ids, self._owners = grow_to_fit(self._ids, end), grow_to_fit(self._owners, end)
        self._bits = grow_to_fit(self._bits, end)
        self._ids[start:end], self._owners[start:end] = parse_ids(ids), parse_ids(owners)
        self._bits[:, start:end] = columns
        self._count, self._loaded_until = end, until
