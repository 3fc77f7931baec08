"""Markdown files with typed front matter, which OKF, know and our own exports all are."""

import re
from pathlib import Path
from typing import Any

from brainconnect.core.model.entry import KINDS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import read_text
from brainconnect.features.importing.markdown_file import split_front_matter
from brainconnect.features.importing.rows import split_tags

TYPE_PROPERTY = re.compile(r"(?m)^type\s*:\s*\S")
_OPENING_CHARACTERS = 32_000
_HEADER = re.compile(
    r"\A\s*---[ \t]*\n(.*?)(?:^(?:---|\.\.\.)[ \t]*$|\Z)", re.DOTALL | re.MULTILINE
)
_FIRST_PROPERTY = re.compile(r"\A\s*---[ \t]*\n[\w-]+\s*:")


def read_opening(path: Path) -> str:
    """Enough of a file to recognise it by. Whoever reads it in earnest reports its faults."""
    try:
        if path.is_symlink() or not path.is_file():
            return ""
        return read_text(path)[:_OPENING_CHARACTERS]
    except (OSError, InvalidRequest):
        return ""


def read_header(path: Path) -> str:
    return extract_header(read_opening(path))


def extract_header(content: str) -> str:
    """The front matter as it was typed, with its keys in lower case."""
    match = _HEADER.match(content[:_OPENING_CHARACTERS])
    return match[1].lower() if match else ""


def parse_concept(content: str) -> tuple[dict[str, Any], str]:
    """The properties and the body, whose lines keep their numbers."""
    properties, body = split_front_matter(content)
    # Read as text, a draft or a deprecated concept would pass for a current one.
    if properties is None or (not properties and _FIRST_PROPERTY.match(content)):
        raise InvalidRequest(
            "The front matter is not valid YAML between two --- lines, so its status is unknown; "
            "close it, or quote its values."
        )
    return {name: value for name, value in properties.items() if value not in ("null", "~")}, body


def first_text_line(body: str) -> int:
    return body.count("\n", 0, len(body) - len(body.lstrip())) + 1


def kind_from_type(concept_type: str) -> str | None:
    return concept_type.lower() if concept_type.lower() in KINDS else None


def read_concept_tags(properties: dict[str, Any], concept_type: str) -> tuple[str, ...]:
    """A type that is none of our kinds becomes a tag."""
    own = split_tags(properties.get("tags"))
    return own if kind_from_type(concept_type) else (*own, "-".join(concept_type.lower().split()))
