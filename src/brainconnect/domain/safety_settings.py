"""Which safety engines a ledger uses, besides the baseline."""

from pathlib import Path

from brainconnect.domain.records import record

ENGINE_NAMES = ("detect_secrets", "gitleaks", "trufflehog", "presidio", "prompt_guard")
MAX_TEXT_CHARS = 200_000
DEFAULT_SPACY_MODEL = "en_core_web_sm"
DEFAULT_CLASSIFIER = "protectai/deberta-v3-base-prompt-injection-v2"


@record
class EngineSettings:
    """One enabled engine. Each reads only the options that concern it."""

    name: str
    required: bool = False
    # A path, or a name to look up on PATH.
    executable: Path | str = ""
    timeout_seconds: float = 20
    # A folder, or a published model's name.
    model: Path | str = ""
    revision: str = "main"
    threshold: float = 0.5
    allow_download: bool = False


@record
class SafetySettings:
    # The most that an engine is given at once. Longer text goes in several pieces.
    max_text_chars: int = MAX_TEXT_CHARS
    engines: tuple[EngineSettings, ...] = ()
