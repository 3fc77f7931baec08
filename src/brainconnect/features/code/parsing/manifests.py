"""Reads what a manifest, such as `package.json`, says about where modules are.

Nothing else in it is kept.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from brainconnect.features.code.parsing.chains import ALIAS, EXTENDS, PACKAGE, is_module_path
from brainconnect.features.code.parsing.records import Reference

_GO_MODULE = re.compile(r'^[ \t]*module[ \t]+"?([^\s"]+)', re.MULTILINE)
# The next two patterns match a string first, so that what is inside one is left as it is.
_STRING = r'("(?>(?:[^"\\\n]|\\.)*)"?)'
_JSON_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")

# A kind of reference, a name and a path. The last two come from the file, and may be anything.
_Setting = tuple[str, object, object]


def read_manifest(file_name: str, content: str) -> tuple[tuple[Reference, ...], int]:
    """Return a manifest's references, and the line of its syntax error, or 0 if it has none."""
    try:
        settings = list(_read_settings(file_name, content))
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        return (), int(line[1]) if line else 1
    references = (
        Reference(kind, "", name, path, 0)
        for kind, name, path in settings
        if isinstance(name, str) and isinstance(path, str)
        if is_module_path(name) and is_module_path(path)
    )
    return tuple(dict.fromkeys(references)), 0


def _read_settings(file_name: str, content: str) -> Iterator[_Setting]:
    if file_name == "go.mod":
        if module := _GO_MODULE.search(content):
            yield PACKAGE, module[1], "."
    elif file_name == "Cargo.toml":
        yield from _read_cargo_toml(tomllib.loads(content))
    elif file_name == "package.json":
        yield from _read_package_json(_parse_json_with_comments(content))
    else:
        yield from _read_tsconfig(_parse_json_with_comments(content))


def _parse_json_with_comments(content: str) -> dict[str, Any]:
    """Parse JSON as TypeScript's compiler does: with comments, trailing commas, or no content."""

    def remove_comment(match: re.Match[str]) -> str:
        if string := match[1]:
            return string
        # Keep its line breaks, so that an error is reported at the right line.
        return "\n" * match[0].count("\n")

    content = _JSON_COMMENT.sub(remove_comment, content)
    content = _TRAILING_COMMA.sub(r"\1", content)
    return _as_dict(json.loads(content.strip(" \t") or "{}"))


def _read_cargo_toml(manifest: dict[str, Any]) -> Iterator[_Setting]:
    """Yield the crate's library, and its dependencies that have a local path."""
    package = _as_dict(manifest.get("package"))
    library = _as_dict(manifest.get("lib"))
    yield PACKAGE, library.get("name", package.get("name")), library.get("path", "src/lib.rs")
    for table in ("dependencies", "dev-dependencies"):
        for name, dependency in _as_dict(manifest.get(table)).items():
            yield ALIAS, name, _as_dict(dependency).get("path")


def _read_package_json(manifest: dict[str, Any]) -> Iterator[_Setting]:
    """Yield the package's name, and the files behind its exports, imports and entry points."""
    yield PACKAGE, manifest.get("name"), "."
    exports = _as_dict(manifest.get("exports"))
    if not any(subpath.startswith(".") for subpath in exports):
        # It lists no subpaths, so all of it describes the package's root.
        exports = {".": manifest.get("exports")}
    for subpath, paths in (exports | _as_dict(manifest.get("imports"))).items():
        for path in _flatten_paths(paths):
            yield ALIAS, subpath, path
    for entry_point in ("source", "module", "main", "types"):
        yield ALIAS, ".", manifest.get(entry_point)


def _read_tsconfig(manifest: dict[str, Any]) -> Iterator[_Setting]:
    """Yield the files that a tsconfig or jsconfig extends, its `baseUrl` and its `paths`."""
    options = _as_dict(manifest.get("compilerOptions"))
    for path in _flatten_paths(manifest.get("extends")):
        yield EXTENDS, ".", path
    yield PACKAGE, "baseUrl", options.get("baseUrl")
    for pattern, paths in _as_dict(options.get("paths")).items():
        for path in _flatten_paths(paths):
            yield ALIAS, pattern, path


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _flatten_paths(value: object) -> Iterator[object]:
    """Yield the paths in a value that is one path, a list of them, or one for each condition."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _flatten_paths(item)
    else:
        yield value
