"""Embeds the entries that are queued for it, and keeps all stored vectors from one model.

A write queues its entry. The vectors are made by the next search, or by `reindex`, unless a capture
has made them ahead. After a change of model they are made in the background: see `reembedding.py`.
"""

import json
import time
from collections.abc import Callable, Container, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache

import numpy as np

from brainconnect.core.model.errors import BackendError, ModelChanged, ModelUnavailable
from brainconnect.core.search import long_turns, reembedding
from brainconnect.core.search.arrays import Floats, pack_vectors, unpack_vectors
from brainconnect.core.search.embedding_model import ENDPOINT_WAIT_SECONDS
from brainconnect.core.search.encoder import Encoded, Encoder
from brainconnect.core.search.late_interaction import pack_token_signs
from brainconnect.core.store.base import LOCK_WAIT_SECONDS, Store
from brainconnect.core.store.index import SearchIndex
from brainconnect.core.store.transaction import NO_LIMIT, Transaction

# One quantised model's vectors differ by about this much between processors.
_SAME_MODEL_COSINE = 0.98
_BATCH_SIZE = 256
_READERS_BATCH_SIZE = 16
_BACKGROUND_BATCH_SIZE = 64
_CHARACTERS_PER_ENTRY = 500
_BATCH_SECONDS = 120.0
# Seconds that a read waits for the write lock in order to save vectors, before it goes on without.
# It is twice as long as an import keeps the lock.
_READERS_LOCK_WAIT = 0.5

# For each entry: its windows and its tokens' signs, in their stored form.
_Packed = dict[int, tuple[list[bytes], bytes]]


def require_same_model(tx: Transaction, encoder: Encoder) -> None:
    """Raise `ModelChanged` if the stored vectors were made by another model."""
    stored = tx.value("get_meta", name=reembedding.MODEL_ROW)
    if stored and not _is_record_of(encoder, stored):
        name, _ = _parse_model_record(stored)
        raise ModelChanged(
            f"The ledger's vectors are from {name}, and this process has another model. Restart it "
            "if [embed] has changed, or run `brainconnect reindex` to move the ledger to this one."
        )


def may_change_model(tx: Transaction, encoder: Encoder, change: reembedding.Reembedding) -> bool:
    """Return whether this encoder's model may replace the ledger's, without `reindex`."""
    history = reembedding.read_history(tx)
    is_former_model = any(_is_record_of(encoder, record) for record in history.former)
    return change.is_allowed(history, is_former_model=is_former_model)


def change_model(store: Store, encoder: Encoder, change: reembedding.Reembedding) -> None:
    """Queue every entry if this encoder is new to the ledger, or refuse with `ModelChanged`."""
    with store.write() as tx:
        try:
            require_same_model(tx, encoder)
        except ModelChanged:
            if not may_change_model(tx, encoder, change):
                raise
            _start_afresh(store, tx, encoder)
            tx.run("set_meta", name=reembedding.UNFINISHED_ROW, value="1")


def embed_newest(store: Store, encoder: Encoder) -> bool:
    """Embed a batch of the newest queued entries, and return whether there were any."""
    batch = _read_queue(
        store, encoder, _BACKGROUND_BATCH_SIZE, "unembedded_entries", before=NO_LIMIT
    )
    if batch:
        encoded = encoder.encode(list(batch.values()), _BATCH_SECONDS)
        _save(store, encoder, dict(zip(batch, encoded, strict=True)), LOCK_WAIT_SECONDS)
        return True
    with store.write() as tx:
        require_same_model(tx, encoder)
        tx.run("drop_meta", name=reembedding.UNFINISHED_ROW)
    return False


def finish_long_turns(store: Store, encoder: Encoder) -> bool:
    """Embed the rest of a few turns that have only their opening, and return whether any had."""
    with store.read() as tx:
        newest = sorted(long_turns.read_waiting(tx))[-_READERS_BATCH_SIZE:]
        if not newest:
            return False
        rows = tx.rows("embedded_among", ids=newest)
    rests = {entry_id: long_turns.split_opening(text)[1] for entry_id, text, _ in rows}
    encoded = encoder.encode(list(rests.values()), _BATCH_SECONDS) if rests else []
    vectors_by_id = dict(zip(rests, encoded, strict=True))
    with store.write() as tx:
        require_same_model(tx, encoder)
        # Meanwhile another process may have finished some of them, or erased them.
        waiting = long_turns.read_waiting(tx)
        for entry_id, _, signs in tx.rows("embedded_among", ids=list(waiting & rests.keys())):
            rest = vectors_by_id[entry_id]
            store.index.put_vectors(tx, ((entry_id, one) for one in pack_vectors(rest.windows)))
            tx.run("set_token_signs", id=entry_id, signs=signs + _pack_signs(rest))
        long_turns.write_waiting(tx, waiting.difference(newest))
    return True


def is_same_model(encoder: Encoder, stored: Floats) -> bool:
    """Return whether a stored vector of the probe sentence came from this encoder's model."""
    is_comparable = stored.shape == encoder.probe.shape
    return is_comparable and bool(stored @ encoder.probe >= _SAME_MODEL_COSINE)


def reset_vectors(store: Store, encoder: Encoder) -> None:
    """Delete all vectors, and queue every entry to be embedded by this encoder."""
    with store.write() as tx:
        _start_afresh(store, tx, encoder)
        tx.run("drop_meta", name=reembedding.UNFINISHED_ROW)


def catch_up(store: Store, encoder: Encoder, seconds: float, first: Sequence[int] = ()) -> bool:
    """Embed queued entries for about this long, during a read: `first`, and then the newest.

    Return False, having done nothing, if the queue is the background process's to embed.
    """
    deadline = time.monotonic() + seconds
    try:
        if not store.has_rows("anything_to_embed"):
            return True
        while batch := _next_readers_batch(store, encoder, first):
            with store.read() as tx:
                if reembedding.is_unfinished(tx):
                    return False
            encoded = encoder.encode(list(batch.values()), ENDPOINT_WAIT_SECONDS)
            _save(store, encoder, dict(zip(batch, encoded, strict=True)), _READERS_LOCK_WAIT)
            if time.monotonic() > deadline:
                break
    except ModelUnavailable:
        raise
    except BackendError:
        # A busy or full disk must not fail a read. The entries stay queued and match by keyword.
        pass
    return True


def save_within(
    tx: Transaction, index: SearchIndex, encoder: Encoder, entry_id: int, encoded: Encoded
) -> None:
    """Store a queued entry's vectors in an open write, unless the model has changed."""
    with suppress(ModelChanged):
        _write(tx, index, encoder, _pack({entry_id: encoded}))


def embed_all(
    store: Store, encoder: Encoder, advance: Callable[[int], None], *, openings_first: bool
) -> None:
    """Embed the whole queue. Each batch is saved while the next is encoded, so no core idles.

    With `openings_first`, the rest of each long turn is left to `finish_long_turns`.
    """
    cut_short: set[int] = set()
    with ThreadPoolExecutor(1) as background:

        def start(before: int) -> tuple[dict[int, str], Future[list[Encoded]] | None]:
            batch = _read_queue(store, encoder, _BATCH_SIZE, "unembedded_entries", before=before)
            if openings_first:
                with store.read() as tx:
                    for entry_id in long_turns.find_among(tx, batch):
                        batch[entry_id], _ = long_turns.split_opening(batch[entry_id])
                        cut_short.add(entry_id)
            texts = list(batch.values())
            if not texts:
                return batch, None
            return batch, background.submit(encoder.encode, texts, _BATCH_SECONDS)

        batch, encoding = start(NO_LIMIT)
        while encoding:
            encoded = dict(zip(batch, encoding.result(), strict=True))
            batch, encoding = start(min(encoded))
            _save(store, encoder, encoded, LOCK_WAIT_SECONDS, cut_short)
            advance(len(encoded))


def _next_readers_batch(store: Store, encoder: Encoder, first: Sequence[int]) -> dict[int, str]:
    if first:
        batch = _read_queue(store, encoder, _READERS_BATCH_SIZE, "unembedded_among", ids=first)
        if batch:
            return batch
    return _read_queue(store, encoder, _READERS_BATCH_SIZE, "unembedded_entries", before=NO_LIMIT)


def _read_queue(
    store: Store, encoder: Encoder, size: int, statement: str, **parameters: object
) -> dict[int, str]:
    """Return the texts of up to `size` queued entries, by id."""
    with store.read() as tx:
        rows = tx.rows(statement, limit=size, **parameters)
        if rows:
            require_same_model(tx, encoder)
    # Token vectors take much memory, so long entries make a shorter batch.
    batch = {}
    characters = 0
    for entry_id, text in rows:
        if characters >= size * _CHARACTERS_PER_ENTRY:
            break
        batch[entry_id] = text
        characters += len(text)
    return batch


def _save(
    store: Store,
    encoder: Encoder,
    encoded: dict[int, Encoded],
    lock_wait: float,
    cut_short: Container[int] = (),
) -> None:
    """Store entries' vectors in a transaction of their own.

    Those in `cut_short` have vectors for their opening only.
    """
    packed = _pack(encoded)
    with store.write(wait=lock_wait) as tx:
        ids = _write(tx, store.index, encoder, packed)
        if unfinished := {entry_id for entry_id in ids if entry_id in cut_short}:
            long_turns.write_waiting(tx, long_turns.read_waiting(tx) | unfinished)


def _pack(encoded: dict[int, Encoded]) -> _Packed:
    return {
        entry_id: (pack_vectors(vectors.windows), _pack_signs(vectors))
        for entry_id, vectors in encoded.items()
    }


def _write(tx: Transaction, index: SearchIndex, encoder: Encoder, packed: _Packed) -> list[int]:
    """Store the vectors of the entries that are still queued, and return their ids."""
    require_same_model(tx, encoder)
    if tx.value("get_meta", name=reembedding.MODEL_ROW) is None:
        _record_model(tx, encoder)
    # Meanwhile another process may have embedded some of them, or erased them.
    ids = [row[0] for row in tx.rows("take_from_embedding_queue", ids=list(packed))]
    rows = [(entry_id, *packed[entry_id]) for entry_id in ids]
    index.put_vectors(tx, ((entry_id, one) for entry_id, windows, _ in rows for one in windows))
    tx.run_many(
        "add_token_signs", ({"id": entry_id, "signs": signs} for entry_id, _, signs in rows)
    )
    return ids


def _pack_signs(vectors: Encoded) -> bytes:
    return b"" if vectors.tokens is None else pack_token_signs(vectors.tokens)


def _start_afresh(store: Store, tx: Transaction, encoder: Encoder) -> None:
    store.index.clear_vectors(tx)
    long_turns.write_waiting(tx, ())
    tx.run("queue_all_for_embedding")
    _record_model(tx, encoder)


def _is_record_of(encoder: Encoder, record: str) -> bool:
    name, probe = _parse_model_record(record)
    return name == encoder.name and is_same_model(encoder, probe)


@lru_cache(maxsize=4)
def _parse_model_record(stored: str) -> tuple[str, Floats]:
    """Return the model's name and probe vector from what `_record_model` stored."""
    name, probe = json.loads(stored)
    return name, unpack_vectors([bytes.fromhex(probe)])[0]


def _record_model(tx: Transaction, encoder: Encoder) -> None:
    """Note in the ledger which model its vectors come from."""
    [probe] = pack_vectors(encoder.probe[np.newaxis])
    reembedding.record_model(tx, encoder.name, probe)
