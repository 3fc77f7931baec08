"""What search needs of an embedding model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from brainconnect.core.search.arrays import Floats

PROBE = "The ledger keeps each fact with its scope, its source and its history."


class Encoded(NamedTuple):
    # Unit vectors, one for each window of the text that the model can read at once.
    windows: Floats
    # Unit vectors, one for each token, from a model that gives them.
    tokens: Floats | None = None


class Encoder(Protocol):
    name: str
    # The vector of `PROBE`. A name can stay while the model behind it changes; this cannot.
    probe: Floats

    def encode(self, texts: Sequence[str], patience: float) -> list[Encoded]:
        """Encode each text as if it were alone, waiting at most `patience` seconds on a network."""

    def token_counts(self, pieces: Sequence[str]) -> list[int]:
        """How many tokens each piece of a text contributes to `Encoded.tokens`."""
