"""What a package manifest says of its project. They are parsed as data, and never run."""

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
    """Raises ValueError if the file does not parse."""
    try:
        summary, has_command = READERS[file_name](content)
    except (configparser.Error, RecursionError) as error:
        raise ValueError(file_name) from error
    summary = extract_one_liner(summary) if isinstance(summary, str) else ""
    status = _DEVELOPMENT_STATUS.search(content)
    return ProjectDescription(
        summary="" if is_boilerplate(summary) else summary,
        category="cli" if has_command else "",
        status=find_status(status[1]) if status else "",
    )


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _json(content: str) -> tuple[Any, Any]:
    package = json.loads(content)
    return _at(package, "description"), _at(package, "bin")


def _pyproject(content: str) -> tuple[Any, Any]:
    tables = tomllib.loads(content)
    project = _at(tables, "project") or _at(tables, "tool", "poetry")
    return _at(project, "description"), _at(project, "scripts")


def _cargo(content: str) -> tuple[Any, Any]:
    tables = tomllib.loads(content)
    package = _at(tables, "package") or _at(tables, "workspace", "package")
    return _at(package, "description"), _at(tables, "bin")


def _setup_cfg(content: str) -> tuple[Any, Any]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(content)
    return parser.get("metadata", "description", fallback=""), "console_scripts" in content


def _setup_py(content: str) -> tuple[Any, Any]:
    found = _DESCRIPTION_IN_CODE.search(content)
    return found and found[2], "console_scripts" in content


def _pom(content: str) -> tuple[Any, Any]:
    found = re.search(r"<description>([^<]{1,1000})</description>", content)
    return found and found[1], False


READERS: dict[str, Callable[[str], tuple[Any, Any]]] = {
    "pyproject.toml": _pyproject,
    "package.json": _json,
    "Cargo.toml": _cargo,
    "composer.json": _json,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "pom.xml": _pom,
}
