"""Runs an embedding model from its publisher's safetensors file, through ONNX Runtime.

The graphs in `graphs/` hold no weights; `make encoder-graphs` writes them. The weights are rounded
to bytes as they are loaded.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainconnect.core.safety.text_model import TextTokenizer, open_session
from brainconnect.core.search.arrays import Floats
from brainconnect.core.search.named_models import Architecture
from brainconnect.core.search.safetensors import map_safetensors

_GRAPHS = Path(__file__).with_name("graphs")
_LAYERS = 12
# What the graphs call each part of a layer, and what the publishers' files call it.
_FEED_FORWARD = {
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "narrow_norm": "output.LayerNorm",
}
_ATTENTION = {
    "minilm": {
        "query": "attention.self.query",
        "key": "attention.self.key",
        "value": "attention.self.value",
        "mix": "attention.output.dense",
        "mix_norm": "attention.output.LayerNorm",
    },
    "mpnet": {
        "query": "attention.attn.q",
        "key": "attention.attn.k",
        "value": "attention.attn.v",
        "mix": "attention.attn.o",
        "mix_norm": "attention.LayerNorm",
    },
}
# Seven bits and not eight, since a processor without VNNI adds products in 16 bits and overflows.
_LARGEST_WEIGHT = 63
# MPNet numbers positions from 2, and sorts distances into 16 buckets in each direction.
_MPNET_FIRST_POSITION = 2
_BUCKET_STARTS = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91)


class CheckpointModel:
    """Like `TextModel`, for weights that are not published as ONNX."""

    def __init__(self, weights: Path, tokenizer: Path, architecture: Architecture) -> None:
        tensors = map_safetensors(weights)
        # Most of a multilingual model's file. Looked up here, only the rows in use are ever read.
        self._words = tensors["embeddings.word_embeddings.weight"]
        positions = tensors["embeddings.position_embeddings.weight"]
        if architecture == "mpnet":
            self._positions = positions[_MPNET_FIRST_POSITION:]
        else:
            self._positions = positions + tensors["embeddings.token_type_embeddings.weight"][0]
        self._bias_by_bucket = tensors.get("encoder.relative_attention_bias.weight")
        self._weights = _prepare_weights(tensors, architecture)
        graph = _GRAPHS / f"{architecture}.onnx"
        self._session = open_session(graph, threads=1, weights=self._weights)
        self._tokenizer = TextTokenizer(tokenizer)
        self.token_ids = self._tokenizer.token_ids

    def run(self, ids: list[int]) -> Floats:
        """Add the opening and closing tokens to these, and return the state of each token."""
        row = self._tokenizer.frame(ids)
        feed = {"embeddings": (self._words[row] + self._positions[: len(row)])[np.newaxis]}
        if self._bias_by_bucket is not None:
            bias = self._bias_by_bucket.T[:, _bucket_distances(len(row))]
            feed["distance_bias"] = bias[np.newaxis]
        states: Floats = self._session.run(None, feed)[0][0]
        return states


def _prepare_weights(
    tensors: dict[str, Floats], architecture: Architecture
) -> dict[str, NDArray[Any]]:
    """Return the tensors that a graph needs, under its names for them."""
    weights: dict[str, NDArray[Any]] = {
        f"embeddings.{kind}": tensors[f"embeddings.LayerNorm.{kind}"] for kind in ("weight", "bias")
    }
    for layer in range(_LAYERS):
        for part, published_part in (_ATTENTION[architecture] | _FEED_FORWARD).items():
            name, published = f"{layer}.{part}", f"encoder.layer.{layer}.{published_part}"
            weight = tensors[f"{published}.weight"]
            weights[f"{name}.bias"] = tensors[f"{published}.bias"]
            if weight.ndim == 1:
                weights[f"{name}.weight"] = weight
            else:
                weights[f"{name}.weight"], weights[f"{name}.scale"] = _quantise(weight)
    return weights


def _quantise(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Return a matrix as bytes, with a column for each output, and each column's scale."""
    scale = np.maximum(weight.max(axis=1), -weight.min(axis=1)) / _LARGEST_WEIGHT
    scaled = weight * (1 / scale)[:, np.newaxis]
    return np.ascontiguousarray(np.rint(scaled, out=scaled).astype(np.int8).T), scale


def _bucket_distances(length: int) -> NDArray[np.intp]:
    """Return MPNet's bucket for the distance from each token to each other."""
    offsets = np.arange(length) - np.arange(length)[:, np.newaxis]
    buckets: NDArray[np.intp] = np.searchsorted(_BUCKET_STARTS, np.abs(offsets), side="right")
    buckets[offsets > 0] += len(_BUCKET_STARTS) + 1
    return buckets
