"""Which files are parsed, and as what. It loads no parser."""

import re
from pathlib import PurePosixPath

# Raising it makes every file count as changed.
PARSER_VERSION = 5

_SUFFIXES = {
    "python": ".py",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .tsx .mts .cts",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
}
_BY_SUFFIX = {suffix: name for name, listed in _SUFFIXES.items() for suffix in listed.split()}
_MANIFEST = re.compile(r"go\.mod|Cargo\.toml|package\.json|[jt]sconfig(\.[\w.-]+)?\.json")


def detect_language(path: str) -> str | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.fullmatch(path.rpartition("/")[2]))


def language_family(language: str) -> str:
    """TypeScript is read and resolved as JavaScript with types."""
    return "javascript" if language == "typescript" else language
