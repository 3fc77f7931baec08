"""Embeds the entries that are queued for it, and keeps all stored vectors from one model.

A write only queues its entry. The vectors are made by the next search, or by `reindex`.
"""

import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

import numpy as np

from brainconnect.core.model.errors import BackendError, ModelChanged, ModelUnavailable
from brainconnect.core.search.arrays import Floats, pack_vectors, unpack_vectors
from brainconnect.core.search.embedding_model import ENDPOINT_WAIT_SECONDS
from brainconnect.core.search.encoder import Encoded, Encoder
from brainconnect.core.search.late_interaction import pack_token_signs
from brainconnect.core.store.base import LOCK_WAIT_SECONDS, Store
from brainconnect.core.store.transaction import NO_LIMIT, Transaction

# One quantised model's vectors differ by about this much between processors.
_SAME_MODEL_COSINE = 0.98
_BATCH_SIZE = 256
_READERS_BATCH_SIZE = 16
_CHARACTERS_PER_ENTRY = 500
_BATCH_SECONDS = 120.0
# Seconds that a read waits for the write lock in order to save vectors, before it goes on without.
# It is twice as long as an import keeps the lock.
_READERS_LOCK_WAIT = 0.5


def require_same_model(tx: Transaction, encoder: Encoder) -> None:
    """Raise `ModelChanged` if the stored vectors were made by another model."""
    stored = tx.value("get_meta", name="embedder")
    if stored is None:
        return
    name, vector = _parse_model_record(stored)
    if name != encoder.name or not is_same_model(encoder, vector):
        raise ModelChanged(
            f"The embedding model has changed since the ledger was indexed with {name}; "
            "run `brainconnect reindex` to embed the entries again."
        )


def is_same_model(encoder: Encoder, stored: Floats) -> bool:
    """Return whether a stored vector of the probe sentence came from this encoder's model."""
    is_comparable = stored.shape == encoder.probe.shape
    return is_comparable and bool(stored @ encoder.probe >= _SAME_MODEL_COSINE)


def reset_vectors(store: Store, encoder: Encoder) -> None:
    """Delete all vectors, and queue every entry to be embedded by this encoder."""
    with store.write() as tx:
        store.index.clear_vectors(tx)
        tx.run("queue_all_for_embedding")
        _record_model(store, tx, encoder)


def catch_up(store: Store, encoder: Encoder, seconds: float, first: Sequence[int] = ()) -> None:
    """Embed queued entries for about this long, during a read: `first`, and then the newest."""
    deadline = time.monotonic() + seconds
    try:
        while batch := _next_readers_batch(store, encoder, first):
            encoded = encoder.encode(list(batch.values()), ENDPOINT_WAIT_SECONDS)
            _save(store, encoder, dict(zip(batch, encoded, strict=True)), _READERS_LOCK_WAIT)
            if time.monotonic() > deadline:
                break
    except ModelUnavailable:
        raise
    except BackendError:
        # A busy or full disk must not fail a read. The entries stay queued and match by keyword.
        return


def embed_all(store: Store, encoder: Encoder, advance: Callable[[int], None]) -> None:
    """Embed the whole queue. Each batch is saved while the next is encoded, so no core idles."""
    with ThreadPoolExecutor(1) as background:

        def start(before: int) -> tuple[dict[int, str], Future[list[Encoded]] | None]:
            batch = _read_queue(store, encoder, _BATCH_SIZE, "unembedded_entries", before=before)
            texts = list(batch.values())
            if not texts:
                return batch, None
            return batch, background.submit(encoder.encode, texts, _BATCH_SECONDS)

        batch, encoding = start(NO_LIMIT)
        while encoding:
            encoded = dict(zip(batch, encoding.result(), strict=True))
            batch, encoding = start(min(encoded))
            _save(store, encoder, encoded, lock_wait=LOCK_WAIT_SECONDS)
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


def _save(store: Store, encoder: Encoder, encoded: dict[int, Encoded], lock_wait: float) -> None:
    """Store entries' vectors, and take the entries off the queue."""
    windows = {entry_id: pack_vectors(vectors.windows) for entry_id, vectors in encoded.items()}
    signs = {
        entry_id: b"" if vectors.tokens is None else pack_token_signs(vectors.tokens)
        for entry_id, vectors in encoded.items()
    }
    with store.write(wait=lock_wait) as tx:
        require_same_model(tx, encoder)
        if tx.value("get_meta", name="embedder") is None:
            _record_model(store, tx, encoder)
        # Meanwhile another process may have embedded some of them, or erased them.
        ids = [row[0] for row in tx.rows("take_from_embedding_queue", ids=list(encoded))]
        store.index.put_vectors(
            tx, ((entry_id, window) for entry_id in ids for window in windows[entry_id])
        )
        tx.run_many(
            "add_token_signs", ({"id": entry_id, "signs": signs[entry_id]} for entry_id in ids)
        )


@lru_cache(maxsize=4)
def _parse_model_record(stored: str) -> tuple[str, Floats]:
    """Return the model's name and probe vector from what `_record_model` stored."""
    name, probe = json.loads(stored)
    return name, unpack_vectors([bytes.fromhex(probe)])[0]


def _record_model(store: Store, tx: Transaction, encoder: Encoder) -> None:
    """Note in the ledger which model its vectors come from."""
    store.index.prepare_vector_index(tx, len(encoder.probe))
    [probe] = pack_vectors(encoder.probe[np.newaxis])
    tx.run("set_meta", name="embedder", value=json.dumps([encoder.name, probe.hex()]))
