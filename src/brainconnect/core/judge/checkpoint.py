"""Reads the published model: its tokenizer, and its weights in place."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from brainconnect.core.judge import files
from brainconnect.core.search.safetensors import map_safetensors

# The most tokens of one note that the model reads, and of a pair with its three markers.
NOTE_TOKENS = 126
PAIR_TOKENS = 2 * NOTE_TOKENS + 3

_OPENING, _SEPARATOR = 1, 2
_WORD_VECTORS = "deberta.embeddings.word_embeddings.weight"


class Checkpoint:
    """The model's files. Training and judging both turn a pair into the model's input here."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(folder / files.TOKENIZER).compile()
        self.weights = map_safetensors(folder / files.WEIGHTS)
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
