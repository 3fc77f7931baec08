"""Parses untrusted YAML. The library is slow to load, so import this module only when needed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import Node

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?P<yaml>(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")


class NotYaml(Exception):
    """The text is not valid YAML.

    Only the place of the mistake is kept, since the library's message may quote a secret.
    """

    def __init__(self, error: Exception) -> None:
        problem = getattr(error, "problem_mark", None)
        context = getattr(error, "context_mark", None)
        # The offset of the mistake.
        self.at: int | None = problem.index if problem else getattr(error, "position", None)
        # The offset at which the string, list or mapping that holds it starts.
        self.opened_at: int | None = context.index if context else None


def load_values(source: str, *, typed: bool = False) -> Any:
    """Parse YAML into dicts and lists. Unless `typed`, every value stays text, even `no`."""
    with _reader("safe" if typed else "base") as reader:
        return reader.load(source)


def load_nodes(source: str) -> Node | None:
    """Parse YAML into nodes, which know their line numbers. Aliases are not expanded."""
    with _reader("base") as reader:
        root: Node | None = reader.compose(source)
        return root


@contextmanager
def _reader(kind: str) -> Iterator[YAML]:
    """Yield a parser, and turn any error in the block into `NotYaml`."""
    reader = YAML(typ=kind, pure=True)
    # That warning would print lines of the text, which may hold a secret.
    reader.composer.warn_double_anchors = False
    try:
        yield reader
    # Besides its own errors, the library lets half a dozen built-in ones through.
    except Exception as error:  # noqa: BLE001
        raise NotYaml(error) from None
