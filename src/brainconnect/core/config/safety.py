"""The settings of the optional safety engines. The baseline scan cannot be switched off."""

from pathlib import Path

from brainconnect.core.config.converters import to_model, to_program
from brainconnect.core.config.declarations import BadValue, Setting, group, section, setting
from brainconnect.core.config.file import ConfigFile
from brainconnect.core.model.serialization import record


def _require_true(value: bool, _home: Path) -> bool:
    if not value:
        raise BadValue("cannot be false: the baseline scan always runs")
    return value


_TIMEOUT = Setting(20.0, between=(0.1, 3_600))
_THRESHOLD = Setting(0.5, between=(0, 1))
_REVISION = Setting("main", blank_is_default=True)

# Each engine's own settings, by the field of `EngineSettings` that they fill.
_ENGINE_OPTIONS: dict[str, dict[str, Setting]] = {
    "detect_secrets": {
        "required": Setting(
            False, "Any engine can be required: what it could not scan is then quarantined."
        ),
    },
    "gitleaks": {
        "executable": Setting("gitleaks", blank_is_default=True, convert=to_program),
        "timeout_seconds": _TIMEOUT,
    },
    "trufflehog": {
        "executable": Setting("trufflehog", blank_is_default=True, convert=to_program),
        "timeout_seconds": _TIMEOUT,
        "allow_network_verification": Setting(False, hidden=True),
    },
    "presidio": {
        "model": Setting(
            "en_core_web_sm",
            "An installed spaCy model, or its folder.",
            blank_is_default=True,
            convert=to_model,
        ),
        "threshold": _THRESHOLD.copy_to(table="", key="score_threshold"),
    },
    "prompt_guard": {
        "model": Setting(
            "protectai/deberta-v3-base-prompt-injection-v2",
            "An ONNX text classifier on Hugging Face, or its folder.",
            blank_is_default=True,
            convert=to_model,
        ),
        "revision": _REVISION,
        "threshold": _THRESHOLD,
        "allow_download": Setting(False),
    },
}
_COMMON_OPTIONS = {"enabled": Setting(False), "required": Setting(False, hidden=True)}
# These keys are accepted only as true.
_BASELINE = [
    Setting(True, convert=_require_true, hidden=True, table=table, key=key)
    for table, key in (
        ("safety", "enabled"),
        ("safety.engines.baseline", "enabled"),
        ("safety.engines.baseline", "required"),
    )
]
ENGINE_NAMES = tuple(_ENGINE_OPTIONS)


@record
class EngineSettings:
    """One enabled engine. Each reads only the options that concern it."""

    name: str
    required: bool = False
    # A path, or a name to look up on PATH.
    executable: Path | str = ""
    timeout_seconds: float = _TIMEOUT.default
    # A folder, or a published model's name.
    model: Path | str = ""
    revision: str = _REVISION.default
    threshold: float = _THRESHOLD.default
    allow_download: bool = False


def _engine_options(name: str) -> dict[str, Setting]:
    """Return all the settings of one engine, each with its table and key."""
    return {
        field: option.copy_to(f"safety.engines.{name}", option.key or field)
        for field, option in (_COMMON_OPTIONS | _ENGINE_OPTIONS[name]).items()
    }


def _read_engine(file: ConfigFile, name: str) -> EngineSettings | None:
    """Read one engine's table. Return None if the engine is not enabled."""
    table = f"safety.engines.{name}"
    is_enabled_given = "enabled" in file.unread_in(table)
    values = {field: option.read(file) for field, option in _engine_options(name).items()}
    # Accepted from older files, never obeyed: verifying sends the secret to its provider.
    values.pop("allow_network_verification", None)
    enabled = values.pop("enabled")
    if values["required"] and is_enabled_given and not enabled:
        raise file.error(f"[{table}] is required but not enabled, so nothing could ever pass")
    if enabled or values["required"]:
        return EngineSettings(name=name, **values)
    return None


def _read_engines(file: ConfigFile) -> tuple[EngineSettings, ...]:
    for always_on in _BASELINE:
        always_on.read(file)
    configured = file.unread_in("safety.engines")
    for name in configured:
        if name not in ("baseline", *ENGINE_NAMES):
            known = ", ".join(ENGINE_NAMES)
            raise file.error(f"[safety.engines.{name}] names no engine (choose from {known})")
    engines = (_read_engine(file, name) for name in ENGINE_NAMES if name in configured)
    return tuple(engine for engine in engines if engine)


@section("safety")
class SafetySettings:
    """Which engines a ledger uses, besides the baseline."""

    # spaCy refuses text of over a million characters.
    max_text_chars: int = setting(
        200_000,
        "The built-in rules always run. The engines below get longer text in pieces of this size.",
        between=(1_000, 1_000_000),
    )
    engines: tuple[EngineSettings, ...] = group(
        [option for name in ENGINE_NAMES for option in _engine_options(name).values()],
        _read_engines,
        default=(),
    )
