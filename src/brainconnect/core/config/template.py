"""Renders the `config.toml` that `init` writes, which is also the reference for the settings."""

import json

from brainconnect.core.config.declarations import Setting, list_settings
from brainconnect.core.config.locations import DATABASE
from brainconnect.core.config.settings import SOURCES_TABLE, Settings

_HEADING = "# BrainConnect settings. Each is shown with its default; remove the # to change one."
_SOURCES_HEADING = (
    "# More folders for `drop`; remove each ##, and repeat the table for each folder."
)


def list_documented_settings() -> list[Setting]:
    """Return every setting that users are told about, in the template's order."""
    return [setting for setting in (DATABASE, *list_settings(Settings)) if not setting.hidden]


def render_template() -> str:
    """Return a `config.toml` that shows every setting, commented out, with its default."""
    tables: dict[str, list[Setting]] = {}
    for setting in list_documented_settings():
        tables.setdefault(setting.table, []).append(setting)
    blocks = [_render_table(table, settings) for table, settings in tables.items()]
    return "\n\n".join([_HEADING, *blocks]) + "\n"


def _render_table(table: str, settings: list[Setting]) -> str:
    if table == SOURCES_TABLE:
        # Even an empty table would declare a folder, so its header is commented out too.
        prefix = "##"
        lines = [_SOURCES_HEADING, f"## [[{table}]]"]
    else:
        prefix = "#"
        lines = [f"[{table}]"]
    for setting in settings:
        lines += [f"# {line}" for line in setting.comment.splitlines()]
        lines.append(
            f"{prefix} {setting.key} = {_render_value(setting.example or setting.default)}"
        )
    return "\n".join(lines)


def _render_value(value: object) -> str:
    """Write a value as TOML, which for these types is the same as JSON."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value)
