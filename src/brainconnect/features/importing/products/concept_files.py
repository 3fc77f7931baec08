"""Reads Markdown files with a `type` in their front matter, which OKF calls concepts.

know's facts and our own exports are such files too.
"""

import re
from pathlib import Path
from typing import Any

from brainconnect.core.model.entry import KINDS
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.importing.markdown_file import split_front_matter
from brainconnect.features.importing.recognition import OPENING_CHARACTERS, read_opening
from brainconnect.features.importing.rows import split_tags

TYPE_PROPERTY = re.compile(r"(?m)^type\s*:\s*\S")
_HEADER = re.compile(
    r"\A\s*---[ \t]*\n(.*?)(?:^(?:---|\.\.\.)[ \t]*$|\Z)", re.DOTALL | re.MULTILINE
)
_FIRST_PROPERTY = re.compile(r"\A\s*---[ \t]*\n[\w-]+\s*:")


def read_header(path: Path) -> str:
    """Return a file's front matter, as `extract_header` does."""
    return extract_header(read_opening(path))


def extract_header(content: str) -> str:
    """Return the front matter unparsed and in lower case, for recognising a file quickly."""
    match = _HEADER.match(content[:OPENING_CHARACTERS])
    return match[1].lower() if match else ""


def parse_concept(content: str) -> tuple[dict[str, Any], str]:
    """Return the properties and the body, whose lines keep their numbers."""
    properties, body = split_front_matter(content)
    # Read as text, a draft or a deprecated concept would pass for a current one.
    if properties is None or (not properties and _FIRST_PROPERTY.match(content)):
        raise InvalidRequest(
            "The front matter is not valid YAML between two --- lines, so its status is unknown; "
            "close it, or quote its values."
        )
    return {name: value for name, value in properties.items() if value not in ("null", "~")}, body


def first_text_line(body: str) -> int:
    """Return the number of the body's first line that is not blank."""
    return body.count("\n", 0, len(body) - len(body.lstrip())) + 1


def kind_from_type(concept_type: str) -> str | None:
    """Return our kind of entry that has this name, if there is one."""
    return concept_type.lower() if concept_type.lower() in KINDS else None


def read_concept_tags(properties: dict[str, Any], concept_type: str) -> tuple[str, ...]:
    """Return a concept's tags, with its type too if that is none of our kinds."""
    tags = split_tags(properties.get("tags"))
    return tags if kind_from_type(concept_type) else (*tags, "-".join(concept_type.lower().split()))
