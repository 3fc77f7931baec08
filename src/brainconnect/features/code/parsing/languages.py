"""Tells from a file's name whether it is parsed, and as what. It loads no parser."""

import re
from pathlib import PurePosixPath

# It is part of each file's hash. Raise it when outlines change, and every file is parsed again.
PARSER_VERSION = 5

_SUFFIXES = {
    "python": (".py",),
    "javascript": (".js", ".jsx", ".mjs", ".cjs"),
    "typescript": (".ts", ".tsx", ".mts", ".cts"),
    "go": (".go",),
    "rust": (".rs",),
    "java": (".java",),
}
_LANGUAGE_BY_SUFFIX = {
    suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes
}
SOURCE_SUFFIXES = tuple(_LANGUAGE_BY_SUFFIX)
_MANIFEST_NAME = re.compile(r"go\.mod|Cargo\.toml|package\.json|[jt]sconfig(\.[\w.-]+)?\.json")


def detect_language(path: str) -> str | None:
    """Return a source file's language, or None if it is not one that we parse."""
    return _LANGUAGE_BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


def is_manifest(path: str) -> bool:
    """Return whether a file says where modules are, as `go.mod` and `package.json` do."""
    return bool(_MANIFEST_NAME.fullmatch(path.rpartition("/")[2]))


def language_family(language: str) -> str:
    """Return the name of the folder that handles a language. JavaScript's handles TypeScript."""
    return "javascript" if language == "typescript" else language
