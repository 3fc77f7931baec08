"""What a manifest says about where modules are. Nothing else of it is kept."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from brainconnect.features.code.parsing.chains import ALIAS, EXTENDS, PACKAGE, is_module_path
from brainconnect.features.code.parsing.records import Reference

_GO_MODULE = re.compile(r'^[ \t]*module[ \t]+"?([^\s"]+)', re.MULTILINE)
_STRING = r'("(?>(?:[^"\\\n]|\\.)*)"?)'
_JSON_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")

_Fact = tuple[str, object, object]


def read_manifest(name: str, content: str) -> tuple[tuple[Reference, ...], int]:
    """Its references, and the line of a syntax error or 0."""
    try:
        facts = list(_facts(name, content))
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        return (), int(line[1]) if line else 1
    references = (
        Reference(kind, "", key, path, 0)
        for kind, key, path in facts
        if isinstance(key, str) and isinstance(path, str)
        if is_module_path(key) and is_module_path(path)
    )
    return tuple(dict.fromkeys(references)), 0


def _facts(name: str, content: str) -> Iterator[_Fact]:
    if name == "go.mod":
        return ((PACKAGE, path, ".") for path in _GO_MODULE.findall(content)[:1])
    if name == "Cargo.toml":
        return _of_crate(tomllib.loads(content))
    content = _JSON_COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), content)
    settings = _table(json.loads(_TRAILING_COMMA.sub(r"\1", content).strip(" \t") or "{}"))
    return _of_package(settings) if name == "package.json" else _of_compiler(settings)


def _of_crate(settings: dict[str, Any]) -> Iterator[_Fact]:
    package, library = _table(settings.get("package")), _table(settings.get("lib"))
    yield PACKAGE, library.get("name", package.get("name")), library.get("path", "src/lib.rs")
    for table in ("dependencies", "dev-dependencies"):
        for name, dependency in _table(settings.get(table)).items():
            yield ALIAS, name, _table(dependency).get("path")


def _of_package(settings: dict[str, Any]) -> Iterator[_Fact]:
    yield PACKAGE, settings.get("name"), "."
    exports = settings.get("exports")
    by_path = _table(exports) if any(key[:1] == "." for key in _table(exports)) else {".": exports}
    for key, given in (by_path | _table(settings.get("imports"))).items():
        yield from ((ALIAS, key, path) for path in _paths(given))
    yield from ((ALIAS, ".", settings.get(key)) for key in ("source", "module", "main", "types"))


def _of_compiler(settings: dict[str, Any]) -> Iterator[_Fact]:
    options = _table(settings.get("compilerOptions"))
    yield from ((EXTENDS, ".", path) for path in _paths(settings.get("extends")))
    yield PACKAGE, "baseUrl", options.get("baseUrl")
    for pattern, given in _table(options.get("paths")).items():
        yield from ((ALIAS, pattern, path) for path in _paths(given))


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _paths(value: object) -> Iterator[object]:
    """From one path, a list of them, or one for each condition."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _paths(inner)
    else:
        yield value
