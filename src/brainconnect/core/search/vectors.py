"""Keeps the stored vectors complete, and all from one model."""

import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np

from brainconnect.core.model.errors import BackendError, ModelChanged, ModelUnavailable
from brainconnect.core.search import late_interaction
from brainconnect.core.search.arrays import Floats, pack_vectors, unpack_vectors
from brainconnect.core.search.embedding_model import ENDPOINT_WAIT_SECONDS
from brainconnect.core.search.encoder import Encoded, Encoder
from brainconnect.core.store.base import LOCK_WAIT_SECONDS, Store
from brainconnect.core.store.transaction import NO_LIMIT, Transaction

# One quantised model differs by about this much between processors.
_SAME_MODEL_COSINE = 0.98
_BATCH, _READERS_BATCH = 256, 16
_CHARACTERS_EACH = 500
_BATCH_SECONDS = 120.0
# Twice as long as an import keeps the write lock.
_READERS_WAIT = 0.5


def require_same_model(tx: Transaction, encoder: Encoder) -> None:
    stored = tx.value("get_meta", name="embedder")
    if stored is None:
        return
    name, vector = _identity(stored)
    if name != encoder.name or not is_same_model(encoder, vector):
        raise ModelChanged(
            f"The embedding model has changed since the ledger was indexed with {name}; "
            "run `brainconnect reindex` to embed the entries again."
        )


def is_same_model(encoder: Encoder, stored: Floats) -> bool:
    is_comparable = stored.shape == encoder.probe.shape
    return is_comparable and bool(stored @ encoder.probe >= _SAME_MODEL_COSINE)


def reset_vectors(store: Store, encoder: Encoder) -> None:
    with store.write() as tx:
        store.index.clear_vectors(tx)
        tx.run("queue_all_for_embedding")
        _adopt(store, tx, encoder)


def catch_up(store: Store, encoder: Encoder, seconds: float, first: Sequence[int] = ()) -> None:
    """Embed waiting entries for about this long: `first`, then the newest. A reader calls this."""
    deadline = time.monotonic() + seconds
    waiting = partial(_waiting, store, encoder, _READERS_BATCH)
    try:
        while batch := (first and waiting("unembedded_among", ids=first)) or waiting(
            "unembedded_entries", before=NO_LIMIT
        ):
            encoded = encoder.encode(list(batch.values()), ENDPOINT_WAIT_SECONDS)
            _save(store, encoder, dict(zip(batch, encoded, strict=True)), lock_wait=_READERS_WAIT)
            if time.monotonic() > deadline:
                break
    except ModelUnavailable:
        raise
    except BackendError:
        # A busy or full disk must not fail a read. The entries stay queued and match by keyword.
        return


def embed_all(store: Store, encoder: Encoder, advance: Callable[[int], None]) -> None:
    """Embed all that waits. Each batch is saved while the next is encoded, so no core idles."""
    with ThreadPoolExecutor(1) as background:

        def start(before: int) -> tuple[dict[int, str], Future[list[Encoded]] | None]:
            batch = _waiting(store, encoder, _BATCH, "unembedded_entries", before=before)
            texts = list(batch.values())
            if not texts:
                return batch, None
            return batch, background.submit(encoder.encode, texts, _BATCH_SECONDS)

        batch, encoding = start(NO_LIMIT)
        while encoding:
            done = dict(zip(batch, encoding.result(), strict=True))
            batch, encoding = start(min(done))
            _save(store, encoder, done, lock_wait=LOCK_WAIT_SECONDS)
            advance(len(done))


def _waiting(
    store: Store, encoder: Encoder, size: int, statement: str, **which: object
) -> dict[int, str]:
    with store.read() as tx:
        batch: dict[int, str] = dict(tx.rows(statement, limit=size, **which))
        if batch:
            require_same_model(tx, encoder)
    # Token vectors are large, so long entries make a shorter batch.
    sizes = accumulate(map(len, batch.values()), initial=0)
    return {
        i: text
        for (i, text), used in zip(batch.items(), sizes, strict=False)
        if used < size * _CHARACTERS_EACH
    }


def _save(store: Store, encoder: Encoder, encoded: dict[int, Encoded], lock_wait: float) -> None:
    packed = {
        entry_id: (
            pack_vectors(one.windows),
            b"" if one.tokens is None else late_interaction.stored_signs(one.tokens),
        )
        for entry_id, one in encoded.items()
    }
    with store.write(wait=lock_wait) as tx:
        require_same_model(tx, encoder)
        if tx.value("get_meta", name="embedder") is None:
            _adopt(store, tx, encoder)
        # Meanwhile another process may have embedded some, or erased them.
        new = [i for (i,) in tx.rows("take_from_embedding_queue", ids=list(packed))]
        store.index.put_vectors(tx, ((i, vector) for i in new for vector in packed[i][0]))
        tx.run_many("add_token_signs", ({"id": i, "signs": packed[i][1]} for i in new))


@lru_cache(maxsize=4)
def _identity(stored: str) -> tuple[str, Floats]:
    name, probe = json.loads(stored)
    return name, unpack_vectors([bytes.fromhex(probe)])[0]


def _adopt(store: Store, tx: Transaction, encoder: Encoder) -> None:
    store.index.prepare_vector_index(tx, len(encoder.probe))
    [probe] = pack_vectors(encoder.probe[np.newaxis])
    tx.run("set_meta", name="embedder", value=json.dumps([encoder.name, probe.hex()]))
