"""The settings of the safety engines."""

from dataclasses import replace
from pathlib import Path

from brainconnect.api.config_file import ConfigFile, absolute
from brainconnect.domain.safety_settings import (
    DEFAULT_CLASSIFIER,
    DEFAULT_SPACY_MODEL,
    ENGINE_NAMES,
    MAX_TEXT_CHARS,
    EngineSettings,
    SafetySettings,
)

SAFETY_TEMPLATE = f"""
[safety]
# The built-in rules always run. The engines below get longer text in pieces of this size.
# max_text_chars = {MAX_TEXT_CHARS}

[safety.engines.detect_secrets]
# enabled = false
# Any engine can be required: what it could not scan is then quarantined.
# required = false

[safety.engines.gitleaks]
# enabled = false
# executable = "gitleaks"
# timeout_seconds = 20

[safety.engines.trufflehog]
# enabled = false
# executable = "trufflehog"
# timeout_seconds = 20

[safety.engines.presidio]
# enabled = false
# An installed spaCy model, or its folder.
# model = "{DEFAULT_SPACY_MODEL}"
# score_threshold = 0.5

[safety.engines.prompt_guard]
# enabled = false
# An ONNX text classifier on Hugging Face, or its folder.
# model = "{DEFAULT_CLASSIFIER}"
# revision = "main"
# threshold = 0.5
# allow_download = false
"""
# spaCy refuses longer text.
_LONGEST_PIECE = 1_000_000


def safety_settings(file: ConfigFile, home: Path) -> SafetySettings:
    baseline = "safety.engines.baseline"
    for table, key in (("safety", "enabled"), (baseline, "enabled"), (baseline, "required")):
        if not file.take(table, key, True):
            raise file.mistake(f"[{table}] {key} cannot be false: the baseline scan always runs")
    named = file.keys("safety.engines")
    for name in named:
        if name not in ("baseline", *ENGINE_NAMES):
            known = ", ".join(ENGINE_NAMES)
            raise file.mistake(f"[safety.engines.{name}] names no engine (choose from {known})")
    engines = (_engine(file, name, home) for name in ENGINE_NAMES if name in named)
    return SafetySettings(
        max_text_chars=file.count(
            "safety", "max_text_chars", MAX_TEXT_CHARS, least=1_000, most=_LONGEST_PIECE
        ),
        engines=tuple(engine for engine in engines if engine),
    )


def _engine(file: ConfigFile, name: str, home: Path) -> EngineSettings | None:
    table = f"safety.engines.{name}"
    required = file.take(table, "required", False)
    enabled = file.take(table, "enabled", required)
    if required and not enabled:
        raise file.mistake(f"[{table}] is required but not enabled, so nothing could ever pass")
    engine = _with_options(file, table, EngineSettings(name=name, required=required), home)
    return engine if enabled else None


def _with_options(
    file: ConfigFile, table: str, engine: EngineSettings, home: Path
) -> EngineSettings:
    if engine.name == "trufflehog":
        # Accepted from older files, never obeyed: verifying sends the secret to its provider.
        file.take(table, "allow_network_verification", False)
    if engine.name in ("gitleaks", "trufflehog"):
        program = file.take(table, "executable", "") or engine.name
        return replace(
            engine,
            executable=program if Path(program).name == program else absolute(program, home),
            timeout_seconds=file.number(table, "timeout_seconds", 20, least=0.1, most=3_600),
        )
    if engine.name == "presidio":
        return replace(
            engine,
            model=_model(file.take(table, "model", "") or DEFAULT_SPACY_MODEL, home),
            threshold=file.number(table, "score_threshold", 0.5, least=0, most=1),
        )
    if engine.name == "prompt_guard":
        return replace(
            engine,
            model=_model(file.take(table, "model", "") or DEFAULT_CLASSIFIER, home),
            revision=file.take(table, "revision", "") or "main",
            threshold=file.number(table, "threshold", 0.5, least=0, most=1),
            allow_download=file.take(table, "allow_download", False),
        )
    return engine


def _model(named: str, home: Path) -> Path | str:
    is_folder = named.startswith((".", "~")) or Path(named).is_absolute()
    return absolute(named, home) if is_folder else named
