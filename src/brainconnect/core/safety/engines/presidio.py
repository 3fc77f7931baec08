"""Finds personal data in English text with Presidio."""

import logging
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from brainconnect.core.config.safety import EngineSettings
from brainconnect.core.safety.engines.interface import CouldNotRun, EngineHit

# Its e-mail check can fetch a list of domains, and the baseline finds addresses anyway.
# The others are in most technical sentences.
_LEFT_OUT = {"EMAIL_ADDRESS", "URL", "DATE_TIME", "ORGANIZATION", "NRP"}


class Scanner:
    """The `presidio` engine."""

    sample = "Pay the invoice to the account with IBAN GB82 WEST 1234 5698 7654 32."
    reads_prose = True

    def __init__(self, settings: EngineSettings) -> None:
        try:
            presidio = import_module("presidio_analyzer")
            spacy = import_module("spacy")
        except ImportError:
            reason = "it is not installed; install brainconnect-ledger[pii]"
            raise CouldNotRun("unavailable", reason) from None
        model = settings.model
        # Presidio would download a model that is missing.
        has_model = model.is_dir() if isinstance(model, Path) else spacy.util.is_package(model)
        if not has_model:
            reason = "its spaCy model is missing; run `python -m spacy download`, or set `model`"
            raise CouldNotRun("unavailable", reason)
        # Its log quotes the text.
        logging.getLogger("presidio-analyzer").disabled = True
        language = presidio.nlp_engine.SpacyNlpEngine(
            models=[{"lang_code": "en", "model_name": str(model)}]
        )
        self._analyzer = presidio.AnalyzerEngine(nlp_engine=language, supported_languages=["en"])
        self._entities = sorted(set(self._analyzer.get_supported_entities("en")) - _LEFT_OUT)
        self._threshold = settings.threshold
        self.version = version("presidio-analyzer")

    def scan(self, text: str) -> Iterator[EngineHit]:
        """Yield the personal data that scores at least the configured threshold."""
        for result in self._analyzer.analyze(
            text, language="en", entities=self._entities, score_threshold=self._threshold
        ):
            yield EngineHit(
                "pii", result.entity_type.lower(), (result.start, result.end), result.score
            )
