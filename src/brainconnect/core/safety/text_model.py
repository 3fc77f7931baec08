"""Runs a local text model through ONNX Runtime, for the classifier, search and the judge."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from brainconnect.core.system import models

_LOG_ONLY_FATAL = 4


def open_session(
    graph: Path, *, threads: int, weights: Mapping[str, NDArray[Any]] | None = None
) -> Any:
    """Load an ONNX graph. `weights` supplies by name the tensors that its file leaves out."""
    models.switch_off_telemetry()
    import onnxruntime  # Slow to load, and its telemetry must be off by then.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its errors can name token ids, which would give the text away.
    options.log_severity_level = _LOG_ONLY_FATAL
    if weights:
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class TextTokenizer:
    """Turns text into a model's token ids."""

    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(path).compile()
        self._opening, *_, self._closing = self.token_ids("a", framed=True)

    def token_ids(self, text: str, *, framed: bool = False) -> list[int]:
        """Return a text's token ids; if `framed`, between the opening and closing tokens."""
        return self._tokenizer.encode(
            text,
            add_special_tokens=framed,
            # "[SEP]" in someone's text is five characters, not a control token.
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        ).ids

    def frame(self, ids: list[int]) -> list[int]:
        """Return these ids between the opening and closing tokens."""
        return [self._opening, *ids, self._closing]


class TextModel:
    """An ONNX model together with its tokenizer."""

    def __init__(self, weights: Path, tokenizer: Path, *, threads: int = 0) -> None:
        """Load the model. With 0 for `threads`, one run takes every core."""
        self._session = open_session(weights, threads=threads)
        self._inputs = [needed.name for needed in self._session.get_inputs()]
        self._tokenizer = TextTokenizer(tokenizer)
        self.token_ids = self._tokenizer.token_ids

    def run(self, ids: list[int]) -> NDArray[np.float32]:
        """Add the opening and closing tokens to these, and return the model's first output."""
        row = np.array([self._tokenizer.frame(ids)], dtype=np.int64)
        feed = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        outputs = self._session.run(None, {name: feed[name] for name in self._inputs})
        first: NDArray[np.float32] = outputs[0][0]
        return first
