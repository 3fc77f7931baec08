"""`Encoder`, the interface to an embedding model, whether local or behind an endpoint."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from brainconnect.core.search.arrays import Floats

# A fixed sentence whose vector identifies a model. Ledgers store that vector, so never change it.
PROBE = "The ledger keeps each fact with its scope, its source and its history."


class Encoded(NamedTuple):
    """The vectors of one text."""

    # Unit vectors, one for each window of the text that the model can read at once.
    windows: Floats
    # Unit vectors, one for each token, from a model that gives them.
    tokens: Floats | None = None


class Encoder(Protocol):
    """Turns texts into vectors."""

    name: str
    # The vector of `PROBE`. It shows when the model behind a name has changed.
    probe: Floats

    def encode(self, texts: Sequence[str], patience: float) -> list[Encoded]:
        """Encode each text as if it were alone, waiting at most `patience` seconds on a network."""

    def token_counts(self, pieces: Sequence[str]) -> list[int]:
        """Return how many rows each piece of a text contributes to `Encoded.tokens`."""
