"""Small readings of syntax nodes that every language needs."""

import re
from collections.abc import Iterable
from itertools import dropwhile, takewhile
from typing import NamedTuple

from tree_sitter import Node

from brainconnect.core.model import limits

COMMENTS = ("comment", "line_comment", "block_comment")
_COMMENT_MARKS = re.compile(r"^[ \t]*(?:/\*[*!]*|//[/!]?|\*+(?!/)|#+:?)|\*+/\s*\Z", re.MULTILINE)
_FOR_TOOLS = re.compile(
    r"go:\w|\+build|eslint|prettier-|biome-|tslint:|<reference|#(end)?region|nolint|noqa|type: "
    r"|copyright|spdx-|licensed |\(c\)|@license",
    re.IGNORECASE,
)
_OVERVIEW_TAG = re.compile(r"^@(fileoverview|file|overview|description|desc|summary)\b\s*")


class Declared(NamedTuple):
    """A definition, as its language's module reports it."""

    # Without the definitions around it.
    name: str
    # Empty for a block that only adds members to a type, as Rust's `impl` does.
    type: str
    node: Node
    # Where to look for the definitions inside it.
    body: Node | None = None
    docstring: str = ""


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def name_of(node: Node | None) -> str:
    return text(field(node, "name"))


def parts(node: Node | None, *types: str) -> list[Node]:
    """Its named children of these types, or else all but comments."""
    children = node.named_children if node else []
    if types:
        return [child for child in children if child.type in types]
    return [child for child in children if child.type not in COMMENTS]


def first(node: Node | None, *types: str) -> Node | None:
    return next(iter(parts(node, *types)), None)


def has(node: Node, keyword: str) -> bool:
    return any(child.type == keyword for child in node.children)


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    row, column = node.end_point
    return max(line_of(node), row + (column > 0))


def comments_above(node: Node) -> list[Node]:
    """The unbroken run of comments that ends on the line before it, or on its own."""
    found: list[Node] = []
    while (above := node.prev_named_sibling) and last_line_of(above) >= line_of(node) - 1:
        if above.type not in COMMENTS:
            # A comment at the end of a line is about that line.
            found = [one for one in found if line_of(one) > last_line_of(above)]
            break
        found.append(node := above)
        if text(above).startswith("/*"):
            break
    return found[::-1]


def comment_text(comments: Iterable[Node]) -> str:
    lines = "\n".join(_COMMENT_MARKS.sub("", text(one).rstrip()) for one in comments).split("\n")
    kept = (_OVERVIEW_TAG.sub("", line.strip()) for line in lines)
    paragraph = first_paragraph("\n".join(takewhile(lambda line: line[:1] != "@", kept)))
    return "" if _FOR_TOOLS.match(paragraph) else paragraph


def first_paragraph(doc: str) -> str:
    lines = dropwhile(lambda line: not line, map(str.strip, doc.split("\n")))
    words = " ".join(takewhile(bool, lines)).split()
    # Cut between words, so that the screen never sees half of a secret.
    whole = " ".join(words)
    room = 2 * limits.DOC_CHARACTERS
    return whole if len(whole) <= room else whole[:room].rpartition(" ")[0]


def opening_comments(root: Node) -> str:
    """The first comment that describes the file: not a licence, nor its first definition's."""
    runs: list[list[Node]] = [[]]
    for node in root.named_children:
        if runs[-1] and line_of(node) > last_line_of(runs[-1][-1]) + 1:
            runs.append([])
        if node.type in COMMENTS:
            runs[-1].append(node)
        elif node.type != "hash_bang_line":
            runs.pop()
            break
    return next(filter(None, map(comment_text, runs)), "")
