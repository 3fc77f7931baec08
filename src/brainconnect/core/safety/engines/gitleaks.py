"""Secrets, by the default rules of Gitleaks."""

import json
from collections.abc import Iterator

from brainconnect.core.config.safety import EngineSettings
from brainconnect.core.safety.engines.interface import SAMPLE_SECRET, Hit
from brainconnect.core.safety.engines.program import Program, located

_ARGUMENTS = (
    "stdin",
    "--no-banner",
    "--report-format=json",
    "--report-path=-",
    # By default a find and a failure both exit with 1.
    "--exit-code=0",
    # The text must not be able to excuse itself.
    "--ignore-gitleaks-allow",
)


class Scanner:
    sample = SAMPLE_SECRET
    reads_prose = False

    def __init__(self, settings: EngineSettings) -> None:
        self._program = Program(settings)
        self.version = self._program.version("version")

    def scan(self, text: str) -> Iterator[Hit]:
        report, _ = self._program.run(text, *_ARGUMENTS)
        leaks = ((leak["RuleID"], leak["Secret"] or leak["Match"]) for leak in json.loads(report))
        for rule, value in dict.fromkeys(leaks):
            yield from located(text, rule, value)
