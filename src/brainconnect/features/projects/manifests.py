"""Reads what a package manifest says of its project. A manifest is parsed, and never run."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable
from typing import Any

from brainconnect.features.projects.readme import (
    ProjectDescription,
    extract_one_liner,
    find_status,
    is_boilerplate,
)

_DESCRIPTION_IN_CODE = re.compile(r"""\b(?:description|summary)\s*[=:]\s*(["'])(.{1,500}?)\1""")
_DEVELOPMENT_STATUS = re.compile(r"Development Status :: \d - ([\w/-]+)")


def describe_manifest(content: str, file_name: str) -> ProjectDescription:
    """Return a manifest's description and status, or raise `ValueError` if it does not parse."""
    try:
        summary, commands = READERS[file_name](content)
    except (configparser.Error, RecursionError) as error:
        raise ValueError(file_name) from error
    summary = extract_one_liner(summary) if isinstance(summary, str) else ""
    status = _DEVELOPMENT_STATUS.search(content)
    return ProjectDescription(
        summary="" if is_boilerplate(summary) else summary,
        category="cli" if commands else "",
        status=find_status(status[1]) if status else "",
    )


def _get_nested(value: Any, *keys: str) -> Any:
    """Return the value under these nested keys, or None if any level is missing or no table."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _read_package_json(content: str) -> tuple[Any, Any]:
    package = json.loads(content)
    return _get_nested(package, "description"), _get_nested(package, "bin")


def _read_pyproject(content: str) -> tuple[Any, Any]:
    tables = tomllib.loads(content)
    project = _get_nested(tables, "project") or _get_nested(tables, "tool", "poetry")
    return _get_nested(project, "description"), _get_nested(project, "scripts")


def _read_cargo(content: str) -> tuple[Any, Any]:
    tables = tomllib.loads(content)
    package = _get_nested(tables, "package") or _get_nested(tables, "workspace", "package")
    return _get_nested(package, "description"), _get_nested(tables, "bin")


def _read_setup_cfg(content: str) -> tuple[Any, Any]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(content)
    return parser.get("metadata", "description", fallback=""), "console_scripts" in content


def _read_setup_py(content: str) -> tuple[Any, Any]:
    match = _DESCRIPTION_IN_CODE.search(content)
    return match[2] if match else None, "console_scripts" in content


def _read_pom(content: str) -> tuple[Any, Any]:
    match = re.search(r"<description>([^<]{1,1000})</description>", content)
    return match[1] if match else None, False


# Each reader returns the description, and something truthy if the package installs a command. Both
# are unchecked, so they may be of any type.
READERS: dict[str, Callable[[str], tuple[Any, Any]]] = {
    "pyproject.toml": _read_pyproject,
    "package.json": _read_package_json,
    "Cargo.toml": _read_cargo,
    "composer.json": _read_package_json,
    "setup.cfg": _read_setup_cfg,
    "setup.py": _read_setup_py,
    "pom.xml": _read_pom,
}
