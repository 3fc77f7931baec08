"""Reads the published model: its tokenizer, and its weights in place."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from brainconnect.core.judge import files

# The most tokens of one note that the model reads, and of a pair with its three markers.
NOTE_TOKENS = 126
PAIR_TOKENS = 2 * NOTE_TOKENS + 3

_OPENING, _SEPARATOR = 1, 2
_WORD_VECTORS = "deberta.embeddings.word_embeddings.weight"


class Checkpoint:
    """The model's files. Training and judging both turn a pair into the model's input here."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(folder / files.TOKENIZER).compile()
        self.weights = _map_safetensors(folder / files.WEIGHTS)
        # Two thirds of the file. Looked up here, only the rows in use are ever read.
        self._word_vectors = self.weights.pop(_WORD_VECTORS)

    def token_ids(self, text: str) -> list[int]:
        """Return a text's token ids, with no markers."""
        return self._tokenizer.encode(
            text,
            add_special_tokens=False,
            # "[SEP]" in someone's text is five characters, not a control token.
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        ).ids

    def embed_pair(self, old: str, new: str) -> NDArray[np.float32]:
        """Return a vector for each token of a pair. The new note is the premise."""
        premise, hypothesis = (self.token_ids(text)[:NOTE_TOKENS] for text in (new, old))
        return self._word_vectors[[_OPENING, *premise, _SEPARATOR, *hypothesis, _SEPARATOR]]


def _map_safetensors(path: Path) -> dict[str, NDArray[np.float32]]:
    """Return a safetensors file's 32-bit tensors by name, as views of the mapped file."""
    content = np.asarray(np.memmap(path, mode="r"))
    body = 8 + int.from_bytes(content[:8].tobytes(), "little")
    tensors = {}
    for name, tensor in json.loads(content[8:body].tobytes()).items():
        if tensor.get("dtype") == "F32":
            start, end = tensor["data_offsets"]
            values = content[body + start : body + end].view(np.float32)
            tensors[name] = values.reshape(tensor["shape"])
    return tensors
