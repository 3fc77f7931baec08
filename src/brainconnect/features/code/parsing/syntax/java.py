"""Java's definitions."""

from collections.abc import Iterator

import tree_sitter_java
from tree_sitter import Node

from brainconnect.features.code.parsing.nodes import (
    Declared,
    comment_text,
    comments_above,
    field,
    first,
    name_of,
)

WRAPPERS = {"field_declaration", "constant_declaration"}
CONTAINERS = WRAPPERS | {"enum_body_declarations"}
_TYPES = {
    "class_declaration": "Class",
    "enum_declaration": "Class",
    "record_declaration": "Class",
    "interface_declaration": "Interface",
    "annotation_type_declaration": "Interface",
}
_METHODS = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")


def grammar(path: str) -> object:
    return tree_sitter_java.language()


def file_doc(root: Node) -> str:
    clause = first(root, "package_declaration")
    return comment_text(comments_above(clause)) if clause else ""


def declared(node: Node, around: str) -> Iterator[Declared]:
    if node.type in _TYPES:
        yield Declared(name_of(node), _TYPES[node.type], node, field(node, "body"))
    elif node.type in _METHODS:
        yield Declared(name_of(node), "Method", node)
    elif node.type in ("variable_declarator", "enum_constant"):
        yield Declared(name_of(node), "Constant", node)
