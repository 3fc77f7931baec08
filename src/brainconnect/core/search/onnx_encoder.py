"""A sentence encoder that runs on this machine, through ONNX Runtime."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np

from brainconnect.core.model.errors import ModelUnavailable
from brainconnect.core.safety.text_model import TextModel
from brainconnect.core.search.arrays import to_unit_length
from brainconnect.core.search.checkpoint_model import CheckpointModel
from brainconnect.core.search.encoder import PROBE, Encoded
from brainconnect.core.search.model_files import ModelFiles

_WINDOW_TOKENS = 126


class OnnxEncoder:
    """An `Encoder` for a model's local files. It also gives a vector for each token."""

    def __init__(self, files: ModelFiles) -> None:
        # Texts run side by side instead, which uses the cores better than splitting each one.
        self._model = _open_model(files)
        self._token_count = lru_cache(4_096)(lambda piece: len(self._model.token_ids(piece)))
        self.name = files.name
        self.probe = self._encode_one(PROBE).windows[0]

    def encode(self, texts: Sequence[str], patience: float) -> list[Encoded]:
        """Encode each text on its own, on all cores. `patience` is unused."""
        # Never in batches: a quantised model's output shifts with the rest of its batch, so vectors
        # would depend on the order of import.
        if len(texts) == 1:
            return [self._encode_one(texts[0])]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self._encode_one, texts))

    def token_counts(self, pieces: Sequence[str]) -> list[int]:
        """Return how many tokens each piece has."""
        return [self._token_count(piece) for piece in pieces]

    def _encode_one(self, text: str) -> Encoded:
        ids = self._model.token_ids(text)
        window_count = max(1, math.ceil(len(ids) / _WINDOW_TOKENS))
        states = [
            self._model.run(window.tolist())
            for window in np.array_split(np.array(ids), window_count)
        ]
        return Encoded(
            windows=to_unit_length(np.stack([state.mean(axis=0) for state in states])),
            # The first and last tokens of a window are the model's own markers.
            tokens=to_unit_length(np.concatenate([state[1:-1] for state in states])),
        )


def _open_model(files: ModelFiles) -> TextModel | CheckpointModel:
    if files.named is None:
        return TextModel(files.weights, files.tokenizer, threads=1)
    if files.weights.stat().st_size != files.named.weights_bytes:
        raise ModelUnavailable(
            f"{files.weights} is damaged, or is not revision {files.named.revision[:7]} of "
            f"{files.name}; replace it."
        )
    return CheckpointModel(files.weights, files.tokenizer, files.named.architecture)
