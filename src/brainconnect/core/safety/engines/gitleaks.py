"""Finds secrets with the default rules of Gitleaks."""

import json
from collections.abc import Iterator

from brainconnect.core.config.safety import EngineSettings
from brainconnect.core.safety.engines.interface import SAMPLE_SECRET, EngineHit
from brainconnect.core.safety.engines.program import ScannerProgram, locate_secret

_ARGUMENTS = (
    "stdin",
    "--no-banner",
    "--report-format=json",
    "--report-path=-",
    # By default, a finding and a failure both exit with 1.
    "--exit-code=0",
    # A `gitleaks:allow` comment in the text must not switch the scan off.
    "--ignore-gitleaks-allow",
)


class Scanner:
    """The `gitleaks` engine."""

    sample = SAMPLE_SECRET
    reads_prose = False

    def __init__(self, settings: EngineSettings) -> None:
        self._program = ScannerProgram(settings)
        self.version = self._program.version("version")

    def scan(self, text: str) -> Iterator[EngineHit]:
        """Yield every place that holds a value that Gitleaks reports."""
        report, _ = self._program.run(text, *_ARGUMENTS)
        leaks = ((leak["RuleID"], leak["Secret"] or leak["Match"]) for leak in json.loads(report))
        for rule, value in dict.fromkeys(leaks):
            yield from locate_secret(text, rule, value)
