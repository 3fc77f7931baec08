"""Helpers that read tree-sitter's syntax nodes and comments, for every language.

Most take None in place of a node and return nothing for it. So calls can be nested, and code with
a syntax error needs no special case.
"""

import re
from collections.abc import Iterable
from itertools import dropwhile, takewhile
from typing import NamedTuple

from tree_sitter import Node

from brainconnect.core.model import limits

COMMENTS = ("comment", "line_comment", "block_comment")
_COMMENT_MARKS = re.compile(r"^[ \t]*(?:/\*[*!]*|//[/!]?|\*+(?!/)|#+:?)|\*+/\s*\Z", re.MULTILINE)
_DIRECTIVE_OR_LICENCE = re.compile(
    r"go:\w|\+build|eslint|prettier-|biome-|tslint:|<reference|#(end)?region|nolint|noqa|type: "
    r"|copyright|spdx-|licensed |\(c\)|@license",
    re.IGNORECASE,
)
_OVERVIEW_TAG = re.compile(r"^@(fileoverview|file|overview|description|desc|summary)\b\s*")


class Declaration(NamedTuple):
    """A node that defines a name, as a language's `definitions.py` reports it."""

    # Its own name, without those of the definitions around it.
    name: str
    # A `Symbol`'s type. It is empty for a block that only adds members, as Rust's `impl` does.
    type: str
    node: Node
    # Where to look for the definitions inside it.
    body: Node | None = None
    docstring: str = ""


def get_text(node: Node | None) -> str:
    """Return a node's source code."""
    return (node.text or b"").decode(errors="replace") if node else ""


def get_field(node: Node | None, name: str) -> Node | None:
    """Return the child that the grammar gives this field name, such as `body`."""
    return node.child_by_field_name(name) if node else None


def get_name(node: Node | None) -> str:
    """Return the text of a node's `name` field."""
    return get_text(get_field(node, "name"))


def get_children(node: Node | None, *types: str) -> list[Node]:
    """Return a node's named children of these types, or with no types, all but the comments."""
    children = node.named_children if node else []
    if types:
        return [child for child in children if child.type in types]
    return [child for child in children if child.type not in COMMENTS]


def first_child(node: Node | None, *types: str) -> Node | None:
    """Return the first of `get_children`, if there is one."""
    children = get_children(node, *types)
    return children[0] if children else None


def has_token(node: Node, token: str) -> bool:
    """Return whether a keyword or an operator is among a node's own children."""
    return any(child.type == token for child in node.children)


def start_line(node: Node) -> int:
    """Return a node's first line, counting from 1."""
    return node.start_point[0] + 1


def end_line(node: Node) -> int:
    """Return a node's last line. A line break at its end does not begin another."""
    row, column = node.end_point
    line = row + 1 if column > 0 else row
    return max(start_line(node), line)


def read_comment_above(node: Node | None) -> str:
    """Return the description in the comments that end just before a node, with no line between."""
    comments: list[Node] = []
    while node and (above := node.prev_named_sibling) and end_line(above) >= start_line(node) - 1:
        if above.type not in COMMENTS:
            # A comment at the end of a line of code is about that line.
            comments = [comment for comment in comments if start_line(comment) > end_line(above)]
            break
        comments.append(above)
        if get_text(above).startswith("/*"):
            break
        node = above
    return read_comments(reversed(comments))


def read_opening_comment(root: Node) -> str:
    """Return the first comment that describes a file: not a licence, nor its first definition's."""
    # Each block is a run of comments with no blank line between them.
    blocks: list[list[Node]] = [[]]
    for node in root.named_children:
        if blocks[-1] and start_line(node) > end_line(blocks[-1][-1]) + 1:
            blocks.append([])
        if node.type in COMMENTS:
            blocks[-1].append(node)
        elif node.type != "hash_bang_line":
            # The block that touches the first line of code is about that code.
            blocks.pop()
            break
    for block in blocks:
        if description := read_comments(block):
            return description
    return ""


def read_comments(comments: Iterable[Node]) -> str:
    """Return the first paragraph of some comments, up to any tag such as `@param`.

    It is empty if they are a licence, or a directive for a tool.
    """
    text = "\n".join(_COMMENT_MARKS.sub("", get_text(comment).rstrip()) for comment in comments)
    lines = (_OVERVIEW_TAG.sub("", line.strip()) for line in text.split("\n"))
    before_tags = takewhile(lambda line: not line.startswith("@"), lines)
    paragraph = take_first_paragraph("\n".join(before_tags))
    return "" if _DIRECTIVE_OR_LICENCE.match(paragraph) else paragraph


def take_first_paragraph(doc: str) -> str:
    """Return a text's first paragraph as one line, cut short if it is very long."""
    lines = dropwhile(lambda line: not line, map(str.strip, doc.split("\n")))
    words = " ".join(takewhile(bool, lines)).split()
    paragraph = " ".join(words)
    max_length = 2 * limits.DOC_CHARACTERS
    if len(paragraph) <= max_length:
        return paragraph
    # Cut between words, so that the safety scan never sees half of a secret.
    return paragraph[:max_length].rpartition(" ")[0]
