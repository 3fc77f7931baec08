"""What the safety scan needs of an optional engine."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from brainconnect.core.model.findings import EngineStatus, FindingKind

# Shaped like a GitHub token, and issued by nobody.
SAMPLE_SECRET = f"GITHUB_TOKEN=ghp_{hashlib.sha256(b'sample').hexdigest()[:36]}"


class Hit(NamedTuple):
    kind: FindingKind
    rule: str
    span: tuple[int, int]
    confidence: float = 0.9


class Engine(Protocol):
    version: str
    # A text in which a working engine finds something.
    sample: str
    # Whether it reads language, and so gets each text apart. The others get many texts joined.
    reads_prose: bool

    def scan(self, text: str) -> Iterable[Hit]:
        """Everything found in the text. Raises rather than return less."""


class CouldNotRun(Exception):
    """The reason is shown to callers, so it must never quote the text or an engine's output."""

    def __init__(self, status: EngineStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def pieces(text: str, size: int) -> Iterator[tuple[int, str]]:
    """Cover a text with pieces and their offsets. They overlap, so that a cut hides nothing."""
    overlap = min(size // 4, 16_000)
    for start in range(0, max(len(text) - overlap, 1), size - overlap):
        yield start, text[start : start + size]
