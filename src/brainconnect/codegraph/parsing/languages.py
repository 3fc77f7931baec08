"""Which files are parsed, and as what. It loads no parser."""

from pathlib import PurePosixPath

# Raising it makes every file count as changed.
PARSER_VERSION = 1

_BY_SUFFIX = {".py": "python"}
_MANIFESTS: set[str] = set()


def language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix)


def is_manifest(path: str) -> bool:
    return PurePosixPath(path).name in _MANIFESTS
