"""Finds secrets with TruffleHog, which is never allowed to try one against its provider."""

import json
from collections.abc import Iterator

from brainconnect.core.config.safety import EngineSettings
from brainconnect.core.safety.engines.interface import SAMPLE_SECRET, EngineHit
from brainconnect.core.safety.engines.program import ScannerProgram, find_spans, locate_secret

_OFFLINE = ("--no-verification", "--no-update")
_SHORTEST_PART = 8


class Scanner:
    """The `trufflehog` engine."""

    sample = SAMPLE_SECRET
    reads_prose = False

    def __init__(self, settings: EngineSettings) -> None:
        self._program = ScannerProgram(settings)
        self.version = self._program.version(*_OFFLINE, "--version")

    def scan(self, text: str) -> Iterator[EngineHit]:
        """Yield every place that holds a value that TruffleHog reports."""
        # It skips a line that has this mark, and the text must not be able to opt out of the scan.
        unmarked = text.replace("trufflehog:ignore", "trufflehog ignore")
        lines, _ = self._program.run(
            unmarked, "stdin", "--json", "--fail-on-scan-errors", *_OFFLINE
        )
        for result in map(json.loads, lines.splitlines()):
            rule, value = result["DetectorName"], result["Raw"]
            yield from locate_secret(text, rule, value)
            # For a credential in two parts, `Raw` may be only the id; `RawV2` joins both.
            second_part = (result.get("RawV2") or "").replace(value, "").strip(":;")
            if len(second_part) >= _SHORTEST_PART:
                yield from (
                    EngineHit("secret", rule, span) for span in find_spans(text, second_part)
                )
