"""A sentence encoder that runs on this machine, through ONNX Runtime."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from brainconnect.search.encoder import PROBE, Encoded, Floats, unit
from brainconnect.search.model_files import ModelFiles

_WINDOW_TOKENS = 126


class OnnxEncoder:
    def __init__(self, files: ModelFiles) -> None:
        # The official builds report usage to their maker unless this is set before the import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Texts run side by side instead, which uses the cores better than splitting each one.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            files.weights, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [needed.name for needed in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
        self._opening, *_, self._closing = self._token_ids("a", framed=True)
        self._token_count = lru_cache(4_096)(lambda piece: len(self._token_ids(piece)))
        self.name = files.name
        self.probe = self._encode_one(PROBE).windows[0]

    def encode(self, texts: Sequence[str], patience: float) -> list[Encoded]:
        # Never in batches: a quantised model's output shifts with the rest of its batch.
        if len(texts) == 1:
            return [self._encode_one(texts[0])]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self._encode_one, texts))

    def token_counts(self, pieces: Sequence[str]) -> list[int]:
        return [self._token_count(piece) for piece in pieces]

    def _encode_one(self, text: str) -> Encoded:
        ids = self._token_ids(text)
        count = max(1, math.ceil(len(ids) / _WINDOW_TOKENS))
        states = [self._run(window.tolist()) for window in np.array_split(np.array(ids), count)]
        return Encoded(
            windows=unit(np.stack([state.mean(axis=0) for state in states])),
            tokens=unit(np.concatenate([state[1:-1] for state in states])),
        )

    def _token_ids(self, text: str, *, framed: bool = False) -> list[int]:
        return self._tokenizer.encode(
            text,
            add_special_tokens=framed,
            # "[SEP]" in someone's text is five characters, not a control token.
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        ).ids

    def _run(self, ids: list[int]) -> Floats:
        row = np.array([[self._opening, *ids, self._closing]], dtype=np.int64)
        feed = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        states: Floats = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        return states
