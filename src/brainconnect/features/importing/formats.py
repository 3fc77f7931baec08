"""The endings of the files that import reads."""

from pathlib import Path, PurePath

MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
JSON = (".json", ".jsonl", ".ndjson")
TABLES = (".csv", ".tsv")


def has_readable_suffix(path: PurePath) -> bool:
    return path.suffix.lower() in (*MARKDOWN, *JSON, *TABLES)


def is_readable(path: Path) -> bool:
    return path.is_file() and has_readable_suffix(path)


def is_json(path: PurePath) -> bool:
    return path.suffix.lower() in JSON
