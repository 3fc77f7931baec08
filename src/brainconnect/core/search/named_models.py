"""The embedding models that `[embed] model` can name by one word.

Each takes the mean of its tokens' states as a text's vector, and wants no prefix on a query or an
entry. That is also how `OnnxEncoder` treats any other model.
"""

from typing import Literal, NamedTuple

from brainconnect.core.config.settings import DEFAULT_MODEL

Architecture = Literal["minilm", "mpnet"]


class NamedModel(NamedTuple):
    """One revision of a published model."""

    repository: str
    revision: str
    weights_bytes: int
    architecture: Architecture


NAMED_MODELS = {
    DEFAULT_MODEL: NamedModel(
        "sentence-transformers/all-MiniLM-L12-v2",
        "a50ef00143b4d5391434df20ae11632588ac25be",
        weights_bytes=133_466_304,
        architecture="minilm",
    ),
    "accurate": NamedModel(
        "sentence-transformers/all-mpnet-base-v2",
        "e8c3b32edf5434bc2275fc9bab85f82640a19130",
        weights_bytes=437_971_872,
        architecture="mpnet",
    ),
    "multilingual": NamedModel(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        weights_bytes=470_641_600,
        architecture="minilm",
    ),
}
