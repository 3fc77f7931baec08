"""Vectors of parsed concepts' names and docs, stored under a hash of what was embedded."""

import hashlib
import re
import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from brainconnect.core.model.reports import Progress
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.embedding_model import ENDPOINT_WAIT_SECONDS, EmbeddingModel
from brainconnect.core.store.base import LOCK_WAIT_SECONDS, Store
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.code_index import CodeIndex, ConceptRow, load_code_index

if TYPE_CHECKING:
    from brainconnect.core.search.arrays import Floats
    from brainconnect.core.search.encoder import Encoder

_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# The row that tells whether another model has taken the same name.
_PROBE = "probe"
_BATCH, _READERS_BATCH = 256, 32
_BATCH_SECONDS = 120.0
_READERS_WAIT = 0.5

_matrices: WeakKeyDictionary[CodeIndex, tuple[bytes, list[str], "Floats"]] = WeakKeyDictionary()


def text_to_embed(row: ConceptRow) -> str:
    """What the model reads: an identifier's words, since it knows few identifiers."""
    name, kind, path, _, _, doc = row
    # The model may be another party's, and a map keeps names and paths as they are.
    name, path = mask_secrets(name), mask_secrets(path)
    place = path.rstrip("/").rpartition("/")[2].rsplit(".", 1)[0]
    named = place if kind in ("File", "Folder") else f"{place} {name}"
    return f"{_BREAK.sub(' ', named).strip().lower() or name}. {doc}".strip()


def embed_all(
    store: Store, model: EmbeddingModel, where: parsed_code.MapKey, progress: Progress
) -> None:
    """Each batch is saved, so a stopped run loses little. With none to do, no model is loaded."""
    with store.read() as tx:
        [(version, embedded)] = tx.rows("code_embedded", **where._asdict()) or [("", None)]
        if not version or embedded == _state(version, model):
            return
        code = load_code_index(tx, where, version, "")
    _embed(store, model, code, lambda: model.wait_until_loaded(download=False), progress, None)


def catch_up(
    store: Store, model: EmbeddingModel, encoder: "Encoder", code: CodeIndex, until: float
) -> int:
    """For a reader, who waits `until` a time on the monotonic clock. Returns how many are left."""
    with store.read() as tx:
        state = tx.rows("code_embedded", **code.where._asdict())
        if state == [(code.version, _state(code.version, model))] and _is_ours(tx, code, encoder):
            return 0
    _adopt(store, code, encoder, _READERS_WAIT)
    return _embed(store, model, code, lambda: encoder, lambda *_: None, until)


def nearness(
    tx: Transaction, model: EmbeddingModel, code: CodeIndex, question: "Floats"
) -> dict[str, float]:
    """The cosine of each embedded concept, by id."""
    from brainconnect.core.search.arrays import unpack_vectors

    place = code.where._asdict()
    probe = bytes(tx.value("code_vector", **place, mark=_PROBE) or b"")
    if (kept := _matrices.get(code)) is None or kept[0] != probe:
        stored: dict[str, bytes] = dict(tx.rows("code_vectors", **place))
        marks = (_mark(model, _gist(row)) for row in code.rows.values())
        found = {
            i: stored[mark] for i, mark in zip(code.rows, marks, strict=True) if mark in stored
        }
        if not found:
            return {}
        kept = (probe, list(found), unpack_vectors(list(found.values())))
        if len(found) == len(code.rows):
            _matrices[code] = kept
    _, ids, matrix = kept
    if matrix.shape[1] != len(question):
        return {}
    return dict(zip(ids, (matrix @ question).tolist(), strict=True))


def _embed(
    store: Store,
    model: EmbeddingModel,
    code: CodeIndex,
    open_encoder: Callable[[], "Encoder"],
    progress: Progress,
    until: float | None,
) -> int:
    place = code.where._asdict()
    size, patience, wait = (
        (_BATCH, _BATCH_SECONDS, LOCK_WAIT_SECONDS)
        if until is None
        else (_READERS_BATCH, ENDPOINT_WAIT_SECONDS, _READERS_WAIT)
    )
    # Documented concepts first, since their meaning says most beyond their names.
    rows = sorted(code.rows.values(), key=lambda row: not row[5])
    wanted = {_mark(model, _gist(row)): row for row in rows}
    with store.read() as tx:
        stored = {mark for (mark,) in tx.rows("code_marks", **place)} - {_PROBE}
    if not wanted.keys() <= stored:
        from brainconnect.core.search.arrays import pack_vectors

        encoder = open_encoder()
        stored = stored if _adopt(store, code, encoder, wait) else set()
        missing = [mark for mark in wanted if mark not in stored]
        for first in range(0, len(missing), size):
            if until is not None and time.monotonic() > until:
                return len(missing) - first
            batch = missing[first : first + size]
            with model.back_off_on_failure():
                encoded = encoder.encode([text_to_embed(wanted[mark]) for mark in batch], patience)
            packed = (pack_vectors(one.windows[:1])[0] for one in encoded)
            new = [place | {"mark": m, "vector": v} for m, v in zip(batch, packed, strict=True)]
            with store.write(wait=wait) as tx:
                if not (tx.rows("code_embedded", **place) and _is_ours(tx, code, encoder)):
                    return len(missing) - first
                tx.run_many("put_code_vector", new)
            progress("Embedding", first + len(batch), len(missing))
    with store.write(wait=wait) as tx:
        done = {"version": code.version, "embedded": _state(code.version, model)}
        # If the map has changed meanwhile, what seems stale may be new.
        if tx.run("mark_code_embedded", **place, **done):
            tx.run_many("delete_code_vector", (place | {"mark": m} for m in stored - wanted.keys()))
    return 0


def _adopt(store: Store, code: CodeIndex, encoder: "Encoder", wait: float) -> bool:
    """Drop another model's vectors. Returns whether those that were there have been kept."""
    from brainconnect.core.search.arrays import pack_vectors

    place = code.where._asdict()
    with store.write(wait=wait) as tx:
        if _is_ours(tx, code, encoder):
            return True
        tx.run("delete_code_vectors", **place)
        if tx.run("mark_code_embedded", **place, version=code.version, embedded=None):
            [probe] = pack_vectors(encoder.probe[None])
            tx.run("put_code_vector", **place, mark=_PROBE, vector=probe)
    return False


def _is_ours(tx: Transaction, code: CodeIndex, encoder: "Encoder") -> bool:
    from brainconnect.core.search import vectors
    from brainconnect.core.search.arrays import unpack_vectors

    stored = tx.value("code_vector", **code.where._asdict(), mark=_PROBE)
    return stored is not None and vectors.is_same_model(encoder, unpack_vectors([stored])[0])


def _gist(row: ConceptRow) -> str:
    """All that `wording` depends on, and far quicker to make."""
    return f"{row[2].rpartition('/')[2]} {row[0]} {row[5]}"


def _state(version: str, model: EmbeddingModel) -> str:
    return _mark(model, version)


def _mark(model: EmbeddingModel, text: str) -> str:
    name = model.settings.folder or model.settings.model
    return hashlib.blake2b(f"{name}\0{text}".encode(), digest_size=10).hexdigest()
