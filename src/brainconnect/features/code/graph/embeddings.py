"""Embeds the names and docs of parsed concepts, so that `ask` can match them by meaning.

NumPy is slow to load, so this module is imported only once there are vectors to handle.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from brainconnect.core.model.reports import Progress
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.search import arrays, vectors
from brainconnect.core.search.arrays import Floats
from brainconnect.core.search.embedding_model import ENDPOINT_WAIT_SECONDS, EmbeddingModel
from brainconnect.core.search.encoder import Encoder
from brainconnect.core.store.base import LOCK_WAIT_SECONDS, Store
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph.code_index import (
    CodeIndex,
    ConceptRow,
)
from brainconnect.features.code.graph.embedding_marks import hash_with_model, mark_of, text_to_embed
from brainconnect.features.code.graph.parsed_code import MapKey

# The mark of the vector of a fixed text. It shows when another model has taken the same name.
_PROBE = "probe"


class _Pace(NamedTuple):
    """How much to embed at once, and how long to wait for the model and for the write lock."""

    batch_size: int
    model_seconds: float
    lock_seconds: float


class _Matrix(NamedTuple):
    """An index's vectors, a row for each id, with the probe of the model that made them."""

    probe: bytes
    ids: list[str]
    vectors: Floats


_WHILE_LEARNING = _Pace(256, 120.0, LOCK_WAIT_SECONDS)
_WHILE_ASKING = _Pace(32, ENDPOINT_WAIT_SECONDS, 0.5)

_matrices: WeakKeyDictionary[CodeIndex, _Matrix] = WeakKeyDictionary()


def embed_map(
    store: Store,
    model: EmbeddingModel,
    index: CodeIndex,
    progress: Progress = ignore_progress,
    seconds: float = math.inf,
) -> int:
    """Embed a map's concepts that have no vector, and return how many are left after `seconds`.

    If there is none to embed, no model is loaded.
    """
    load_encoder = partial(model.wait_until_loaded, download=False)
    deadline = time.monotonic() + seconds
    return _embed_missing(
        store, model, index, load_encoder, _WHILE_LEARNING, progress=progress, deadline=deadline
    )


def list_begun_maps(store: Store) -> list[MapKey]:
    """Return the maps whose embedding has begun, whether or not it is finished."""
    with store.read() as tx:
        return [MapKey(*row) for row in tx.rows("code_maps_with_vector", mark=_PROBE)]


def embed_until(
    store: Store, model: EmbeddingModel, encoder: Encoder, index: CodeIndex, deadline: float
) -> int:
    """Embed concepts until a time on the monotonic clock, and return how many are left."""
    finished = (index.version, hash_with_model(model, index.version))
    with store.read() as tx:
        is_finished = tx.rows("code_embedded", **index.key._asdict()) == [finished]
        if is_finished and _is_same_model(tx, index, encoder):
            return 0
    _reset_if_model_changed(store, index, encoder, _WHILE_ASKING)
    return _embed_missing(store, model, index, lambda: encoder, _WHILE_ASKING, deadline=deadline)


def measure_cosines(
    tx: Transaction, model: EmbeddingModel, index: CodeIndex, question: Floats
) -> dict[str, float]:
    """Return the cosine between a question's vector and that of each embedded concept, by id."""
    matrix = _load_matrix(tx, model, index)
    if matrix is None or matrix.vectors.shape[1] != len(question):
        return {}
    return dict(zip(matrix.ids, (matrix.vectors @ question).tolist(), strict=True))


def _load_matrix(tx: Transaction, model: EmbeddingModel, index: CodeIndex) -> _Matrix | None:
    """Return an index's vectors, if it has any. They are cached once every concept has one."""
    where = index.key._asdict()
    probe = bytes(tx.value("code_vector", **where, mark=_PROBE) or b"")
    cached = _matrices.get(index)
    if cached is not None and cached.probe == probe:
        return cached
    stored: dict[str, bytes] = dict(tx.rows("code_vectors", **where))
    packed = {}
    for concept_id, row in index.concepts.items():
        mark = mark_of(model, row)
        if mark in stored:
            packed[concept_id] = stored[mark]
    if not packed:
        return None
    matrix = _Matrix(probe, list(packed), arrays.unpack_vectors(list(packed.values())))
    if len(packed) == len(index.concepts):
        _matrices[index] = matrix
    return matrix


def _embed_missing(
    store: Store,
    model: EmbeddingModel,
    index: CodeIndex,
    load_encoder: Callable[[], Encoder],
    pace: _Pace,
    *,
    progress: Progress = ignore_progress,
    deadline: float = math.inf,
) -> int:
    """Embed the concepts that lack a vector, and return how many still do.

    Each batch is saved as it is done, so a run that is stopped loses little.
    """
    where = index.key._asdict()
    wanted = {mark_of(model, row): row for row in sorted(index.concepts.values(), key=_lacks_doc)}
    with store.read() as tx:
        stored = {mark for (mark,) in tx.rows("code_marks", **where)} - {_PROBE}
    if not wanted.keys() <= stored:
        encoder = load_encoder()
        if _reset_if_model_changed(store, index, encoder, pace):
            stored = set()
        missing = [mark for mark in wanted if mark not in stored]
        for done in range(0, len(missing), pace.batch_size):
            batch = {mark: wanted[mark] for mark in missing[done : done + pace.batch_size]}
            is_late = time.monotonic() > deadline
            if is_late or not _embed_batch(store, model, encoder, index, batch, pace):
                return len(missing) - done
            progress("Embedding", done + len(batch), len(missing))
    with store.write(wait=pace.lock_seconds) as tx:
        embedded = hash_with_model(model, index.version)
        # If the map has changed meanwhile, a vector that seems unused may be a new concept's.
        if tx.run("mark_code_embedded", **where, version=index.version, embedded=embedded):
            unused = stored - wanted.keys()
            tx.run_many("delete_code_vector", (where | {"mark": mark} for mark in unused))
    return 0


def _embed_batch(
    store: Store,
    model: EmbeddingModel,
    encoder: Encoder,
    index: CodeIndex,
    batch: dict[str, ConceptRow],
    pace: _Pace,
) -> bool:
    """Embed and store concepts. Return False if the map is gone, or has another model by now."""
    where = index.key._asdict()
    with model.back_off_on_failure():
        encoded = encoder.encode([text_to_embed(row) for row in batch.values()], pace.model_seconds)
    rows = [
        where | {"mark": mark, "vector": arrays.pack_vectors(result.windows[:1])[0]}
        for mark, result in zip(batch, encoded, strict=True)
    ]
    with store.write(wait=pace.lock_seconds) as tx:
        if not (tx.rows("code_embedded", **where) and _is_same_model(tx, index, encoder)):
            return False
        tx.run_many("put_code_vector", rows)
    return True


def _reset_if_model_changed(store: Store, index: CodeIndex, encoder: Encoder, pace: _Pace) -> bool:
    """Delete a map's vectors unless this encoder made them, and return whether that was needed."""
    where = index.key._asdict()
    with store.write(wait=pace.lock_seconds) as tx:
        if _is_same_model(tx, index, encoder):
            return False
        tx.run("delete_code_vectors", **where)
        if tx.run("mark_code_embedded", **where, version=index.version, embedded=None):
            [probe] = arrays.pack_vectors(encoder.probe[None])
            tx.run("put_code_vector", **where, mark=_PROBE, vector=probe)
    return True


def _is_same_model(tx: Transaction, index: CodeIndex, encoder: Encoder) -> bool:
    probe = tx.value("code_vector", **index.key._asdict(), mark=_PROBE)
    return probe is not None and vectors.is_same_model(encoder, arrays.unpack_vectors([probe])[0])


def _lacks_doc(row: ConceptRow) -> bool:
    """Sort documented concepts first, because a vector adds most to what their names say."""
    _, _, _, _, _, doc = row
    return not doc
