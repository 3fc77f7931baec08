"""Secrets, by the detectors of TruffleHog. It is never allowed to try one against its provider."""

import json
from collections.abc import Iterator

from brainconnect.core.config.safety import EngineSettings
from brainconnect.core.safety.engines.interface import SAMPLE_SECRET, Hit
from brainconnect.core.safety.engines.program import Program, located, places

_OFFLINE = ("--no-verification", "--no-update")
_SHORTEST_PART = 8


class Scanner:
    sample = SAMPLE_SECRET
    reads_prose = False

    def __init__(self, settings: EngineSettings) -> None:
        self._program = Program(settings)
        self.version = self._program.version(*_OFFLINE, "--version")

    def scan(self, text: str) -> Iterator[Hit]:
        # It skips a line that has this mark, and the text must not be able to excuse itself.
        given = text.replace("trufflehog:ignore", "trufflehog ignore")
        lines, _ = self._program.run(given, "stdin", "--json", "--fail-on-scan-errors", *_OFFLINE)
        for result in map(json.loads, lines.splitlines()):
            rule, value = result["DetectorName"], result["Raw"]
            yield from located(text, rule, value)
            # For a credential in two parts, `Raw` may be only the id; `RawV2` joins both.
            other = (result.get("RawV2") or "").replace(value, "").strip(":;")
            if len(other) >= _SHORTEST_PART:
                yield from (Hit("secret", rule, span) for span in places(text, other))
