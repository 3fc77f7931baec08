"""Reads YAML that anyone may have written. Import it late: the library is slow to load."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import Node

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?P<yaml>(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")


class NotYaml(Exception):
    """Only the place of the mistake is kept, since the library's message quotes the text."""

    def __init__(self, error: Exception) -> None:
        mark, opening = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
        # The offsets of the mistake, and of the start of what it is in.
        self.at: int | None = mark.index if mark else getattr(error, "position", None)
        self.opened_at: int | None = opening.index if opening else None


def load_values(source: str, *, typed: bool = False) -> Any:
    """Unless `typed`, every value is the text that was written: `no` is not false."""
    with _reader("safe" if typed else "base") as reader:
        return reader.load(source)


def load_nodes(source: str) -> Node | None:
    """Nodes know their lines, and an alias among them is never unfolded."""
    with _reader("base") as reader:
        root: Node | None = reader.compose(source)
        return root


@contextmanager
def _reader(kind: str) -> Iterator[YAML]:
    reader = YAML(typ=kind, pure=True)
    # That warning would print lines of the text, which may hold a secret.
    reader.composer.warn_double_anchors = False
    try:
        yield reader
    # Besides its own errors, the library lets half a dozen built-in ones through.
    except Exception as error:  # noqa: BLE001
        raise NotYaml(error) from None
