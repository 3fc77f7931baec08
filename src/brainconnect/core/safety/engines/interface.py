"""What the safety scan needs of an optional engine."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from brainconnect.core.model.findings import EngineStatus, FindingKind

# Shaped like a GitHub token, and issued by nobody.
SAMPLE_SECRET = f"GITHUB_TOKEN=ghp_{hashlib.sha256(b'sample').hexdigest()[:36]}"


class EngineHit(NamedTuple):
    """One thing that an engine found, and where in the text that it was given."""

    kind: FindingKind
    rule: str
    span: tuple[int, int]
    confidence: float = 0.9


class Engine(Protocol):
    """What each engine's `Scanner` class provides."""

    version: str
    # A text in which a working engine finds something.
    sample: str
    # Whether it reads language, and so gets one text at a time. The others get many texts joined.
    reads_prose: bool

    def scan(self, text: str) -> Iterable[EngineHit]:
        """Return everything found in the text. Raise if any of it could not be scanned."""


class CouldNotRun(Exception):
    """An engine is missing, failed or timed out.

    The reason is shown to callers, so it must never quote the text or the engine's output.
    """

    def __init__(self, status: EngineStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def split_overlapping(text: str, size: int) -> Iterator[tuple[int, str]]:
    """Yield pieces of a text with their offsets. They overlap, so that a cut hides nothing."""
    overlap = min(size // 4, 16_000)
    for start in range(0, max(len(text) - overlap, 1), size - overlap):
        yield start, text[start : start + size]
