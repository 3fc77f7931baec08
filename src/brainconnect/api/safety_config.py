"""The settings of the safety engines."""

from pathlib import Path

from brainconnect.api.config_file import ConfigFile
from brainconnect.domain.safety_settings import SafetySettings

SAFETY_TEMPLATE = ""


def safety_settings(file: ConfigFile, home: Path) -> SafetySettings:
    return SafetySettings()
